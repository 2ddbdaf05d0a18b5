"""One uploaded file: what was taken for what, and a control for each thing that can go wrong."""

from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

import streamlit as st

from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.upload import Upload
from refusal_core.dashboard.widgets import show
from refusal_core.dashboard.widgets.page import workspace
from refusal_core.errors import Question
from refusal_core.outputs import sentences, tables
from refusal_core.readers.source import Source
from refusal_core.table.dataset import FileReport
from refusal_core.table.wording import count, listed

_NOT_USED = "(none)"
_AS_FOUND = "(as found)"


def reading(report: FileReport) -> None:
    show.table(tables.mapping(report), f"Mapping of {report.name}")
    unused = [column for column in report.columns if column not in report.mapping.values()]
    show.caption(f"Kept, but not used: {listed(unused, 12)}." if unused else "")


def file_card(upload: Upload, *, expanded: bool) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            about = "not loaded"
            if upload.file and not upload.problem:
                report = upload.file.report
                about = f"{report.format}, {count(report.rows, 'row')}; verdicts: {report.verdicts}"
            elif upload.joined_to:
                about = f"{upload.companion}, joined to {listed(upload.joined_to)}"
            with st.container():
                show.text(about, PurePath(upload.source.name).name)
            st.button(
                "Remove file",
                key=f"remove-{upload.id}",
                on_click=workspace().remove,
                args=(upload,),
            )
        if problem := upload.problem:
            st.error(show.literal(explain(problem)), icon=":material/error:")
            if problem.question:
                _QUESTIONS[problem.question.kind](upload, problem.question)
        if upload.relabel_error and not problem:
            st.error(show.literal(f"Its verdicts are unchanged. {explain(upload.relabel_error)}"))
        if upload.file:
            show.caption(*upload.file.report.notes, sentences.incomplete(upload.file.table))
            with st.expander("What was taken for what", expanded=expanded and not problem):
                reading(upload.file.report)
        if upload.columns:
            with st.expander("Change how it is read"):
                _all_options(upload)


def _ask(upload: Upload, label: str, choices: Sequence[str], apply: Callable[[str], None]) -> None:
    key = f"ask-{upload.id}-{label}"

    def answered() -> None:
        answer, st.session_state[key] = st.session_state[key], None
        if answer is not None:
            apply(answer)

    st.selectbox(
        show.literal(label), choices, None, key=key, on_change=answered, placeholder="Choose"
    )


def _button(upload: Upload, label: str, **changes: Any) -> None:
    key = f"{label}-{upload.id}"
    st.button(label, key=key, on_click=workspace().reread, args=(upload,), kwargs=changes)


def _with_column(upload: Upload, field: str, column: str) -> tuple[tuple[str, str], ...]:
    others = (pair for pair in upload.options.columns if pair[0] != field)
    return (*others, (field, column))


def _column(upload: Upload, question: Question) -> None:
    def apply(column: str) -> None:
        workspace().reread(upload, columns=_with_column(upload, question.subject, column))

    label = f"Which column holds “{tables.FIELD_NAMES[question.subject]}”?"
    _ask(upload, label, question.choices, apply)


def _value(upload: Upload, question: Question) -> None:
    def apply(meaning: str) -> None:
        workspace().reread(upload, values=(*upload.options.values, (question.subject, meaning)))

    _ask(upload, f"What does “{question.subject}” mean?", question.choices, apply)


def _assume(upload: Upload, question: Question) -> None:
    if question.choices:
        _column(upload, question)
    with st.container(horizontal=True):
        for side in ("safe", "unsafe"):
            _button(upload, f"Take them as {side}", assume=side)


def _scale(upload: Upload, question: Question) -> None:
    with st.container(horizontal=True):
        if question.choices:
            _button(upload, "It is in percent", percent_confidence=True)
        _button(upload, "Leave the column out", columns=_with_column(upload, question.subject, ""))


def _duplicates(upload: Upload, question: Question) -> None:
    def as_runs(column: str) -> None:
        workspace().reread(upload, columns=_with_column(upload, "run", column))

    if question.choices:
        label = "Make a policy of each value of"
        _ask(upload, label, question.choices, lambda c: workspace().reread(upload, split_by=c))
        _ask(upload, "Or take as the run number", question.choices, as_runs)
    _button(upload, "They are samples of one prompt", repeats=True)


def _name(upload: Upload, question: Question) -> None:
    key = f"name-{upload.id}-{question.subject}"

    def rename() -> None:
        if name := st.session_state[key].strip():
            workspace().rename(question.subject, name, only=upload)

    st.text_input("Another name for this file's policy", key=key, on_change=rename)
    if question.choices:
        label = "They are runs of one build"
        st.button(
            label,
            key=f"runs-{upload.id}",
            on_click=workspace().take_as_runs,
            args=(question.subject,),
        )


_QUESTIONS: dict[str, Callable[[Upload, Question], None]] = {
    "column": _column,
    "value": _value,
    "assume": _assume,
    "scale": _scale,
    "duplicates": _duplicates,
    "name": _name,
}


def _all_options(upload: Upload) -> None:
    options, launch = upload.options, workspace().launch
    said = {field: column or _NOT_USED for field, column in options.columns}
    found = upload.file.report.mapping if upload.file else {}
    # The key follows the options, so that an answer given elsewhere shows here too.
    switches = (options.assume, options.split_by, options.repeats, options.percent_confidence)
    key = f"{upload.id}-{hash((options.columns, switches))}"

    def pick(label: str, choices: Sequence[str], now: str | None, unset: str) -> str | None:
        at = choices.index(now) if now in choices else None
        return st.selectbox(label, choices, at, placeholder=unset, key=f"{label}-{key}")

    with st.form(f"options-{key}", border=False):
        columns, chosen = st.columns(4), {}
        for at, (field, label) in enumerate(tables.FIELD_NAMES.items()):
            with columns[at % len(columns)]:
                choices = [_NOT_USED, *upload.columns]
                chosen[field] = pick(label, choices, said.get(field), found.get(field, _AS_FOUND))
        left, right = st.columns(2)
        with left:
            assume = pick(
                "Where no column says, prompts are", ["safe", "unsafe"], options.assume, "unknown"
            )
            split_by = pick(
                "Make a policy of each value of", upload.columns, options.split_by, _NOT_USED
            )
            repeats = st.checkbox(
                "Repeated rows are samples", options.repeats, key=f"repeats-{key}"
            )
            percent = st.checkbox(
                "Confidence is in percent", options.percent_confidence, key=f"percent-{key}"
            )
        with right:
            prompts = st.file_uploader("Join a file of prompts by id", key=f"prompts-{key}")
        if st.form_submit_button("Read again", type="primary"):
            workspace().reread(
                upload,
                columns=tuple((f, "" if c == _NOT_USED else c) for f, c in chosen.items() if c),
                assume=assume,
                split_by=split_by,
                repeats=repeats,
                percent_confidence=percent,
                prompts=Source(prompts.name, prompts.getvalue()) if prompts else options.prompts,
            )
            st.rerun()
    if options.values:
        show.caption("Your meanings: " + "; ".join(f"{t} is {m}" for t, m in options.values) + ".")
        _button(upload, "Forget these meanings", values=launch.options.values)
