"""Ask what a file's unknown labels mean, and which encoding it is in."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.errors import Question
from refusal_core.options.declaration import Pairs
from refusal_core.readers.columns.wide_tables import SEPARATOR
from refusal_core.readers.options import ReadOptions
from refusal_core.table.wording import listed

Answering = Callable[[Callable[[], dict[str, Any]]], Callable[[], None]]
"""Makes the callback that reads a file again, from a function that gives the changed options."""

_FLAG_IN_BRACKETS = re.compile(r" \(--[a-z].*?\)(?=[.;,]|$)")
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


def worded_for_page(note: str) -> str:
    """A note gives the command line's option in brackets, which a page has no use for."""
    return _FLAG_IN_BRACKETS.sub("", note)


def with_pairs(new: dict[str, str]) -> Callable[[Pairs], Pairs]:
    return lambda pairs: (*(pair for pair in pairs if pair[0] not in new), *new.items())


def ask_meanings(question: Question, key: str, answering: Answering) -> None:
    """Every unknown label in one form. Those left open are asked about again."""
    asked = {each.subject: each.choices for each in (question, *question.more)}
    keys = {text: f"meaning-{text}-{key}" for text in asked}

    def meanings() -> dict[str, Any]:
        chosen = {text: means for text in asked if (means := session.entered(keys[text]))}
        return {"values": with_pairs(chosen)}

    with st.form(f"meanings-{key}", border=False):
        for at, (text, choices) in enumerate(asked.items()):
            if at % _PER_ROW == 0:
                columns = st.columns(_PER_ROW)
            label = show.literal(f"What does “{text}” mean?")
            columns[at % _PER_ROW].selectbox(
                label, choices, None, key=keys[text], placeholder="Choose"
            )
        with st.container(horizontal=True):
            st.form_submit_button(
                "Use these meanings", type="primary", on_click=answering(meanings)
            )
            if field := question.or_without:
                without = answering(lambda: {"columns": with_pairs({field: ""})})
                st.form_submit_button("Label the replies instead", on_click=without)


def own_refusal_button(found: Reading, answering: Answering) -> None:
    """Answers the note that a verdict such as "blocked" was taken for a provider's block."""
    labels = found.file.report.labels.get("verdict", {}) if found.file else {}
    if own := {text: "refused" for text, means in labels.items() if means == "blocked"}:
        st.button(
            "It is the policy's own refusal",
            key=f"own-refusal-{found.upload.id}",
            on_click=answering(lambda: {"values": with_pairs(own)}),
        )


def needs_encoding_control(found: Reading) -> bool:
    """Whether the file's encoding was guessed, stated or not found."""
    question, source = found.problem and found.problem.question, found.upload.source
    if found.upload.options.encoding or (question and question.kind == "encoding"):
        return True
    return not source.data.startswith((b"PK\x03\x04", b"PAR1")) and bool(source.encoding_note)


def encoding_control(options: ReadOptions, key: str, answering: Answering) -> None:
    choices = list(dict.fromkeys([*_ENCODINGS, *filter(None, [options.encoding])]))
    # The key follows the answer, so that an undo shows here too.
    key = f"encoding-{options.encoding}-{key}"
    st.selectbox(
        "Encoding",
        choices,
        choices.index(options.encoding) if options.encoding else None,
        format_func=lambda name: f"{_ENCODINGS[name]} ({name})" if name in _ENCODINGS else name,
        key=key,
        on_change=answering(lambda: {"encoding": session.entered(key)}),
        placeholder="Choose one, if letters look wrong",
        width=320,
    )


def column_choice(question: Question, choice: str) -> str:
    """The last choice may stand for all the others."""
    others = question.choices[:-1]
    is_every = len(others) > 1 and choice == SEPARATOR.join(others)
    return f"A policy for each of {listed(others)}" if is_every else choice
