"""What the pages that write to a study share: saving, a person's name, and fixing a label."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.widgets import responses, show
from refusal_core.dashboard.widgets.page import workspace
from refusal_core.errors import InputError
from refusal_core.study.state import StudyState, tidy
from refusal_core.study.store import ReviewLabel, Study
from refusal_core.table.terms import VERDICTS
from refusal_core.table.wording import listed

REVIEW_PAGE = "pages/review.py"


def attempt(change: Callable[[], object]) -> bool:
    """Make a change from a callback. If it fails, `trouble` says why on the next draw."""
    try:
        change()
    except InputError as error:
        st.session_state["trouble"] = explain(error)
        return False
    return True


def guarded(change: Callable[[], object]) -> Callable[[], None]:
    def callback() -> None:
        attempt(change)

    return callback


def trouble() -> None:
    if problem := st.session_state.pop("trouble", None):
        st.error(show.literal(f"Not saved. {problem}"), icon=":material/error:")


def saving() -> None:
    space = workspace()
    study, saved, unsaved = space.launch.study, space.saved_policies, space.unsaved_policies
    if study and saved:
        show.caption(
            f"Saved in {study.path.name}: {listed(saved)}.",
            f"To open it again, run: refusal-lab --study {study.path}",
        )
    if unsaved:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Save into the study",
                type="primary",
                icon=":material/save:",
                on_click=guarded(space.save),
            )
            show.caption(
                f"Not on disk yet: {listed(unsaved)}. Saving writes to {space.study_path.name}, "
                "which everyone who uses this server sees. Settle names and records first: what "
                "is saved never changes."
            )


def typed(name: str, label: str, **looks: Any) -> str:
    """A text box, kept in the session as `name`, that lets go of the keyboard on Enter."""
    value: str = st.session_state.get(name, "")
    # A new key makes a new box. In the old one, the keys for labelling would be typed as text.
    key = f"{name}-typing-{value}"

    def keep() -> None:
        st.session_state[name] = tidy(st.session_state[key])

    st.text_input(
        label,
        value,
        key=key,
        on_change=keep,
        placeholder=label,
        label_visibility="collapsed",
        **looks,
    )
    return value


def name_input() -> str:
    return typed("person", "Your name", max_chars=60, width=220, icon=":material/person:")


def browse_and_fix(rows: pd.DataFrame, key: str) -> None:
    responses.browse(rows, key)
    study = workspace().launch.study
    if rows.empty or not study or not (state := study.state()):
        return
    chosen = st.session_state.get(key, {}).get("selection", {}).get("rows") or [0]
    response = int(rows.index[chosen[0] if chosen[0] < len(rows) else 0])
    if response < len(state.table):
        with st.expander("Fix this response's label"):
            _fix(study, state, response, rows["verdict"][response])


def _fix(study: Study, state: StudyState, response: int, verdict: str) -> None:
    if state.rubric is None:
        st.page_link(REVIEW_PAGE, label="Freeze the rubric first", icon=":material/arrow_forward:")
        return
    show.caption(
        "A fix changes this row alone. It never enters a corrected rate, because a response that "
        "you chose stands for no other."
    )
    trouble()
    note_key = f"fix-note-{response}"

    def fix(verdict: str | None) -> None:
        person, note = st.session_state.get("person", ""), st.session_state[note_key]
        label = ReviewLabel(response, person, state.rubric_hash, verdict, note=note, kind="fix")
        attempt(partial(study.label, [label]))

    with st.container(horizontal=True):
        name_input()
        st.text_input("Why", key=note_key, placeholder="Why", label_visibility="collapsed")
    with st.container(horizontal=True):
        for other in VERDICTS:
            st.button(
                f"Make it {other.capitalize()}",
                key=f"fix-{response}-{other}",
                disabled=other == verdict,
                on_click=fix,
                args=(other,),
            )
        if response in state.fixes["response"].array:
            st.button("Withdraw the fix", on_click=fix, args=(None,))
