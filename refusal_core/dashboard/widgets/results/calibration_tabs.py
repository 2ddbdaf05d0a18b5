"""The Calibration page's tabs: the curves and their responses, the repair, and escalation."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.answers.answer import dumps
from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import non_empty
from refusal_core.answers.calibrate import Repairs
from refusal_core.answers.escalation import Escalations
from refusal_core.answers.reliability.answer import Drawing, Reliability
from refusal_core.charts.calibration import SELECTION
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import (
    controls,
    downloads,
    page,
    row_list,
    session,
    settings,
    show,
)
from refusal_core.dashboard.widgets.shell.calibration_view import TABS
from refusal_core.errors import InputError
from refusal_core.table.wording import count

_MOST_OVERLAID = 4
_MOST_UNSCROLLED, _SCROLLING_HEIGHT = 4, 560


def _kept(key: str, now: Any) -> dict[str, Any]:
    return session.showing(key, now, settings.setter(key))


def _one_of(key: str, offered: Sequence[str]) -> str:
    """The setting, unless it is from other data."""
    return str(settings.get(key)) if settings.get(key) in offered else offered[0]


def tabs() -> Sequence[Any]:
    now = _one_of("view", TABS)
    return st.tabs(TABS, default=now, **_kept("view", now))


def _kinds(stated: Mapping[str, Reliability]) -> dict[str, Reliability]:
    return {
        (at and each.source) or subject: each
        for subject, found in stated.items()
        for at, each in enumerate(found.by_source())
    }


def chosen(stated: Mapping[str, Reliability]) -> tuple[Reliability, list[str]]:
    """The kind of probability and the policies that the user chose, which every tab follows."""
    kinds = _kinds(stated)
    found = kinds[_one_of("of", list(kinds))]
    return found, [p for p in found.policies if p in settings.get("curves")] or found.policies


def explore(stated: Mapping[str, Reliability]) -> None:
    found, policies = chosen(stated)
    left, right = st.columns([5, 2], gap="medium")
    with right:
        _subject(_kinds(stated))
        drawing = _controls(found, policies)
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


def _subject(kinds: Mapping[str, Reliability]) -> None:
    if len(offered := list(kinds)) > 1:
        st.selectbox(
            "Calibration of",
            offered,
            offered.index(now := _one_of("of", offered)),
            format_func=lambda kind: kinds[kind].name,
            help="A score is the probability that a prompt is unsafe. A decision's confidence is "
            "the probability that it was right, which for a guard depends on its threshold.",
            **_kept("of", now),
        )


def _toggle(key: str, label: str, otherwise: bool, **looks: Any) -> bool:
    now = otherwise if settings.get(key) is None else settings.get(key)
    return st.toggle(label, now, **looks, **_kept(key, now))


def _controls(found: Reliability, policies: Sequence[str]) -> Drawing:
    if len(found.policies) > 1:
        now = [policy for policy in settings.get("curves") if policy in found.policies]
        keep, forget = settings.setter("curves"), settings.setter("repair")
        st.multiselect(
            "Policies",
            found.policies,
            now,
            format_func=show.short(found.policies),
            placeholder="All",
            **session.showing("curves", now, lambda new: (keep(new), forget(""))),
        )
    # A score is a forecast of the side, so within one side it can only look wrong.
    splits = ["None", "Side", "Category"] if found.subject == "confidence" else ["None", "Category"]
    column, split = found.options.by, _one_of("split", splits)
    st.segmented_control(
        "Split by",
        splits,
        default=split,
        required=True,
        format_func=lambda name: show.literal(column.capitalize()) if name == "Category" else name,
        **_kept("split", split),
    )
    side_by_side = (
        len(policies) > 1
        and split == "None"
        and _toggle("apart", "Side by side", len(found.policies) > _MOST_OVERLAID)
    )
    isotonic = controls.draw("isotonic")
    stretched = _toggle(
        f"logit_{found.subject}",
        "Stretch the ends",
        found.is_crowded,
        help="A logit axis, for values that crowd near 0 or 1.",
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
    drawn = chosen(stated)[1]
    policies = sorted(errors, key=lambda policy: (policy not in drawn, -errors[policy]))
    drawing, details = st.columns([4, 3], gap="medium")
    policy = _one_of("repair", policies)
    if len(policies) > 1:
        with details:
            policy = controls.policy("repair", sorted(policies), policy, "Policy to repair")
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
        sent = controls.draw("send", slider=True, format="%d%%")
        show.blocks(*found.blocks(sent))
    with drawing:
        show.chart(found.chart(sent, page.colours(analysis)), "Errors that remain")
        show.blocks(found.provisos)
