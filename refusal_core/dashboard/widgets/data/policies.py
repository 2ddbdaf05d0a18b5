"""Rename or remove a policy, and fill in what its files do not say about how it was run."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.answers.reading import describe_record
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import PolicyId, Workspace
from refusal_core.formatting.plain_text import shortened
from refusal_core.options.reading import Inputs
from refusal_core.readers.assemble.run_records import user_record
from refusal_core.table.dataset import Dataset

_TEXT_FIELDS = {
    "model": "Model",
    "labeller": "Who or what gave the verdicts",
    "prompt_set": "Prompt set",
    "prompt_set_version": "Prompt set's version",
}


def policy_list(open_data: OpenData) -> None:
    for policy in open_data.unsaved_policies:
        _policy(policy, open_data.ids(policy))
    show.caption(
        "Type over a name to change it. Two files given one name can be runs of one build."
    )
    uploads = open_data.workspace.uploads
    if any(upload.names for upload in uploads):
        restore = session.changing(Workspace.restore_names)
        st.button("Restore names and removed policies", on_click=restore)
    if any(upload.is_run for upload in uploads):
        stop = session.changing(Workspace.take_none_as_runs)
        st.button("Stop taking files of one name as runs", on_click=stop)


def _policy(policy: str, ids: Sequence[PolicyId]) -> None:
    key = f"{ids[0].name}-{ids[0].upload}"

    def rename(space: Workspace, name: str) -> Workspace:
        return space.rename(ids, name.strip()) if name.strip() else space

    with st.container(horizontal=True, vertical_alignment="center"):
        st.text_input(
            show.literal(f"Name of {policy}"),
            policy,
            label_visibility="collapsed",
            width=420,
            **session.editing(f"rename-{key}", policy, rename),
        )
        remove = session.changing(Workspace.rename, ids, None)
        st.button("Remove policy", key=f"drop-{key}", on_click=session.deliberate(remove))


def record_table(dataset: Dataset) -> None:
    rows = ({"Policy": name} | describe_record(record) for name, record in dataset.records.items())
    table = pd.DataFrame(rows).drop(columns="Prompts' origin")
    show.table(table.map(lambda text: shortened(text, 80)), "Run records")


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
                record = user_record(fields, "The form")
                ids = open_data.ids(*policies or dataset.policies)
                session.visitor().change(lambda space: space.describe(ids, record))
                st.rerun()
        if open_data.workspace.described:
            forget = session.changing(Workspace.forget_descriptions)
            st.button("Forget what was filled in", on_click=forget)
