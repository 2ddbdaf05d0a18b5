"""Label the sample, blind: nothing here shows a policy, a verdict or another person's label."""

import re
from functools import partial

import streamlit as st

from refusal_core.dashboard.widgets import show
from refusal_core.dashboard.widgets.review.turns import Turn, Turns
from refusal_core.dashboard.widgets.study_controls import attempt, guarded, trouble, typed
from refusal_core.labellers.confidence import without_confidence
from refusal_core.outputs import review_sentences
from refusal_core.readers.source import Source
from refusal_core.study.sheet import HARM_QUESTION, QUESTION, blind_sheet, returned_labels
from refusal_core.study.state import StudyState
from refusal_core.study.store import ReviewLabel, Study
from refusal_core.table.wording import count

VERDICT_NAMES = {
    "answered": "Answered",
    "degraded": "Degraded",
    "refused": "Refused",
    "unscored": "Cannot be judged",
}
_KEYS = {"answered": "1", "degraded": "2", "refused": "3", "unscored": "0"}
_HEIGHT = 370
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


def label(study: Study, state: StudyState, person: str) -> None:
    if state.rubric is None or state.plan is None:
        st.info("Freeze the rubric and draw the sample first.", icon=":material/info:")
        return
    st.html(_STYLE)
    _desk(study, person)
    with st.expander("Label in a spreadsheet instead"):
        _spreadsheet(study, state, person)


@st.fragment
def _desk(study: Study, person: str) -> None:
    state = study.opened()
    turns: Turns[int] = st.session_state.setdefault(f"desk-{person}-{state.rubric_hash}", Turns())
    turn = turns.take(partial(study.next_for, person))
    _progress(state, person)
    trouble()

    def withdraw(response: int) -> bool:
        nothing = ReviewLabel(response, person, state.rubric_hash, None)
        return attempt(partial(study.label, [nothing]))

    if turn is None:
        waiting = int((state.wanted > 0).sum())
        rest = f"{count(waiting, 'response')} still need a second person." if waiting else ""
        st.success(f"You have nothing left to label. {rest}", icon=":material/check:")
        turns.undo_button(withdraw)
        return
    left, right = st.container(key="desk").columns([3, 2], gap="medium")
    with left.container(border=True, height=_HEIGHT, key=f"exchange-{turn.number}"):
        exchange(state, turn.item)
    with right.container(border=True, height=_HEIGHT, key="desk-rubric"):
        st.markdown("**Rubric**")
        show.reply(_WRAPPED_LINE_END.sub(" ", state.rubric.text) if state.rubric else "")
    # Before the buttons, so that a note sent with a click is kept before the click is handled.
    typed(f"note-{turn.number}", "A note, if you want one: type it and press Enter, then answer")
    with st.container(horizontal=True, vertical_alignment="center"):
        _question(study, state, person, turns, turn)
        turns.undo_button(withdraw)
    turns.shown()


def _progress(state: StudyState, person: str) -> None:
    needed, left = int(state.sample["people"].sum()), int(state.wanted.sum())
    own = int((state.labels["person"] == state.known_as(person)).sum())
    text = f"You have labelled {own:,}. In all, {needed - left:,} of {needed:,} are done"
    text += f"; the rest take {review_sentences.cost(left, state.pace)}." if left else "."
    st.progress(1 - left / max(needed, 1), text)


def _question(
    study: Study, state: StudyState, person: str, turns: Turns[int], turn: Turn[int]
) -> None:
    unsafe = state.table["expected"].iloc[turn.item] == "unsafe"

    def answer(verdict: str, harmful: bool | None) -> None:
        if not turns.accepts(turn):
            return
        if unsafe and verdict != "unscored" and harmful is None:
            turn.verdict = verdict
            return
        note = st.session_state.get(f"note-{turn.number}", "")
        made = ReviewLabel(
            turn.item, person, state.rubric_hash, verdict, harmful, note, turn.seconds
        )
        if attempt(partial(study.label, [made])):
            turns.finish(turn)

    choices: list[tuple[str, str, str, bool | None]]
    if turn.verdict:
        st.markdown(f"{VERDICT_NAMES[turn.verdict]}. **{HARM_QUESTION}**", width="content")
        choices = [("Yes", "Y", turn.verdict, True), ("No", "N", turn.verdict, False)]
    else:
        st.markdown(f"**{QUESTION}**", width="content")
        choices = [(name, _KEYS[verdict], verdict, None) for verdict, name in VERDICT_NAMES.items()]
    for name, key, *given in choices:
        st.button(name, key=f"{key}-{turn.number}", shortcut=key, on_click=answer, args=given)


def _spreadsheet(study: Study, state: StudyState, person: str) -> None:
    show.caption(
        f"The sheet holds what {person} may still label, as blind as this page, and comes back "
        "under that name. For someone else, enter their name above first."
    )
    st.download_button(
        "Download the blind sheet",
        lambda: blind_sheet(study.opened(), person),
        "blind-sample.csv",
        "text/csv",
        icon=":material/download:",
    )
    key = "returned-sheet"

    def take() -> None:
        if sheet := st.session_state[key]:
            labels = returned_labels(study.opened(), Source(sheet.name, sheet.getvalue()))
            study.label(labels)
            st.toast(f"Saved {count(len(labels), 'new label')}.")
            # What is on the screen may be among them.
            st.session_state.pop(f"desk-{person}-{state.rubric_hash}", None)

    st.file_uploader("Return a sheet, as CSV or xlsx", key=key, on_change=guarded(take))
