"""Overview's first screen, for one policy or two."""

from collections.abc import Iterable

import streamlit as st

from refusal_core.charts.overview import trade_off
from refusal_core.charts.theme import Colours
from refusal_core.dashboard.widgets.shell import show
from refusal_core.outputs import sentences
from refusal_core.reporting.as_html import asset, block_html
from refusal_core.reporting.document import Cards
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import Evaluation, PolicyFigures

_STYLE = ".report .cards { margin: 0; } .report .figure > :first-child { font-size: 1.5em; }"


def cards(blocks: Iterable[Cards]) -> None:
    """The report's own, so that the two cannot differ."""
    st.html(f"<style>{asset('blocks.css')}{_STYLE}</style>")
    for block in blocks:
        st.html(block_html(block))


def chart_and_weakest_link(evaluation: Evaluation, of: PolicyFigures, colours: Colours) -> None:
    left, right = st.columns([3, 2], gap="large")
    if chart := trade_off(evaluation, colours):
        with left:
            show.chart(chart.properties(height=250), "Over-refusal against under-refusal")
            show.caption("Lower left is better. The lines are 95% intervals.")
    with right if chart else left:
        if metrics := [metric for metric in SIDES if of.per_category[metric]]:
            st.markdown(f"**Weakest link of {show.literal(of.policy)}**")
            for metric in metrics:
                show.text(sentences.weakest(of, metric), METRICS[metric].label)
            _link("categories", "See where it fails")
        if len(evaluation.policies) > 1:
            _link("compare", "See what changed")


def _link(page: str, label: str) -> None:
    st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")
