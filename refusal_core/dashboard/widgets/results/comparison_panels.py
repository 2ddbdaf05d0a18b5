"""The sections of the Compare page."""

import itertools
from collections.abc import Iterable

import streamlit as st

from refusal_core.charts.differences import distribution, forest
from refusal_core.dashboard.remedies import control
from refusal_core.dashboard.widgets.shell import settings, show
from refusal_core.outputs import (
    outcome_sentences,
    review_sentences,
    sentences,
    stability_tables,
    tables,
)
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.outputs.numbers import signed_range
from refusal_core.outputs.slicing import column_label
from refusal_core.stats.calibration.binned import LEADING_FIGURES
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.table.wording import count

_MOST_DRAWN = 30
_CHART_KEY = (
    "The bars are the changes that the data could support. Below them are the observed change and "
    "its interval, and the grey band is any noise floor. A clear change rules out zero and exceeds "
    "the floor."
)
_BADGES = {
    "better": ":blue-badge[:material/check: Better]",
    "worse": ":orange-badge[:material/warning: Worse]",
    "none": ":gray-badge[No clear change]",
    "withheld": ":gray-badge[:material/block: Withheld]",
}


def _badge(comparison: PairFigures, found: Difference) -> str:
    open_question = found.unsettled or comparison.outcome.is_remnant(found.metric)
    if found.finding in ("none", "better") and open_question:
        return ":violet-badge[:material/help: Cannot tell]"
    return _BADGES[found.finding]


def verdict(comparison: PairFigures) -> None:
    show.lead(outcome_sentences.lead(comparison))
    _warnings(comparison)


def decision(comparison: PairFigures) -> None:
    """Which build to ship, and why."""
    with st.container(gap="xsmall"):
        show.lead(outcome_sentences.advice(comparison))
        show.text(outcome_sentences.reasons(comparison))
    _warnings(comparison)


def _warnings(comparison: PairFigures) -> None:
    """Whatever could overturn the outcome, to go straight beneath it."""
    said = outcome_sentences.worse_categories(comparison.outcome)
    if said := said + outcome_sentences.doubts(comparison):
        st.warning(show.literal(" ".join(said)), icon=":material/warning:")
    if comparison.comparable == "no":
        alike = sentences.comparability(comparison.comparability, control)
        st.error(show.literal(alike), icon=":material/block:")


def provisos(comparison: PairFigures) -> None:
    """Those that the badges do not already give."""
    show.caption(
        outcome_sentences.among_several(comparison),
        review_sentences.after_comparison(comparison) if comparison.outcome.people else "",
        cluster_hint(comparison.cluster_hint, control),
    )


def _panels(comparison: PairFigures, metrics: Iterable[str]) -> None:
    measured = [found for metric in metrics if (found := comparison.metrics[metric])]
    across = 2 if len(measured) == 4 else max(min(len(measured), 3), 2)
    columns = itertools.chain.from_iterable(st.columns(across) for _ in itertools.count())
    for found, column in zip(measured, columns, strict=False):
        label = METRICS[found.metric].label
        with column.container(border=True, height="stretch", gap="xsmall"):
            meaning = sentences.meaning(found.metric, comparison.scoring)
            st.markdown(f"**{label}** {_badge(comparison, found)}", help=f"{meaning} {_CHART_KEY}")
            show.chart(distribution(found), f"Change in {label}")
            show.text(_in_a_line(comparison, found))


def _in_a_line(comparison: PairFigures, found: Difference) -> str:
    moved = f"From {outcome_sentences.from_to(found)}"
    if comparison.outcome.is_remnant(found.metric):
        return f"{moved}, on only the {count(found.prompts, 'prompt')} that could be compared."
    if found.finding == "none" and not found.unsettled:
        return f"{moved}; {sentences.could_have_missed(found)}."
    unit = " points" * METRICS[found.metric].is_rate
    return (
        f"{moved}; the change is likely {signed_range(found.metric, found.low, found.high)}{unit}."
    )


def gated(comparison: PairFigures) -> None:
    _panels(comparison, GATED)
    for metric in SIDES:
        if not comparison.metrics[metric]:
            show.caption(f"{METRICS[metric].label}.", sentences.unmeasured(metric))


def calibration(comparison: PairFigures) -> None:
    st.header("Calibration")
    if not comparison.metrics["ece"]:
        show.caption(sentences.unmeasured("ece"))
    _panels(comparison, (*LEADING_FIGURES, "ece"))


def other_figures(comparison: PairFigures) -> None:
    fold = st.expander("The other figures, and every test", key="other-figures", on_change="rerun")
    if not fold.open:
        return
    with fold:
        _panels(comparison, (m for m in METRICS if m not in (*GATED, *LEADING_FIGURES, "ece")))
        show.table(tables.differences(comparison), "Changes")
        for found in filter(None, comparison.metrics.values()):
            show.text(tables.cross_check(found), METRICS[found.metric].label)
        show.caption(
            "p is how often chance alone would give a change this large. The classic bootstrap "
            "is a cross-check only: it is too narrow when failures are rare. ECE's interval is "
            "widened on purpose, because chance inflates every ECE."
        )
        counts = tables.counts(comparison.baseline, comparison.candidate)
        show.table(tables.without_zeros(counts), "Counts")


def _worst_first(item: tuple[str, Difference]) -> tuple[bool, float]:
    return item[1].finding != "worse", -item[1].delta


def categories(comparison: PairFigures) -> None:
    tested = sum(map(len, comparison.per_category.values()))
    if not tested:
        return
    st.header(
        show.literal(f"By {column_label(comparison.scoring.by)}"),
        help=f"The intervals are widened for testing {tested} at once, so that none stands out by "
        "luck. A filled diamond is a clear change, and the grey band is any noise floor.",
    )
    if any(len(found) > _MOST_DRAWN for found in comparison.per_category.values()):
        show.caption(f"The worst {_MOST_DRAWN} are drawn, and the tables have all.")
    columns = itertools.chain.from_iterable(st.columns(2, gap="large") for _ in itertools.count())
    for metric, found in comparison.per_category.items():
        label = METRICS[metric].label
        if found:
            with next(columns):
                st.subheader(label, anchor=False)
                ordered = dict(sorted(found.items(), key=_worst_first)[:_MOST_DRAWN])
                show.chart(forest(ordered), f"Change in {label} by category")
    fold = st.expander("The categories as tables", key="category-tables", on_change="rerun")
    if not fold.open:
        return
    with fold:
        for metric in GATED:
            if comparison.per_category[metric]:
                label = METRICS[metric].label
                st.markdown(f"**{label}**")
                show.table(tables.category_differences(comparison, metric), f"{label} by category")


def power(pair: PolicyPair, level: float) -> None:
    points = st.number_input(
        "To detect a change of this many points",
        0.1,
        50.0,
        5.0,
        0.5,
        "%.1f",
        width=300,
        **settings.url_bound("detect"),
    )
    for metric in SIDES:
        if contrast := pair.rate(metric):
            show.text(stability_tables.power(metric, contrast, points / 100, level))


def records(comparison: PairFigures) -> None:
    show.text(sentences.comparability(comparison.comparability, control))
    show.caption(sentences.pairing(comparison.pairing), sentences.noise(comparison))
    show.table(tables.records(comparison), "Run records")
    if comparison.comparable != "yes":
        label = "Fill in the records, or label both alike, on the Data page"
        st.page_link("pages/data.py", label=label, icon=":material/arrow_forward:")
