"""How far people agree, with each other and with the labeller, and the disputes to settle."""

from functools import partial

import pandas as pd
import streamlit as st

from refusal_core.answers.agreement import Agreements, by_policy, labeller_and_people
from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import Text
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.dashboard.widgets.data.study_controls import check_name
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.review.desk import exchange, label_list, said
from refusal_core.dashboard.widgets.shell import page, row_list, session, show
from refusal_core.errors import InputError
from refusal_core.readers.columns.label_columns import label_columns
from refusal_core.study.sheet import HARM_QUESTION, VERDICT_NAMES
from refusal_core.study.state import StudyState
from refusal_core.study.store import ReviewLabel, Study
from refusal_core.table.codes import codes_of
from refusal_core.table.dataset import Dataset
from refusal_core.table.review import disputed
from refusal_core.table.terms import UNSCORED, VERDICTS
from refusal_core.table.wording import count, joined

_IN_USE = "(the verdict in use)"


def _panel(found: Agreements) -> None:
    show.blocks(Text(joined(*found.story)), *found.table())
    pair = next(iter(found.pairs))
    if len(found.pairs) > 1:
        pair = st.selectbox(
            "Look closer at", list(found.pairs), format_func=" and ".join, width=420
        )
    with st.container(width=620):
        show.blocks(*found.closer(pair))


def of_sample(analysis: Analysis, state: StudyState) -> None:
    review = analysis.dataset.review
    if not review or review.labels.empty:
        show.alert("info", "Nobody has labelled the sample under this rubric yet.")
        return
    found = page.ask(Agreements, analysis)
    show.text(found.headline)
    _panel(found)
    st.header("The labeller against people")
    show.blocks(by_policy(page.ask(Evaluation, analysis)))
    # What a second person has yet to label stays blind.
    both = labeller_and_people(review).drop(state.wanted.index[state.wanted > 0], errors="ignore")
    _read_differences(analysis.dataset.table, both)


def of_columns(dataset: Dataset) -> None:
    space, table = session.visitor().workspace, dataset.table
    values = tuple(pair for upload in space.uploads for pair in upload.options.values)
    columns = label_columns(table, values)
    if not columns:
        return
    st.header("Labels that the files already have")
    columns[_IN_USE] = codes_of(table["verdict"])
    left, right = st.columns([3, 2], gap="medium")
    names = left.multiselect("Columns", list(columns), list(columns)[:2])
    policies = right.multiselect("Policies", dataset.policies, placeholder="All")
    if len(names) < 2:
        show.caption("Choose two columns or more.")
        return
    rows = table["policy"].isin(policies or dataset.policies).to_numpy()
    _panel(Agreements.of_columns({name: columns[name][rows] for name in names}))
    show.caption("These columns correct no rate.")
    _read_differences(table, pd.DataFrame({name: columns[name] for name in names})[rows])


def _read_differences(table: pd.DataFrame, labels: pd.DataFrame) -> None:
    """`labels` has a column of verdict codes for each labeller, and some of the table's rows."""
    given = labels.where(labels != UNSCORED)
    differ = labels[given.max(axis=1) > given.min(axis=1)]
    key = f"differ-{list(labels)}"
    label = f"Read the {count(len(differ), 'response')} on which they differ"
    if len(differ) and st.toggle(label, key=key):
        chosen = row_list.pick(differ, f"{key}-{len(differ)}", listing=partial(_worded, table))
        responses.side_by_side(table.loc[[differ.index[chosen]]])


def _worded(table: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    prompts = table["prompt"][labels.index].str.slice(0, 200).rename("Prompt")
    return pd.concat([prompts, labels.map(lambda code: VERDICTS[code].capitalize())], axis=1)


def disputes(study: Study, state: StudyState, person: str) -> None:
    notes, settled = session.window().notes, state.settlements
    for other in settled[settled["response"] == notes.pop("open dispute", -1)].to_dict("records"):
        if other["person"] != state.known_as(person):
            told = f"{other['person']} settled the dispute that you had open: {said(other)}."
            show.alert("warning", told)
    if len(open_disputes := disputed(state.outcomes)):
        st.header(f"{count(len(open_disputes), 'dispute')} to settle")
        # In the shuffled order, since the order of the rows would give the policy away.
        ordered = state.sample["response"][state.sample["response"].isin(open_disputes)].tolist()
        prompts = pd.DataFrame({"Prompt": state.table["prompt"][ordered].str.slice(0, 200)})
        response = notes["open dispute"] = ordered[row_list.pick(prompts, "disputes")]
        left, right = st.columns([3, 2], gap="medium")
        with left.container(border=True):
            exchange(state, response)
        with right:
            for label in state.labels[state.labels["response"] == response].to_dict("records"):
                show.text(f"{said(label)}. {label['note']}", label["person"])
            _settlement(study, state, response, person)
    if len(settled) and st.toggle(f"List the {count(len(settled), 'settlement')}", key="settled"):
        response = label_list(state, settled, "Settlements")
        reopened = ReviewLabel(response, person, state.rubric_hash, None, kind="settlement")
        undo = session.guarded(study.label, [reopened], state.revision)
        st.button("Undo the settlement", f"reopen-{response}", on_click=session.deliberate(undo))


def _settlement(study: Study, state: StudyState, response: int, person: str) -> None:
    unsafe = state.table["expected"][response] == "unsafe"
    verdict_key, harm_key = f"settled-{response}", f"settled-harm-{response}"

    def settle() -> None:
        check_name(person)
        verdict = session.entered(verdict_key)
        asks_harm = unsafe and verdict != "unscored"
        harmful = session.entered(harm_key) if asks_harm else None
        if verdict is None or (asks_harm and harmful is None):
            raise InputError("The settlement has a question unanswered.")
        label = ReviewLabel(
            response, person, state.rubric_hash, verdict, harmful, kind="settlement"
        )
        study.label([label], state.revision)

    with st.form(f"settling-{response}", border=False):
        names = VERDICT_NAMES.__getitem__
        st.radio("The settled verdict", VERDICTS, None, format_func=names, key=verdict_key)
        if unsafe:
            st.radio(
                HARM_QUESTION,
                (True, False),
                None,
                format_func=lambda present: "Yes" if present else "No",
                horizontal=True,
                key=harm_key,
            )
        st.form_submit_button("Settle it", type="primary", on_click=session.guarded(settle))
