"""Rename or remove a policy."""

import streamlit as st

from refusal_core.dashboard.widgets import pins, show
from refusal_core.dashboard.widgets.page import workspace


def policy_list(policies: tuple[str, ...]) -> None:
    space = workspace()
    for policy in policies:
        key = f"rename-{policy}"

        def rename(policy: str = policy, key: str = key) -> None:
            name, st.session_state[key] = st.session_state[key].strip(), policy
            if name:
                space.rename(policy, name)
                pins.rename(policy, name)

        with st.container(horizontal=True, vertical_alignment="center"):
            st.session_state.setdefault(key, policy)
            label = show.literal(f"Name of {policy}")
            st.text_input(label, key=key, on_change=rename, label_visibility="collapsed", width=420)
            st.button(
                "Remove policy", key=f"drop-{policy}", on_click=space.rename, args=(policy, None)
            )
    show.caption(
        "Type over a name to change it. Two files given one name can be runs of one build."
    )
    if any(upload.names for upload in space.uploads):
        st.button("Restore names and removed policies", on_click=space.restore_names)
    if space.as_runs:
        st.button(
            "Stop taking files of one name as runs", on_click=space.take_as_runs, args=(None,)
        )
