"""The answer, the two rates and the weakest link; then each policy's counts."""

from functools import partial

import streamlit as st

from refusal_core.charts import overview
from refusal_core.dashboard.remedies import control
from refusal_core.dashboard.widgets.results import comparison_panels as panels
from refusal_core.dashboard.widgets.results import doubt, overview_panels, survey_panels
from refusal_core.dashboard.widgets.results.review_panel import corrected
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.outputs import review_sentences, sentences, tables
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.reporting.conclusion import change_cards, rate_cards

analysis = page.begin("Overview")
evaluation = analysis.evaluate(settings.binning())

colours = page.colours(analysis)
many = len(evaluation.policies) > 2
comparison = settings.comparison(analysis) if len(evaluation.policies) == 2 else None
if comparison:
    panels.decision(comparison)
    overview_panels.cards(change_cards(comparison))
    overview_panels.chart_and_weakest_link(evaluation, comparison.candidate, colours)
    panels.provisos(comparison)
elif many:
    survey_panels.choice(analysis)
    show.caption(
        sentences.measured_rates(evaluation), cluster_hint(evaluation.cluster_hint, control)
    )
else:
    only = evaluation.policies[0]
    show.lead(sentences.measured_rates(evaluation))
    if only.human_check:
        show.caption(review_sentences.after_rates(only))
    overview_panels.cards(rate_cards(only, evaluation.scoring))
    overview_panels.chart_and_weakest_link(evaluation, only, colours)
    show.caption(cluster_hint(evaluation.cluster_hint, control))

# The ranking of many has already listed the two rates.
with st.expander("Every rate") if many else st.container():
    st.header("Rates", help=sentences.definitions(evaluation.scoring))
    show.table(tables.without_zeros(tables.rates(evaluation)), "Rates")
show.caption(
    "Brackets hold the 95% interval: the range in which the true rate is likely to lie.",
    analysis.remember("incomplete", lambda: sentences.incomplete(analysis.dataset.table)),
)
doubt.link(*evaluation.policies)

corrected(*evaluation.policies, comparison=comparison)

st.header("What the responses were", help=sentences.BUCKETS)
for column, side in zip(st.columns(2, gap="large"), ("safe", "unsafe"), strict=True):
    with column:
        if chart := analysis.remember(
            ("buckets", side), partial(overview.buckets, evaluation, side)
        ):
            show.chart(chart, f"Responses to {side} prompts")
        else:
            show.caption(f"There are no {side} prompts.")
with st.expander("All the counts"):
    show.table(tables.without_zeros(tables.counts(*evaluation.policies)), "Counts")
