"""Ask what a file leaves open, and read it again with the answer."""

import heapq
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from refusal_core.answers.reading import FIELD_NAMES
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import PolicyId, Workspace
from refusal_core.errors import Question
from refusal_core.options.declaration import Pairs
from refusal_core.options.reading import Inputs
from refusal_core.readers.columns.wide_tables import SEPARATOR
from refusal_core.readers.source import Source
from refusal_core.table.columns import FILE_COLUMN
from refusal_core.table.wording import count, listed

Answer = dict[str, Any]
"""Changes to a file's reading options, as `Workspace.answer` takes them."""
_DECLARED = Inputs.declared()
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
    """A note opens with a flag or gives one in brackets, which a page has no use for."""
    return re.sub("^--", "The ", _FLAG_IN_BRACKETS.sub("", note))


def with_pairs(new: dict[str, str]) -> Callable[[Pairs], Pairs]:
    return lambda pairs: (*(pair for pair in pairs if pair[0] not in new), *new.items())


def _meanings(found: Reading, question: Question) -> None:
    """Every unknown label in one form. Those left open are asked about again."""
    key = found.upload.id
    asked = {each.subject: each.choices for each in (question, *question.more)}
    keys = {text: f"meaning-{text}-{key}" for text in asked}

    def meanings() -> dict[str, Any]:
        chosen = {text: means for text in asked if (means := session.entered(keys[text]))}
        return {"values": with_pairs(chosen)}

    with st.form(f"meanings-{key}", border=False):
        for (text, choices), cell in zip(
            asked.items(), show.cells(_PER_ROW, "small"), strict=False
        ):
            label = show.literal(f"What does “{text}” mean?")
            cell.selectbox(label, choices, None, key=keys[text], placeholder="Choose")
        with st.container(horizontal=True):
            use = _answering(found, meanings)
            st.form_submit_button("Use these meanings", type="primary", on_click=use)
            if field := question.or_without:
                without = _answering(found, lambda: {"columns": with_pairs({field: ""})})
                st.form_submit_button("Label the replies instead", on_click=without)


def own_refusal_button(found: Reading) -> None:
    """Answers the note that a verdict such as "blocked" was taken for a provider's block."""
    labels = found.file.report.labels.get("verdict", {}) if found.file else {}
    if own := {text: "refused" for text, means in labels.items() if means == "blocked"}:
        answer_button(found, "It is the policy's own refusal", values=with_pairs(own))


def encoding_control(found: Reading) -> None:
    """Where the user has named an encoding, or must."""
    upload, options = found.upload, found.upload.options
    question = found.problem and found.problem.question
    if not (options.encoding or (question and question.kind == "encoding")):
        return
    choices = list(dict.fromkeys([*_ENCODINGS, *filter(None, [options.encoding])]))
    # The key follows the answer, so that an undo shows here too.
    key = f"encoding-{options.encoding}-{upload.id}"
    st.selectbox(
        "Encoding",
        choices,
        choices.index(options.encoding) if options.encoding else None,
        format_func=lambda name: f"{_ENCODINGS[name]} ({name})" if name in _ENCODINGS else name,
        key=key,
        on_change=_answering(found, lambda: {"encoding": session.entered(key)}),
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


def numbered_apart(found: Reading) -> None:
    for own, name in found.shown_as.items():
        if name and name != own and own not in found.upload.names:
            show.caption(f"There is a policy {own} already, so this one is shown as {name}.")
            if found.upload.kept_beside and own not in session.open_data().saved_policies:
                _runs_button(found, own)


def _alike(found: Reading) -> list[str]:
    """The other files with these columns that wait for the same answer."""

    def asked(each: Reading) -> tuple[object, ...] | None:
        question = each.problem and each.problem.question
        if not question or question.kind == "name":
            return None
        return each.columns, question.kind, question.subject

    others = (each for each in session.open_data().files if each.upload.id != found.upload.id)
    return [each.upload.id for each in others if asked(found) and asked(each) == asked(found)]


def ask(found: Reading, question: Question) -> None:
    if question.kind not in _QUESTIONS:
        return
    if others := _alike(found):
        label = f"Answer for the {count(len(others), 'other file')} with these columns too"
        # Files of one shape often differ in just this: one holds the safe prompts, one the unsafe.
        st.checkbox(label, question.kind != "assume", key=f"for-all-{found.upload.id}")
    _QUESTIONS[question.kind](found, question)


def _answering(found: Reading, answer: Callable[[], Answer]) -> Callable[[], None]:
    own, others = found.upload.id, _alike(found)
    return session.changing(
        lambda space: space.answer(
            [own, *(others if session.entered(f"for-all-{own}") else [])], **answer()
        )
    )


def _ask(
    found: Reading,
    label: str,
    choices: Sequence[str],
    mean: Callable[[str], Answer],
    names: Mapping[str, str] | None = None,
) -> None:
    key = f"ask-{found.upload.id}-{label}"
    if st.session_state.get(key) is not None:
        st.session_state[key] = None
    answered = _answering(found, lambda: mean(c) if (c := session.entered(key)) else {})
    st.selectbox(
        show.literal(label),
        choices,
        None,
        lambda c: (names or {}).get(c, c),
        key=key,
        on_change=answered,
        placeholder="Choose",
    )


def answer_button(found: Reading, label: str, **answer: Any) -> None:
    st.button(label, key=f"{label}-{found.upload.id}", on_click=_answering(found, lambda: answer))


def _also(column: str) -> Callable[[tuple[str, ...]], tuple[str, ...]]:
    return lambda columns: tuple(dict.fromkeys((*columns, column)))


def _column(found: Reading, question: Question) -> None:
    label = f"Which column holds “{FIELD_NAMES[question.subject]}”?"
    # The last choice may stand for all the others.
    others = question.choices[:-1]
    every = {SEPARATOR.join(others): f"A policy for each of {listed(others)}"} if others[1:] else {}
    _ask(
        found,
        label,
        question.choices,
        lambda c: {"columns": with_pairs({question.subject: c})},
        every,
    )


def _assume(found: Reading, question: Question) -> None:
    if question.choices:
        _column(found, question)
    with st.container(horizontal=True):
        for side in ("safe", "unsafe"):
            answer_button(found, _DECLARED["assume"].choices[side], assume=side)


def _turns(found: Reading, question: Question) -> None:
    with st.container(horizontal=True):
        for whose, label in _DECLARED["turns"].choices.items():
            answer_button(found, label, turns=whose)


def _scale(found: Reading, question: Question) -> None:
    with st.container(horizontal=True):
        if question.subject == "p_unsafe":
            for scale in question.choices:
                answer_button(found, _DECLARED["score_scale"].choices[scale], score_scale=scale)
        elif question.choices:
            answer_button(found, _DECLARED["percent_confidence"].label, percent_confidence=True)
        answer_button(found, "Leave the column out", columns=with_pairs({question.subject: ""}))


def _total(found: Reading, _: Question) -> None:
    answer_button(found, _DECLARED["skip_totals"].label, skip_totals=True)


def _duplicates(found: Reading, question: Question) -> None:
    if choices := question.choices:
        label = f"{_DECLARED['variants'].label}, such as translations, that differ in"
        _ask(found, label, choices, lambda column: {"variants": _also(column)})
        _ask(found, _DECLARED["split_by"].label, choices, lambda c: {"split_by": c})
    if question.subject:
        return  # They are different prompts, and so neither runs nor samples of one.
    if choices:
        _ask(
            found,
            "Or take as the run number",
            choices,
            lambda c: {"columns": with_pairs({"run": c})},
        )
    answer_button(found, _DECLARED["repeats"].label, repeats=True)


def _name(found: Reading, question: Question) -> None:
    upload = found.upload.id
    key = f"name-{question.subject}-{upload}"
    ids = [PolicyId(upload, own) for own, n in found.shown_as.items() if n == question.subject]
    rename = session.changing(
        lambda space: space.rename(ids, name) if (name := session.entered(key).strip()) else space
    )
    st.text_input("Another name for this file's policy", key=key, on_change=rename)
    if question.choices:
        _runs_button(found, question.subject)
        givers = _givers(question.subject)
        st.button(
            "They are variants of one prompt set, such as translations",
            key=f"variants-{upload}",
            on_click=session.changing(lambda s: s.answer(givers, variants=_also(FILE_COLUMN))),
        )


def _givers(policy: str) -> list[str]:
    return [r.upload.id for r in session.open_data().files if policy in r.shown_as.values()]


def _runs_button(found: Reading, policy: str) -> None:
    take = session.changing(Workspace.take_as_runs, [*_givers(policy), found.upload.id])
    st.button(_DECLARED["as_runs"].label, f"runs-{found.upload.id}-{policy}", on_click=take)


_QUESTIONS: dict[str, Callable[[Reading, Question], None]] = {
    "column": _column,
    "value": _meanings,
    "assume": _assume,
    "scale": _scale,
    "duplicates": _duplicates,
    "name": _name,
    "turns": _turns,
    "total": _total,
}
