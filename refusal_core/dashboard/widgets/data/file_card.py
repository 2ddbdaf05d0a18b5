"""One uploaded file: its column mapping, and a control for each thing that can go wrong."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from refusal_core.answers.reading import FIELD_NAMES, mapping_table
from refusal_core.answers.shared.coverage import unscored_and_cut
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.widgets.data import file_questions, uploading
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.options.reading import FileOptions, Inputs
from refusal_core.readers.source import Source
from refusal_core.table.columns import FILE_COLUMN
from refusal_core.table.dataset import FileReport
from refusal_core.table.wording import count, listed

_NOT_USED = "(none)"
_AS_FOUND = "(as found)"
_LABELS = {name: declared.label for name, declared in Inputs.declared().items()}


def reading(report: FileReport) -> None:
    show.table(mapping_table(report), f"Mapping of {report.name}")
    unused = [column for column in report.columns if column not in report.mapping.values()]
    show.caption(f"Kept, but not used: {listed(unused, 12)}." if unused else "")


def file_card(found: Reading, *, expanded: bool) -> None:
    upload, file, problem = found.upload, found.file, found.problem
    with st.container(border=True, key=f"card-{upload.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            about = "not loaded"
            if file and not problem:
                report = file.report
                about = f"{report.format}, {count(report.rows, 'row')}; verdicts: {report.verdicts}"
            elif found.joined_to:
                about = f"{found.companion}, joined to {listed(found.joined_to)}"
            with st.container():
                show.text(about, upload.name)
            remove = session.changing(Workspace.remove, upload.id)
            st.button("Remove file", key=f"remove-{upload.id}", on_click=session.deliberate(remove))
        uploading.replacement(found)
        if problem:
            show.problem(problem)
            if problem.question:
                file_questions.ask(found, problem.question)
        elif found.relabel_error:
            show.problem(found.relabel_error, "It keeps its own verdicts.")
        file_questions.encoding_control(found)
        if file:
            notes = map(file_questions.worded_for_page, file.report.notes)
            show.caption(*notes, unscored_and_cut(file.table))
            file_questions.own_refusal_button(found)
            file_questions.numbered_apart(found)
            with st.expander("Column mapping", expanded=expanded and not problem):
                reading(file.report)
        if found.columns:
            with st.expander(_LABELS["columns"]):
                _all_options(found)


def _all_options(found: Reading) -> None:
    upload, options, visitor = found.upload, found.upload.options, session.visitor()
    said = {field: column or _NOT_USED for field, column in options.columns}
    taken = found.file.report.mapping if found.file else {}

    def pick(label: str, choices: Sequence[str], now: str | None, unset: str) -> str | None:
        at = choices.index(now) if now in choices else None
        return st.selectbox(label, choices, at, placeholder=unset)

    # The key follows the options, so that an answer given elsewhere shows here too.
    with st.form(f"options-{upload.id}-{hash(options.part(FileOptions))}", border=False):
        columns, choices = {}, [_NOT_USED, *found.columns]
        for (field, label), cell in zip(FIELD_NAMES.items(), show.cells(4, "small"), strict=False):
            with cell:
                if column := pick(label, choices, said.get(field), taken.get(field, _AS_FOUND)):
                    columns[field] = "" if column == _NOT_USED else column
        new: dict[str, Any] = {"columns": columns}
        left, right = st.columns(2)
        with left:
            new["assume"] = pick(_LABELS["assume"], ["safe", "unsafe"], options.assume, "unknown")
            new["split_by"] = pick(_LABELS["split_by"], found.columns, options.split_by, _NOT_USED)
            for switch in ("repeats", "skip_totals", "percent_confidence"):
                new[switch] = st.checkbox(_LABELS[switch], getattr(options, switch))
        varying = list(dict.fromkeys([*found.columns, FILE_COLUMN, *options.variants]))
        new["variants"] = right.multiselect(
            "Variants of one prompt differ in", varying, options.variants, placeholder=_NOT_USED
        )
        if prompts := right.file_uploader(_LABELS["prompts"]):
            new["prompts"] = Source(prompts.name, prompts.getvalue())
        if st.form_submit_button("Read again", type="primary"):
            visitor.change(lambda space: space.answer([upload.id], **new))
            st.rerun()
    if options.values:
        show.caption("Your meanings: " + "; ".join(f"{t} is {m}" for t, m in options.values) + ".")
        given = visitor.launch.options.values
        file_questions.answer_button(found, "Forget these meanings", values=given)
