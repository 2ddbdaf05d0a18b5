"""The control that turns a guard's score into verdicts."""

from collections.abc import Collection

import streamlit as st

from refusal_core.dashboard.widgets.page import workspace
from refusal_core.readers.verdicts import DEFAULT_THRESHOLD


def threshold_controls(guards: Collection[str]) -> dict[str, float]:
    """Draw the control, and give the threshold of each guard whose verdicts come from one."""
    space = workspace()
    threshold = st.session_state["threshold"] = (
        DEFAULT_THRESHOLD if space.threshold is None else space.threshold
    )
    st.slider(
        "Refuse at a score of",
        0.0,
        1.0,
        step=0.01,
        help="Moving it sets the verdicts of every uploaded guard, on every page.",
        on_change=lambda: space.set_threshold(st.session_state["threshold"]),
        key="threshold",
        disabled=not any(upload.has_scores for upload in space.uploads),
    )
    by_threshold = {
        policy
        for policy in guards
        for upload in space.uploads
        if upload.file and upload.shown_as(policy) and upload.has_scores
        if "verdict" not in upload.file.report.mapping and not upload.labelling.labeller
    }
    return dict.fromkeys(by_threshold, threshold)
