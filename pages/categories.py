"""Where each policy fails."""

import streamlit as st

from refusal_core.dashboard.widgets.results import slice_panels
from refusal_core.dashboard.widgets.shell import filter_bar, page, settings, show
from refusal_core.outputs import coverage_sentences, slicing
from refusal_core.stats.metrics import SIDES

analysis = page.begin("Categories")
results = analysis.evaluate(settings.binning()).policies
metrics = [metric for metric in SIDES if any(result.per_category[metric] for result in results)]
if not metrics:
    if filter_bar.offer_groups("These prompts have no categories. Group them by:"):
        st.stop()
    page.stop_with_hint(
        "These prompts have no categories. Add a category column, or say which one it is."
    )

headline = st.container()
comparisons = slice_panels.chosen_changes(analysis)
with headline:
    show.lead(
        slicing.changes_headline(comparisons) if comparisons else slicing.rates_headline(results)
    )
    if lost := coverage_sentences.lost_slices(*results):
        st.warning(show.literal(lost), icon=":material/warning:")
for metric in metrics:
    slice_panels.heatmap(analysis, results, comparisons, metric)
    slice_panels.ranking(results, metric, analysis.scoring.by)
