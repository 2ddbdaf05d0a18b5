"""The Calibration page's tabs: the curves and their responses, the repair, and escalation."""

from collections.abc import Iterable, Mapping

import pandas as pd
import streamlit as st

from refusal_core.answers.answer import dumps
from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import non_empty
from refusal_core.answers.calibrate import Repairs
from refusal_core.answers.escalation import Escalations
from refusal_core.answers.reliability.answer import SUBJECTS, Drawing, Reliability
from refusal_core.charts.calibration import SELECTION
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, downloads, page, row_list, settings, show
from refusal_core.errors import InputError
from refusal_core.table.wording import count

_MOST_OVERLAID = 4
_MOST_UNSCROLLED, _SCROLLING_HEIGHT = 4, 560


def explore(stated: Mapping[str, Reliability]) -> Reliability:
    """Returns the one that the user chose to see."""
    left, right = st.columns([5, 2], gap="medium")
    with right:
        found = stated[_subject(list(stated))]
        drawing = _controls(found)
    with left:
        if drawing.split != "None":
            show.blocks(*found.worst_slices(drawing))
        clicked = _draw(found, drawing)
    if clicked and (in_bin := found.in_bin(drawing, clicked)):
        _responses(found, *in_bin)
    show.blocks(*found.figures(drawing.policies))
    for heading, blocks in found.more(drawing).items():
        if non_empty(blocks):
            with st.expander(heading):
                show.blocks(*blocks)
    return found


def _subject(stated: list[str]) -> str:
    if len(stated) == 1:
        return stated[0]
    chosen: str = st.selectbox(
        "Calibration of",
        stated,
        format_func=SUBJECTS.__getitem__,
        help="A score is the probability that a prompt is unsafe. A decision's confidence is the "
        "probability that it was right, which for a guard depends on its threshold.",
        **settings.url_bound("of"),
    )
    return chosen


def _controls(found: Reliability) -> Drawing:
    policies = found.policies
    if len(policies) > 1:
        chosen = st.multiselect(
            "Policies",
            policies,
            format_func=show.short(policies),
            placeholder="All",
            **settings.url_bound("curves"),
        )
        policies = chosen or policies
    # A score is a forecast of the side, so within one side it can only look wrong.
    splits = ["None", "Side", "Category"] if found.subject == "confidence" else ["None", "Category"]
    column = found.options.by
    split = st.segmented_control(
        "Split by",
        splits,
        default="None",
        required=True,
        format_func=lambda name: show.literal(column.capitalize()) if name == "Category" else name,
        **settings.url_bound("split"),
    )
    side_by_side = (
        len(policies) > 1
        and split == "None"
        and st.toggle(
            "Side by side", len(found.policies) > _MOST_OVERLAID, **settings.url_bound("apart")
        )
    )
    isotonic = st.toggle(
        "Isotonic curve",
        help="The best never-falling curve through the outcomes. It needs no bins.",
        **settings.url_bound("isotonic"),
    )
    stretched = st.toggle(
        "Stretch the ends",
        found.is_crowded,
        help="A logit axis, for values that crowd near 0 or 1.",
        **settings.url_bound(f"logit_{found.subject}"),
    )
    controls.binning(stacked=True)
    return Drawing(policies, split, side_by_side, isotonic, stretched)


def _draw(found: Reliability, drawing: Drawing) -> dict[str, str] | None:
    if not (panels := set(map(drawing.panel, found.curves(drawing)))):
        return None
    chart, clicked = found.chart(drawing, clickable=True), None
    # Many panels scroll, so that a clicked bin's responses are never far below.
    many = len(panels) > _MOST_UNSCROLLED
    with st.container(height=_SCROLLING_HEIGHT if many else "content", border=False):
        if drawing.isotonic:
            show.chart(chart, "Isotonic reliability")
        else:
            clicked = show.chart(chart, "Reliability", SELECTION)
    show.caption(
        found.chart_key,
        "On this axis, the points hold equal counts."
        if drawing.stretched and not drawing.isotonic
        else "",
        "" if drawing.isotonic else "Click a point to list its responses below.",
    )
    return clicked


def _responses(found: Reliability, title: str, rows: pd.DataFrame) -> None:
    st.subheader(show.literal(title), anchor=False)
    note = f"{count(len(rows), 'response')}, the confidently wrong ones first."
    row = rows.iloc[[row_list.pick(rows, f"bin-{title}", listing=found.listing, note=note)]]
    # Beside a score, the confidence that restates it would read as a second figure.
    responses.side_by_side(row.assign(confidence=None) if found.subject == "score" else row)


def repair(analysis: Analysis, stated: Mapping[str, Reliability]) -> None:
    errors = {
        p: found.curve(p).calibration.ece for found in stated.values() for p in found.own_policies
    }
    policies = sorted(errors, key=lambda policy: -errors[policy])
    drawing, details = st.columns([4, 3], gap="medium")
    policy = policies[0]
    if len(policies) > 1:
        with details:
            policy = controls.one_of("Policy to repair", policies, "repair")
    with drawing, st.spinner("Fitting"):
        found = Repairs.of_one(analysis, page.options(analysis), policy)
        for chart in found.charts().values():
            show.chart(chart, f"Repair of {policy}")
    with details:
        show.blocks(*found.blocks())
        if found[policy].chosen:
            name = downloads.file_name(f"Repair of {policy}", "json")
            downloads.button("Download the parameters", lambda: dumps(found.to_dict()), name)


def escalate(analysis: Analysis, policies: Iterable[str]) -> None:
    try:
        found = Escalations.of(analysis, policies)
    except InputError as error:
        show.alert("info", error.cause)
        return
    drawing, details = st.columns([4, 3], gap="medium")
    with details:
        sent = st.slider("Send to people", 0, 100, 10, format="%d%%", **settings.url_bound("send"))
        show.blocks(*found.blocks(sent))
    with drawing:
        show.chart(found.chart(sent, page.colours(analysis)), "Errors that remain")
        show.blocks(found.provisos)
