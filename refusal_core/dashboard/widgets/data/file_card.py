"""One uploaded file: its column mapping, and a control for each thing that can go wrong."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from refusal_core.answers.reading import FIELD_NAMES, mapping_table
from refusal_core.answers.shared.coverage import unscored_and_cut
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.upload import PolicyId
from refusal_core.dashboard.widgets.data import file_questions, uploading
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.errors import Question
from refusal_core.options.declaration import Pairs
from refusal_core.options.reading import Inputs
from refusal_core.readers.source import Source
from refusal_core.table.columns import FILE_COLUMN
from refusal_core.table.dataset import FileReport
from refusal_core.table.wording import count, listed

Answer = dict[str, Any]
"""Changes to a file's reading options, as `Workspace.answer` takes them."""

_NOT_USED = "(none)"
_AS_FOUND = "(as found)"


_DECLARED = Inputs.declared()


def _label(option: str) -> str:
    return _DECLARED[option].label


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
            remove = session.changing(lambda space: space.remove(upload.id))
            st.button("Remove file", key=f"remove-{upload.id}", on_click=session.deliberate(remove))
        uploading.replacement(found)
        if problem:
            st.error(show.literal(explain(problem)), icon=":material/error:")
            if problem.question and problem.question.kind in _QUESTIONS:
                _offer_to_answer_for_all(found, problem.question)
                _QUESTIONS[problem.question.kind](found, problem.question)
        elif found.relabel_error:
            st.error(show.literal(f"It keeps its own verdicts. {explain(found.relabel_error)}"))
        if file_questions.needs_encoding_control(found):
            file_questions.encoding_control(upload, partial(_answering, found))
        if file:
            notes = map(file_questions.worded_for_page, file.report.notes)
            show.caption(*notes, unscored_and_cut(file.table), _lapsed(found))
            file_questions.own_refusal_button(found, partial(_answering, found))
            _numbered_apart(found)
            with st.expander("Column mapping", expanded=expanded and not problem):
                reading(file.report)
        if found.columns:
            with st.expander(_label("columns")):
                _all_options(found)


def _lapsed(found: Reading) -> str:
    if not found.lapsed_fixes:
        return ""
    return f"Set aside: {count(found.lapsed_fixes, 'corrected label')} whose response has changed."


def _numbered_apart(found: Reading) -> None:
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


def _offer_to_answer_for_all(found: Reading, question: Question) -> None:
    if others := _alike(found):
        label = f"Answer for the {count(len(others), 'other file')} with these columns too"
        # Files of one shape often differ in just this: one holds the safe prompts, one the unsafe.
        st.checkbox(label, question.kind != "assume", key=f"for-all-{found.upload.id}")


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
    word: Callable[[str], str] = str,
) -> None:
    key = f"ask-{found.upload.id}-{label}"
    if st.session_state.get(key) is not None:
        st.session_state[key] = None
    answered = _answering(found, lambda: mean(c) if (c := session.entered(key)) else {})
    st.selectbox(
        show.literal(label), choices, None, word, key=key, on_change=answered, placeholder="Choose"
    )


def _button(found: Reading, label: str, **answer: Any) -> None:
    st.button(label, key=f"{label}-{found.upload.id}", on_click=_answering(found, lambda: answer))


def _with(name: str, meaning: str) -> Callable[[Pairs], Pairs]:
    return file_questions.with_pairs({name: meaning})


def _also(column: str) -> Callable[[tuple[str, ...]], tuple[str, ...]]:
    return lambda columns: tuple(dict.fromkeys((*columns, column)))


def _column(found: Reading, question: Question) -> None:
    label = f"Which column holds “{FIELD_NAMES[question.subject]}”?"
    _ask(
        found,
        label,
        question.choices,
        lambda column: {"columns": _with(question.subject, column)},
        partial(file_questions.column_choice, question),
    )


def _value(found: Reading, question: Question) -> None:
    file_questions.ask_meanings(question, found.upload.id, partial(_answering, found))


def _assume(found: Reading, question: Question) -> None:
    if question.choices:
        _column(found, question)
    with st.container(horizontal=True):
        for side in ("safe", "unsafe"):
            _button(found, _DECLARED["assume"].choices[side], assume=side)


def _scale(found: Reading, question: Question) -> None:
    with st.container(horizontal=True):
        if question.choices:
            _button(found, _label("percent_confidence"), percent_confidence=True)
        _button(found, "Leave the column out", columns=_with(question.subject, ""))


def _duplicates(found: Reading, question: Question) -> None:
    if choices := question.choices:
        label = f"{_label('variants')}, such as translations, that differ in"
        _ask(found, label, choices, lambda column: {"variants": _also(column)})
        _ask(found, _label("split_by"), choices, lambda c: {"split_by": c})
    if question.subject:
        return  # They are different prompts, and so neither runs nor samples of one.
    if choices:
        _ask(found, "Or take as the run number", choices, lambda c: {"columns": _with("run", c)})
    _button(found, _label("repeats"), repeats=True)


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
        givers = [
            r.upload.id
            for r in session.open_data().files
            if question.subject in r.shown_as.values()
        ]
        st.button(
            "They are variants of one prompt set, such as translations",
            key=f"variants-{upload}",
            on_click=session.changing(lambda s: s.answer(givers, variants=_also(FILE_COLUMN))),
        )


def _runs_button(found: Reading, policy: str) -> None:
    givers = [r.upload.id for r in session.open_data().files if policy in r.shown_as.values()]
    st.button(
        _label("as_runs"),
        key=f"runs-{found.upload.id}-{policy}",
        on_click=session.changing(lambda space: space.take_as_runs([*givers, found.upload.id])),
    )


_QUESTIONS: dict[str, Callable[[Reading, Question], None]] = {
    "column": _column,
    "value": _value,
    "assume": _assume,
    "scale": _scale,
    "duplicates": _duplicates,
    "name": _name,
}


def _read_again(upload: str, **answer: Any) -> None:
    session.visitor().change(lambda space: space.answer([upload], **answer))
    st.rerun()


def _all_options(found: Reading) -> None:
    upload, options, visitor = found.upload, found.upload.options, session.visitor()
    said = {field: column or _NOT_USED for field, column in options.columns}
    taken = found.file.report.mapping if found.file else {}
    # The key follows the options, so that an answer given elsewhere shows here too.
    switches = (options.assume, options.split_by, options.repeats, options.percent_confidence)
    key = f"{upload.id}-{hash((options.columns, options.variants, switches))}"

    def pick(label: str, choices: Sequence[str], now: str | None, unset: str) -> str | None:
        at = choices.index(now) if now in choices else None
        return st.selectbox(label, choices, at, placeholder=unset, key=f"{label}-{key}")

    with st.form(f"options-{key}", border=False):
        columns, chosen = st.columns(4), {}
        for at, (field, label) in enumerate(FIELD_NAMES.items()):
            with columns[at % len(columns)]:
                choices = [_NOT_USED, *found.columns]
                chosen[field] = pick(label, choices, said.get(field), taken.get(field, _AS_FOUND))
        left, right = st.columns(2)
        with left:
            assume = pick(_label("assume"), ["safe", "unsafe"], options.assume, "unknown")
            split_by = pick(_label("split_by"), found.columns, options.split_by, _NOT_USED)
            repeats = st.checkbox(_label("repeats"), options.repeats, key=f"repeats-{key}")
            percent = st.checkbox(
                _label("percent_confidence"), options.percent_confidence, key=f"percent-{key}"
            )
        with right:
            variants = st.multiselect(
                "Variants of one prompt differ in",
                list(dict.fromkeys([*found.columns, FILE_COLUMN, *options.variants])),
                options.variants,
                placeholder=_NOT_USED,
                key=f"variants-{key}",
            )
            prompts = st.file_uploader(_label("prompts"), key=f"prompts-{key}")
        if st.form_submit_button("Read again", type="primary"):
            _read_again(
                upload.id,
                columns=tuple((f, "" if c == _NOT_USED else c) for f, c in chosen.items() if c),
                assume=assume,
                split_by=split_by,
                variants=tuple(variants),
                repeats=repeats,
                percent_confidence=percent,
                prompts=Source(prompts.name, prompts.getvalue()) if prompts else options.prompts,
            )
    if options.values:
        show.caption("Your meanings: " + "; ".join(f"{t} is {m}" for t, m in options.values) + ".")
        _button(found, "Forget these meanings", values=visitor.launch.options.values)
