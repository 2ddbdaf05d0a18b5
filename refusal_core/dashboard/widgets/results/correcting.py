"""Correct a response's label where it is read. A saved response's correction goes to its study."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.dashboard.fixes import Fix
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session, show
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
            open_data.study.label([label], seen=state.last_label)

    with st.popover("Correct the label", icon=":material/edit:", size="small", key=f"fix-{key}"):
        if saved:
            st.text_input("Your name", visitor.workspace.person, max_chars=60, key=f"who-{key}")
        st.text_input("Why, if you want to say", max_chars=300, key=f"why-{key}")
        with st.container(horizontal=True):
            for verdict in VERDICTS:
                if verdict != row["verdict"]:
                    change = session.guarded(partial(correct, verdict))
                    st.button(
                        f"Make it {verdict.capitalize()}", f"{verdict}-{key}", on_click=change
                    )
        show.caption(
            "It changes this response alone, in every figure and download.",
            "It is saved in the study, but enters no corrected rate." if saved else "",
        )
    if row["labeller"] == BY_HAND and _can_be_undone(open_data, at):
        undo = session.guarded(partial(correct, None))
        st.badge(
            f"Corrected to {row['verdict'].capitalize()}", icon=":material/check:", color="green"
        )
        st.button("Undo the correction", f"unfix-{key}", on_click=undo, size="small")


def _can_be_undone(open_data: OpenData, row: int) -> bool:
    """Not so for one that came with its file."""
    if response := open_data.response_id(row):
        return any(fix.response == response for fix in open_data.workspace.fixes)
    return open_data.state is not None and row in open_data.state.fixes["response"].array
