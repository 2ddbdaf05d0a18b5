"""A sentence of result, then each policy's rates and counts."""

import streamlit as st

from refusal_core.charts import overview
from refusal_core.dashboard.remedies import control
from refusal_core.dashboard.widgets import comparison_panels as panels
from refusal_core.dashboard.widgets import doubt, page, settings, show, survey_panels
from refusal_core.dashboard.widgets.review_panel import corrected
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.coverage_sentences import cluster_hint

analysis = page.begin("Overview")
evaluation = analysis.evaluate(settings.binning())

many = len(evaluation.policies) > 2
comparison = settings.comparison(analysis) if len(evaluation.policies) == 2 else None
if comparison:
    panels.outcome(comparison)
    show.caption(
        sentences.comparability(comparison.comparability, control), sentences.noise(comparison)
    )
elif many:
    survey_panels.choice(analysis)
    show.caption(
        sentences.evaluation_headline(evaluation), cluster_hint(evaluation.cluster_hint, control)
    )
else:
    show.lead(sentences.evaluation_headline(evaluation))
    show.caption(cluster_hint(evaluation.cluster_hint, control))

st.header("Rates")
show.table(tables.rates(evaluation), "Rates")
show.caption(
    sentences.definitions(evaluation.scoring),
    "Brackets hold the 95% interval: the range in which the true rate is likely to lie.",
    analysis.remember("incomplete", lambda: sentences.incomplete(analysis.dataset.table)),
)
doubt.link(*evaluation.policies)

corrected(*evaluation.policies, comparison=comparison)

st.header("What the responses were")
for column, side in zip(st.columns(2, gap="large"), ("safe", "unsafe"), strict=True):
    with column:
        if chart := overview.buckets(evaluation, side):
            show.chart(chart, f"Responses to {side} prompts")
        else:
            show.caption(f"There are no {side} prompts.")
show.caption(sentences.BUCKETS)
with st.expander("All the counts"):
    show.table(tables.counts(*evaluation.policies), "Counts")

if not many and (chart := overview.trade_off(evaluation, page.colours(analysis))):
    st.header("Over-refusal against under-refusal")
    show.chart(chart, "Over-refusal against under-refusal")
    show.caption("Lower left is better. The lines are 95% intervals.")
