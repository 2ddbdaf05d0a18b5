"""Fill in what a policy's files do not say about how it was run."""

from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.answers.reading import describe_record
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.options.reading import Inputs
from refusal_core.readers.assemble.run_records import user_record
from refusal_core.table.dataset import Dataset
from refusal_core.table.records import RunRecord

_TEXT_FIELDS = {
    "model": "Model",
    "labeller": "Who or what gave the verdicts",
    "prompt_set": "Prompt set",
    "prompt_set_version": "Prompt set's version",
}


def record_table(dataset: Dataset) -> None:
    rows = ({"Policy": name} | describe_record(record) for name, record in dataset.records.items())
    show.table(pd.DataFrame(rows).drop(columns="Prompts' origin").map(_short), "Run records")


def _short(text: str) -> str:
    return text if len(text) <= 80 else text[:79] + "…"


def record_form(dataset: Dataset) -> None:
    open_data = session.open_data()
    with st.expander(Inputs.declared()["record"].label):
        with st.form("record", border=False, clear_on_submit=True):
            policies = st.multiselect("For these policies", dataset.policies, placeholder="All")
            fields: dict[str, Any] = {
                field: column.text_input(label).strip() or None
                for column, (field, label) in zip(st.columns(4), _TEXT_FIELDS.items(), strict=True)
            }
            fields["by_people"] = st.checkbox("People gave the verdicts")
            left, right = st.columns(2)
            fields["rubric_text"] = left.text_area("Rubric's text").strip() or None
            fields["system_prompt"] = right.text_area("System prompt").strip() or None
            if right.checkbox("There was no system prompt") and not fields["system_prompt"]:
                fields["system_prompt"] = ""
            first, second, third, fourth = st.columns(4, vertical_alignment="bottom")
            decoding = {
                "temperature": first.number_input("Temperature", 0.0, value=None),
                "top_p": second.number_input("Top-p", 0.0, 1.0, value=None),
                "max_tokens": third.number_input("Maximum tokens", 1, value=None),
            }
            given = {name: value for name, value in decoding.items() if value is not None}
            defaults = fourth.checkbox("The server's defaults")
            fields["decoding"] = given if given or defaults else None
            show.caption("What you leave empty stays as it is. What a file itself records is kept.")
            if st.form_submit_button("Save to the records", type="primary"):
                record: RunRecord = user_record(fields, "The form")
                ids = [
                    each
                    for policy in policies or dataset.policies
                    for each in open_data.ids(policy)
                ]
                session.visitor().change(lambda space: space.describe(ids, record))
                st.rerun()
        if open_data.workspace.described:
            forget = session.changing(Workspace.forget_descriptions)
            st.button("Forget what was filled in", on_click=forget)
