"""The Categories page: a heatmap of each rate, the responses in a cell, and the ranking."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import streamlit as st

from refusal_core.charts.heatmap import CELL, MOST_WITH_COUNTS, change_heatmaps, heatmaps
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import session, settings, show
from refusal_core.errors import InputError
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.slicing import column_label
from refusal_core.reporting.figures import measure
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.row_search import cell_rows


def chosen_changes(analysis: Analysis) -> tuple[PairFigures, ...]:
    """Every other policy against the baseline, if the visitor asks for changes."""
    policies = analysis.dataset.policies
    if len(policies) < 2:
        return ()
    with st.container(horizontal=True, vertical_alignment="center"):
        if not st.toggle("Show the change from a baseline", **settings.bound("changes")):
            return ()
        choice = session.showing(
            "baseline", settings.pair(analysis)[0], settings.setter("baseline")
        )
        st.selectbox(
            "Baseline",
            policies,
            format_func=show.short(policies),
            label_visibility="collapsed",
            width=280,
            **choice,
        )
    options = dataclasses.replace(settings.comparison_options(analysis), candidate=None)
    try:
        with st.spinner("Comparing"):
            return measure(analysis, options).comparisons
    except InputError as error:
        st.warning(show.literal(f"{error.cause} Filter to fewer policies."))
        return ()


def heatmap(
    analysis: Analysis,
    results: Sequence[PolicyFigures],
    comparisons: Sequence[PairFigures],
    metric: str,
) -> None:
    by = column_label(analysis.scoring.by)
    title = f"{METRICS[metric].label} by {by}"
    if comparisons:
        title = f"Change in {title[0].lower()}{title[1:]}"
        charts = change_heatmaps(comparisons, metric, clickable=True)
        key = "In points. An outline marks a change beyond chance."
    else:
        draw = partial(heatmaps, results, metric, clickable=True)
        charts, key = analysis.remember(("heatmaps", metric), draw), _key(results)
    st.subheader(
        show.literal(title), anchor=False, help=sentences.meaning(metric, analysis.scoring)
    )
    if not charts:
        show.caption("No slice has been scored for both the baseline and another policy.")
    for number, chart in enumerate(charts, 1):
        cell = show.clickable_chart(chart, f"{title} {number}", CELL)
        show.caption(key, "Click a cell to read its responses.")
        if cell and cell["Policy"] in analysis.dataset.policies:
            rows = cell_rows(analysis.data(cell["Policy"]), SIDES[metric], cell["Category"])
            st.subheader(show.literal(f"{cell['Policy']}, {cell['Category']}"), anchor=False)
            responses.browse(rows, f"cell-{metric}-{cell}")


def _key(results: Sequence[PolicyFigures]) -> str:
    in_part = any(result.runs > 1 or result.has_samples for result in results)
    if len(results) > MOST_WITH_COUNTS:
        return "Percent of prompts failed. An outline marks a weakest link that stands out."
    return (
        "Failed prompts out of those scored. A policy's weakest link is ★ if it stands out, and ☆ "
        "if it could be chance." + " A prompt that only sometimes fails counts in part." * in_part
    )


def ranking(results: Sequence[PolicyFigures], metric: str, by: str) -> None:
    box = st.expander("Which could be the weakest", key=f"ranking-{metric}", on_change="rerun")
    if not box.open:
        return
    # The options are names: given results, a selectbox hands back one from the run before.
    by_name = {result.policy: result for result in results if result.per_category[metric]}
    with box:
        result = by_name[st.selectbox("Policy", list(by_name), key=f"ranked-{metric}")]
        show.text(sentences.weakest(result, metric))
        frame = tables.suspects(result, metric)
        if (heading := column_label(by).capitalize()) not in frame:
            frame = frame.rename(columns={"Category": heading})
        show.table(frame, f"{METRICS[metric].label} of {result.policy} by {column_label(by)}")
        show.caption(
            "Some slice always comes first, even when all are equal, so the chance of being worst "
            "is a ranking and not a finding."
        )
