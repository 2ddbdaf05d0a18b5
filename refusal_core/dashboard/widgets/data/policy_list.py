"""Rename or remove a policy."""

import streamlit as st

from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import Workspace


def policy_list(open_data: OpenData) -> None:
    for policy in open_data.unsaved_policies:
        _policy(open_data, policy)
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


def _policy(open_data: OpenData, policy: str) -> None:
    ids, visitor = open_data.ids(policy), session.visitor()
    key = f"{ids[0].name}-{ids[0].upload}"

    def rename(name: str) -> None:
        if name.strip():
            visitor.change(lambda space: space.rename(ids, name.strip()))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.text_input(
            show.literal(f"Name of {policy}"),
            label_visibility="collapsed",
            width=420,
            **session.showing(f"rename-{key}", policy, rename),
        )
        remove = session.changing(lambda space: space.rename(ids, None))
        st.button("Remove policy", key=f"drop-{key}", on_click=session.deliberate(remove))
