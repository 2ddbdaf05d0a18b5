"""Ask what a file's unknown labels mean, and which encoding it is in."""

from collections.abc import Callable

import streamlit as st

from refusal_core.dashboard.widgets import show
from refusal_core.errors import Question
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.wide_tables import SEPARATOR
from refusal_core.table.wording import listed

Answer = Callable[..., object]
"""Reads the file again, with the `ReadOptions` fields that are passed by name."""

_PER_ROW = 3
_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "mac-roman": "Western European, from a Mac",
}


def ask_meanings(question: Question, options: ReadOptions, key: str, answer: Answer) -> None:
    """Every unknown label in one form. Those left open are asked about again."""
    asked = {each.subject: each.choices for each in (question, *question.more)}
    keys = {text: f"meaning-{key}-{text}" for text in asked}

    def submitted() -> None:
        chosen = ((text, st.session_state.get(keys[text])) for text in asked)
        answer(values=(*options.values, *(pair for pair in chosen if pair[1])))

    with st.form(f"meanings-{key}", border=False):
        for at, (text, choices) in enumerate(asked.items()):
            if at % _PER_ROW == 0:
                columns = st.columns(_PER_ROW)
            label = show.literal(f"What does “{text}” mean?")
            columns[at % _PER_ROW].selectbox(
                label, choices, None, key=keys[text], placeholder="Choose"
            )
        with st.container(horizontal=True):
            st.form_submit_button("Use these meanings", type="primary", on_click=submitted)
            if question.or_without:
                others = (pair for pair in options.columns if pair[0] != question.or_without)
                without = {"columns": (*others, (question.or_without, ""))}
                st.form_submit_button("Label the replies instead", on_click=answer, kwargs=without)


def encoding_control(options: ReadOptions, key: str, answer: Answer) -> None:
    """For a file whose encoding was guessed, stated or not found."""
    choices = list(dict.fromkeys([*_ENCODINGS, *filter(None, [options.encoding])]))
    # The key follows the answer, so that an undo shows here too.
    key = f"encoding-{key}-{options.encoding}"
    st.selectbox(
        "Encoding",
        choices,
        choices.index(options.encoding) if options.encoding else None,
        format_func=lambda name: f"{_ENCODINGS[name]} ({name})" if name in _ENCODINGS else name,
        key=key,
        on_change=lambda: answer(encoding=st.session_state[key]),
        placeholder="Choose one, if letters look wrong",
        width=320,
    )


def column_choice(question: Question, choice: str) -> str:
    """The last choice may stand for all the others."""
    others = question.choices[:-1]
    is_every = len(others) > 1 and choice == SEPARATOR.join(others)
    return f"A policy for each of {listed(others)}" if is_every else choice
