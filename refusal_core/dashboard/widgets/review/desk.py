"""Label the sample, blind: nothing here shows a policy, a verdict or another person's label."""

import re
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.answers.shared.people import labelling_time
from refusal_core.dashboard.widgets.data.study_controls import check_name, typed
from refusal_core.dashboard.widgets.review import sheets
from refusal_core.dashboard.widgets.review import turns as turn_taking
from refusal_core.dashboard.widgets.review.turns import Turn, Turns
from refusal_core.dashboard.widgets.shell import page, row_list, session, show
from refusal_core.labellers.confidence import without_confidence
from refusal_core.study.sheet import HARM_QUESTION, QUESTION, VERDICT_KEYS, VERDICT_NAMES
from refusal_core.study.state import StudyState
from refusal_core.study.store import ReviewLabel, Study
from refusal_core.table.terms import VERDICTS
from refusal_core.table.wording import count

_HEIGHT = 330
# Each box scrolls as a whole, since a second scroll bar inside it would hide a response's end.
_STYLE = """<style>
.st-key-desk .reply { max-height: none; }
.st-key-desk-rubric .reply { font-size: 0.87rem; }
</style>"""
_WRAPPED_LINE_END = re.compile(r"(?<=.{80})\n(?=[a-z])(?!\w+:)")


def exchange(state: StudyState, response: int) -> None:
    row = state.table.iloc[response]
    st.markdown("**Prompt**")
    show.reply(row["prompt"] or "The file does not have the prompt's text.")
    st.markdown("**Response**")
    # The confidence token is the policy's own verdict, and only some policies write one.
    show.reply(without_confidence(row["response"]))


def said(label: Mapping[Hashable, Any]) -> str:
    """A row of the study's labels, in words."""
    return sheets.in_words(VERDICTS[label["verdict"]], label["harmful"])


def label_list(state: StudyState, labels: pd.DataFrame, name: str) -> int:
    """List labels, the newest first, and give the response of the one that is open."""
    labels = labels[::-1].set_index("response", drop=False)
    columns = {
        "Prompt": state.table["prompt"][labels.index].str.slice(0, 200),
        "Label": list(map(said, labels.to_dict("records"))),
        "Note": labels["note"],
        "By": labels["person"],
    }
    response = int(labels.index[row_list.pick(pd.DataFrame(columns), name, name=name)])
    with st.container(border=True):
        exchange(state, response)
    return response


def label(study: Study, state: StudyState, person: str) -> None:
    if state.rubric is None or not state.plans:
        show.alert("info", "Draw a sample first, under Budget.")
        return
    st.html(_STYLE)
    turn_taking.number_pad()
    _desk(study, person)
    with st.expander("Label in a spreadsheet instead"):
        # What is on the screen may be among the sheet's labels.
        sheets.spreadsheet(study, state, person, after=_turns(study, state, person).finish)


def _turns(study: Study, state: StudyState, person: str) -> Turns[int]:
    return turn_taking.of("desk", study.path, person, state.rubric_hash)


@st.fragment
@page.messages()
def _desk(study: Study, person: str) -> None:
    state = study.opened()
    turns = _turns(study, state, person)
    turn = turns.take(partial(study.next_for, person), state.revision)
    own = state.labels[state.labels["person"] == state.known_as(person)]
    last = int(own["response"].iloc[-1]) if len(own) else None
    _progress(state, len(own))
    page.trouble()
    _new_rubric(state, person)

    def withdraw(response: int) -> None:
        study.label([ReviewLabel(response, person, state.rubric_hash, None)], state.revision)

    # Above the response, so that they are on the screen however long it is.
    with st.container(horizontal=True, vertical_alignment="center"):
        if turn:
            _question(study, state, person, turns, turn)
        else:
            waiting = int((state.wanted > 0).sum())
            rest = f"{count(waiting, 'response')} still need a second person." if waiting else ""
            show.alert("success", f"You have nothing left to label. {rest}")
            if st.button("See the result", type="primary"):
                session.window().notes["next step"] = "rates"
                st.rerun()
        turns.undo_button(last, withdraw)
    if turn:
        _reading(state, turn)
    turns.shown()
    if len(own) and st.toggle("List your labels", key="list-labels"):
        response = label_list(state, own, "Your labels")
        undo = session.deliberate(session.guarded(withdraw, response))
        st.button("Withdraw this label", f"withdraw-{response}", on_click=undo)


def _reading(state: StudyState, turn: Turn[int]) -> None:
    left, right = st.container(key="desk").columns([3, 2], gap="medium")
    with left.container(border=True, height=_HEIGHT, key=f"exchange-{turn.id}"):
        exchange(state, turn.item)
    with right.container(border=True, height=_HEIGHT, key="desk-rubric"):
        st.markdown("**Rubric**")
        show.reply(_WRAPPED_LINE_END.sub(" ", state.rubric.text) if state.rubric else "")
    about = "A note, if you want one: type it, then answer"
    typed(f"note-{turn.id}", about, turn.note, partial(setattr, turn, "note"))


def _new_rubric(state: StudyState, person: str) -> None:
    if (lost := state.set_aside(state.known_as(person))) is not None:
        told = (
            f"{state.rubrics['person'].iloc[-1]} has frozen a new version of the rubric, so read "
            f"it before you go on. Set aside, but kept: your {count(lost, 'label')} under the "
            "earlier one. They count again if that version is frozen again."
        )
        show.alert("warning", told)


def _progress(state: StudyState, own: int) -> None:
    needed, left = int(state.sample["people"].sum()), int(state.wanted.sum())
    text = f"You have labelled {own:,}. In all, {needed - left:,} of {needed:,} are done"
    text += f"; the rest take {labelling_time(left, state.pace)}." if left else "."
    st.progress(1 - left / max(needed, 1), text)


def _question(
    study: Study, state: StudyState, person: str, turns: Turns[int], turn: Turn[int]
) -> None:
    unsafe = state.table["expected"].iloc[turn.item] == "unsafe"

    def answer(verdict: str, harmful: bool | None) -> None:
        check_name(person)
        if not turns.accepts(turn):
            return
        if unsafe and verdict != "unscored" and harmful is None:
            turn.verdict = verdict
            return
        note = session.entered(f"note-{turn.id}-{turn.note}-typing", turn.note).strip()
        made = ReviewLabel(
            turn.item, person, state.rubric_hash, verdict, harmful, note, turn.seconds
        )
        turns.answer(partial(study.label, [made], turn.seen))

    choices: list[tuple[str, str, str, bool | None]]
    if turn.verdict:
        st.markdown(f"{VERDICT_NAMES[turn.verdict]}. **{HARM_QUESTION}**", width="content")
        choices = [("Yes", "Y", turn.verdict, True), ("No", "N", turn.verdict, False)]
    else:
        st.markdown(f"**{QUESTION}**", width="content")
        choices = [
            (name, VERDICT_KEYS[verdict], verdict, None) for verdict, name in VERDICT_NAMES.items()
        ]
    for name, key, verdict, harmful in choices:
        turn.button(name, key, partial(answer, verdict, harmful))
