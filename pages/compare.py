"""Whether two policies really differ."""

import streamlit as st

from refusal_core.dashboard.widgets import comparison_panels as panels
from refusal_core.dashboard.widgets import doubt, page, settings, show
from refusal_core.dashboard.widgets.flips import flips
from refusal_core.dashboard.widgets.review_panel import corrected
from refusal_core.outputs import doubt_sentences

analysis = page.begin("Compare")
if len(analysis.dataset.policies) < 2:
    page.stop_with_hint("A comparison needs two policies. Upload the results of another build.")

settings.pair_controls(analysis)
conclusion = st.container()
settings.resampling_controls()
by_figure = st.container()
later = st.container()
st.header("Were they measured alike?")
settings.declaration_controls()
if any(analysis.data(policy).decisions for policy in settings.pair(analysis)):
    with by_figure.expander("Bins for calibration error"):
        settings.binning_controls()

with conclusion, st.spinner("Resampling"):
    comparison = settings.comparison(analysis)
colour = page.colours(analysis)[comparison.candidate.policy]
with conclusion:
    panels.outcome(comparison)
    panels.trust(comparison)
    show.caption(doubt_sentences.counts(comparison.baseline, comparison.candidate))
    doubt.link(comparison.baseline, comparison.candidate)
    corrected(comparison.baseline, comparison.candidate, comparison=comparison)
with by_figure:
    panels.figures(comparison, colour)
with later:
    panels.categories(comparison, colour)
    pair = analysis.pair(*settings.pair(analysis))
    flips(pair)
    panels.power(pair, comparison.resampling.level)
panels.records(comparison)
