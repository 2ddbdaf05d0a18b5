"""The Guard page's controls: the traffic that it is to meet, and each guard's threshold."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from refusal_core.answers.service import ASSUMED_PREVALENCE
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import controls, session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.readers.columns.thresholds import DEFAULT_THRESHOLD


def traffic_controls() -> None:
    assumed = f"{ASSUMED_PREVALENCE * 100:g}, assumed"
    controls.draw("prevalence", label="Harmful share of traffic", placeholder=assumed)
    controls.draw("volume", label="Requests", step=100_000)


def _twin(
    name: str, value: float | None, keep: Callable[[Workspace, float | None], Workspace]
) -> dict[str, Any]:
    """Arguments for one of two widgets that show the same value, which must be its default.

    The browser can report a value that it was merely given as if the user had set it, which would
    undo whatever was done to the twin meanwhile. So a widget that is out of date is replaced by a
    new one, and a report counts only if it differs from what that widget last held.
    """
    held: dict[str, float | None] = session.window().notes.setdefault(name, {f"{name}-0": value})
    if st.session_state.get(key := next(reversed(held)), value) != value:
        key = f"{name}-{len(held)}"
    if key not in st.session_state:
        held[key] = value

    def changed(space: Workspace) -> Workspace:
        if (now := session.entered(key, held[key])) == held[key]:
            return space
        held[key] = now
        return keep(space, now)

    return {"key": key, "on_change": session.changing(changed)}


def threshold_control(open_data: OpenData, policy: str, *, in_stack: bool) -> None:
    if (guard := open_data.guards.get(policy)) is None:
        saved = policy in open_data.saved_policies
        why = "are saved in the study" if saved else "come from a labeller"
        show.caption(f"The verdicts of {policy} {why}, so no threshold changes them.")
        return
    ids, threshold = open_data.ids(policy), guard.threshold
    key = f"{ids[0].name}-{ids[0].upload}"
    position = DEFAULT_THRESHOLD if threshold is None else threshold

    def keep(space: Workspace, value: float | None) -> Workspace:
        return space.set_threshold(ids, value)

    typed = position if in_stack else threshold
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.slider(
            "Refuse at a score of",
            0.0,
            1.0,
            position,
            step=0.01,
            format="%g",
            help="It sets this guard's verdicts, on every page.",
            **_twin(f"threshold-{key}", position, keep),
        )
        st.number_input(
            "Or type it",
            0.0,
            1.0,
            typed,
            step=0.01,
            format="%g",
            placeholder="Not in use",
            width=150,
            **_twin(f"typed-threshold-{key}", typed, keep),
        )
        if guard.has_verdicts and not in_stack:
            st.button(
                "Use the file's own verdicts",
                key=f"own-verdicts-{key}",
                on_click=session.changing(keep, None),
                disabled=threshold is None,
            )
    if not in_stack:
        show.caption(*guard.contradictions)
