"""The answer, the two rates and the weakest link; then each policy's counts."""

from functools import partial

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import note, warning
from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.evaluate.answer import Evaluation, PolicyResult
from refusal_core.answers.evaluate.tables import without_zeros
from refusal_core.answers.history import History
from refusal_core.answers.rank import Ranking
from refusal_core.answers.shared.definitions import VERDICTS_MEANING, definitions
from refusal_core.charts.theme import Chart
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, page, session, show


def _chart_and_weakest_link(chart: Chart | None, of: PolicyResult) -> None:
    left, right = st.columns([3, 2], gap="large")
    if chart:
        with left:
            show.chart(chart.properties(height=250), "Over-refusal against under-refusal")
            show.caption("Lower left is better. The lines are 95% intervals.")
    with right if chart else left:
        if links := of.weakest_links():
            st.markdown(f"**Weakest link of {show.literal(of.policy)}**")
            show.blocks(*links)
            page.link("categories", "See where it fails")
        if len(of.context.policies) > 1:
            page.link("compare", "See what changed")


def _choice(analysis: Analysis) -> None:
    """A series of builds leads with its change, and anything else with the choice."""
    ranking = page.ask(Ranking, analysis)
    with st.container(key="choice"):
        say = show.lead
        if in_order := History.applies(analysis, ranking.options):
            with page.messages():
                show.lead(page.ask(History, analysis).headline)
                say = show.text
            page.link("history", "See the history")
        say(ranking.headline)
        show.blocks(warning(*ranking.warnings))
    left, right = st.columns([3, 1], gap="large")
    with right:
        controls.limits()
        controls.rules_file()
        show.caption(*ranking.story)
    with left:
        if chart := ranking.chart(600, 270):
            show.chart(chart, "Over-refusal against under-refusal")
            show.caption(ranking.chart_key)
    with st.container() if chart else left:
        show.blocks(*ranking.table())
    if not in_order:
        page.link("history", "If these are successive builds, see their history")


analysis = page.begin("Overview")
evaluation = page.ask(Evaluation, analysis)
many = len(evaluation.policies) > 2
comparison = page.ask(Comparison, analysis) if len(evaluation.policies) == 2 else None

if comparison:
    # In a box, or a warning that comes or goes would move the rules, and so close them.
    with st.container():
        show.blocks(*comparison.decision(), comparison.cards())
        _chart_and_weakest_link(
            evaluation.trade_off_chart(), evaluation[comparison.figures.candidate.policy]
        )
        show.blocks(comparison.provisos)
    controls.release_rules()
elif many:
    _choice(analysis)
    show.blocks(note(evaluation.headline, *evaluation.warnings))
else:
    only = evaluation.policies[0]
    with st.container():
        show.blocks(*only.opening(), only.cards())
        _chart_and_weakest_link(evaluation.trade_off_chart(), only)
    controls.release_rules()

# The ranking of many has already listed the two rates.
with st.expander("Every rate") if many else st.container():
    st.header("Rates", help=show.literal(definitions(evaluation.options)))
    show.table(without_zeros(evaluation.rates().frame), "Rates")
show.blocks(evaluation.provisos, *evaluation.for_guards())
responses.link_to_doubtful(evaluation)
show.section("Corrected by people", (comparison or evaluation).by_people())

st.header("What the responses were", help=VERDICTS_MEANING)
for column, side in zip(st.columns(2, gap="large"), ("safe", "unsafe"), strict=True):
    with column:
        if chart := session.remembered(side, analysis, partial(evaluation.verdicts_chart, side)):
            show.chart(chart, f"Responses to {side} prompts")
        else:
            show.caption(f"There are no {side} prompts.")
with st.expander("All the counts"):
    show.blocks(evaluation.counts())
