"""Ask what a file's unknown labels mean, and which encoding it is in."""

import heapq
import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.upload import Upload
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.errors import Question
from refusal_core.options.declaration import Pairs
from refusal_core.readers.columns.wide_tables import SEPARATOR
from refusal_core.readers.source import Source
from refusal_core.table.wording import listed

Answering = Callable[[Callable[[], dict[str, Any]]], Callable[[], None]]
"""Makes the callback that reads a file again, from a function that gives the changed options."""

_FLAG_IN_BRACKETS = re.compile(r" \(--[a-z].*?\)(?=[.;,]|$)")
_PER_ROW = 3
_PREVIEW_LINES, _PREVIEW_WIDTH = 5, 90
_BEYOND_ASCII = re.compile(r"[^\x01-\x7f]")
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
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16, big-endian",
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
    """Whether the user has named an encoding, or must."""
    question = found.problem and found.problem.question
    return bool(found.upload.options.encoding or (question and question.kind == "encoding"))


def encoding_control(upload: Upload, answering: Answering) -> None:
    options = upload.options
    choices = list(dict.fromkeys([*_ENCODINGS, *filter(None, [options.encoding])]))
    # The key follows the answer, so that an undo shows here too.
    key = f"encoding-{options.encoding}-{upload.id}"
    st.selectbox(
        "Encoding",
        choices,
        choices.index(options.encoding) if options.encoding else None,
        format_func=lambda name: f"{_ENCODINGS[name]} ({name})" if name in _ENCODINGS else name,
        key=key,
        on_change=answering(lambda: {"encoding": session.entered(key)}),
        placeholder="Choose one",
        width=320,
    )
    source = upload.source.read_as(options.encoding)
    if lines := _preview(source):
        show.caption(f"The text as {source.encoding}. Check that its letters look right.")
        st.code("\n".join(lines), language=None, wrap_lines=True)


def _preview(source: Source) -> list[str]:
    """The lines that the encoding decides, led by those that it cannot read."""
    if source.is_binary:
        return []
    lines = re.split(r"\r\n?|\n", source.data.decode(source.encoding, errors="replace"))
    shown = heapq.nsmallest(
        _PREVIEW_LINES,
        ((number, line) for number, line in enumerate(lines, 1) if line),
        key=lambda each: ("\ufffd" not in each[1], each[1].isascii()),
    )
    return [f"Line {number}: {_excerpt(line)}" for number, line in shown]


def _excerpt(line: str) -> str:
    """The part of a long line around its first doubtful letter."""
    first = re.search("\ufffd", line) or _BEYOND_ASCII.search(line)
    start = max(first.start() - _PREVIEW_WIDTH // 2, 0) if first else 0
    return line[start : start + _PREVIEW_WIDTH].replace("\0", "␀")


def column_choice(question: Question, choice: str) -> str:
    """The last choice may stand for all the others."""
    others = question.choices[:-1]
    is_every = len(others) > 1 and choice == SEPARATOR.join(others)
    return f"A policy for each of {listed(others)}" if is_every else choice
