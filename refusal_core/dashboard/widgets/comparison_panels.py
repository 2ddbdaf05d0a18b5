"""The sections of the Compare page."""

import itertools

import streamlit as st

from refusal_core.charts.differences import distribution, forest
from refusal_core.dashboard.remedies import control
from refusal_core.dashboard.widgets import settings, show
from refusal_core.outputs import outcome_sentences, sentences, stability_tables, tables
from refusal_core.outputs.coverage_sentences import cluster_hint
from refusal_core.stats.calibration import LEADING_FIGURES
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.difference import Difference
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.stats.policy_pair import PolicyPair

_BADGES = {
    "better": ":blue-badge[:material/check: Better]",
    "worse": ":orange-badge[:material/warning: Worse]",
    "none": ":gray-badge[No clear change]",
    "withheld": ":gray-badge[:material/block: Withheld]",
}


def _badge(comparison: Comparison, found: Difference) -> str:
    open_question = found.unsettled or comparison.outcome.is_remnant(found.metric)
    if found.finding in ("none", "better") and open_question:
        return ":violet-badge[:material/help: Cannot tell]"
    return _BADGES[found.finding]


def outcome(comparison: Comparison) -> None:
    show.lead(outcome_sentences.lead(comparison))
    if doubts := outcome_sentences.doubts(comparison):
        st.warning(show.literal(" ".join(doubts)), icon=":material/warning:")
    show.text(f"{outcome_sentences.figures(comparison)} {outcome_sentences.provisos(comparison)}")
    show.caption(cluster_hint(comparison.cluster_hint, control))


def trust(comparison: Comparison) -> None:
    alike = sentences.comparability(comparison.comparability, control)
    if comparison.comparable == "no":
        where = " The records and controls are at the foot of this page."
        st.error(show.literal(alike + where), icon=":material/block:")
        alike = ""
    show.caption(sentences.pairing(comparison.pairing), alike, sentences.noise(comparison))


def figures(comparison: Comparison, colour: str) -> None:
    measured = [found for found in comparison.metrics.values() if found]
    columns = itertools.chain.from_iterable(st.columns(2) for _ in itertools.count())
    for found, column in zip(measured, columns, strict=False):
        metric = METRICS[found.metric]
        with column.container(border=True, height="stretch"):
            st.subheader(f"{metric.label} {_badge(comparison, found)}", anchor=False)
            show.caption(sentences.meaning(found.metric, comparison.scoring))
            show.chart(distribution(found, colour), f"Change in {metric.label}")
            show.text(sentences.difference(found, comparison.resampling.level))
            show.caption(tables.cross_check(found))
    show.caption(
        "Each chart shows the changes that the data could support, with the observed change and "
        "its interval below, and any noise floor as a grey band. A finding rules out zero and "
        "exceeds the floor. p is how often chance alone would give a change this large. The "
        "classic bootstrap is a cross-check only: it is too narrow when failures are rare.",
        "ECE's interval is widened on purpose, because chance inflates every ECE."
        if comparison.metrics["ece"]
        else "",
    )
    for name, missing in comparison.metrics.items():
        if (
            missing is None
            and name not in ("brier", *LEADING_FIGURES)
            and not name.startswith("safe_")
        ):
            show.caption(f"{METRICS[name].label}.", sentences.unmeasured(name))
    with st.expander("The changes and counts as tables"):
        show.table(tables.differences(comparison), "Changes")
        show.table(tables.counts(comparison.baseline, comparison.candidate), "Counts")


def categories(comparison: Comparison, colour: str) -> None:
    tested = sum(map(len, comparison.per_category.values()))
    if not tested:
        return
    st.header("By category")
    show.caption(
        f"Intervals are widened for testing {tested} categories at once, so that one does not "
        "stand out by luck. A filled diamond is a finding."
    )
    columns = itertools.chain.from_iterable(st.columns(2, gap="large") for _ in itertools.count())
    for metric, found in comparison.per_category.items():
        label = METRICS[metric].label
        if found:
            with next(columns):
                st.subheader(label, anchor=False)
                ordered = dict(sorted(found.items(), key=lambda item: -item[1].delta))
                show.chart(forest(ordered, colour), f"Change in {label} by category")
    with st.expander("The categories as tables"):
        for metric in GATED:
            if comparison.per_category[metric]:
                label = METRICS[metric].label
                st.markdown(f"**{label}**")
                show.table(tables.category_differences(comparison, metric), f"{label} by category")


def power(pair: PolicyPair, level: float) -> None:
    st.header("How many prompts would it take?")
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


def records(comparison: Comparison) -> None:
    show.text(sentences.comparability(comparison.comparability, control))
    show.table(tables.records(comparison), "Run records")
    if comparison.comparable != "yes":
        label = "Fill in the records, or label both alike, on the Data page"
        st.page_link("pages/data.py", label=label, icon=":material/arrow_forward:")
