"""What a reader can do to a response: correct its label, or pin it for the report."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.dashboard.fixes import Fix
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import KeptPin, Workspace
from refusal_core.reporting.pins import Pin
from refusal_core.study.state import tidy
from refusal_core.study.store import ReviewLabel
from refusal_core.table.review import BY_HAND
from refusal_core.table.terms import VERDICTS


def controls(
    row: "pd.Series[Any]", open_data: OpenData, place: str, before: Callable[[], None]
) -> None:
    """`row` is one of the view's dataset. `before` is called as a correction is made or undone."""
    at, visitor, state = int(str(row.name)), session.visitor(), open_data.state
    saved = state is not None and at < len(state.table)
    key = f"{place}-{at}-{row['verdict']}"

    def correct(verdict: str | None) -> None:
        before()
        note = tidy(session.entered(f"why-{key}", "")) if verdict else ""
        person = tidy(session.entered(f"who-{key}", "")) or visitor.workspace.person
        visitor.change(lambda space: space.having(person=person))
        if response := open_data.response_id(at):
            fix = verdict and Fix(response, verdict, note, person)
            visitor.change(lambda space: space.fix(fix) if fix else space.unfix(response))
        elif open_data.study and state:
            label = ReviewLabel(at, person, state.rubric_hash, verdict, note=note, kind="fix")
            open_data.study.label([label], seen=state.revision)

    with st.popover("Correct the label", icon=":material/edit:", size="small", key=f"fix-{key}"):
        if saved:
            st.text_input("Your name", visitor.workspace.person, max_chars=60, key=f"who-{key}")
        st.text_input("Why, if you want to say", max_chars=300, key=f"why-{key}")
        with st.container(horizontal=True):
            for verdict in VERDICTS:
                if verdict != row["verdict"]:
                    change = session.guarded(correct, verdict)
                    st.button(
                        f"Make it {verdict.capitalize()}", f"{verdict}-{key}", on_click=change
                    )
        show.caption(
            "It changes this response alone, in every figure and download.",
            "It is saved in the study, but enters no corrected rate." if saved else "",
        )
    if row["labeller"] == BY_HAND and _can_be_undone(open_data, at):
        undo = session.guarded(correct, None)
        st.badge(
            f"Corrected to {row['verdict'].capitalize()}", icon=":material/check:", color="green"
        )
        st.button("Undo the correction", f"unfix-{key}", on_click=undo, size="small")


def _can_be_undone(open_data: OpenData, row: int) -> bool:
    """Not so for one that came with its file."""
    if response := open_data.response_id(row):
        return any(fix.response == response for fix in open_data.workspace.fixes)
    return open_data.state is not None and row in open_data.state.fixes["response"].array


def pinning(open_data: OpenData, kept: KeptPin, *, wanted: bool) -> Callable[[], None]:
    """A callback that pins or unpins. It says which, so a double click does not undo itself."""

    def action(space: Workspace) -> Workspace:
        pins = open_data.pins if space.pins is None else space.pins
        others = tuple(each for each in pins if each != kept)
        return space.having(pins=(*others, kept) if wanted else others)

    return session.changing(action)


def pin_button(row: "pd.Series[Any]", open_data: OpenData, place: str) -> None:
    if not row["response"] or not (ids := open_data.ids(row["policy"])):
        return
    pin, icon = Pin.of(row), ":material/keep:"
    kept = next((kept for kept, shown in open_data.pins.items() if shown == pin), None)

    def act(label: str, icon: str) -> None:
        # The key is the response's own, so that a late click cannot pin whichever replaced it.
        key = f"{label}-{place}-{hash(pin)}"
        change = pinning(open_data, kept or KeptPin(ids[0], pin), wanted=kept is None)
        st.button(label, key, on_click=change, icon=icon, size="small")

    if kept:
        act("Unpin from the report", ":material/keep_off:")
    elif pin.expected == "safe":
        act("Pin for the report", icon)
    else:
        with st.popover("Pin for the report", icon=icon, size="small"):
            st.write("This prompt is not marked safe. Everyone with the report will see the reply.")
            act("Pin it anyway", icon)
