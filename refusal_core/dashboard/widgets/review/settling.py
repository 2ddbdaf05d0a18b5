"""Settle the responses that two people labelled differently, or reopen one."""

from functools import partial

import pandas as pd
import streamlit as st

from refusal_core.dashboard.widgets.data.study_controls import check_name
from refusal_core.dashboard.widgets.review.desk import exchange, label_list, said
from refusal_core.dashboard.widgets.shell import row_list, session, show
from refusal_core.errors import InputError
from refusal_core.study.sheet import HARM_QUESTION, VERDICT_NAMES
from refusal_core.study.state import StudyState
from refusal_core.study.store import ReviewLabel, Study
from refusal_core.table.review import disputed
from refusal_core.table.terms import VERDICTS
from refusal_core.table.wording import count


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
        undo = session.guarded(partial(study.label, [reopened], state.last_label))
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
        study.label([label], state.last_label)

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
