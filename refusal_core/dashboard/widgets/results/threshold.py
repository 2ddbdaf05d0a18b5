"""The control that turns a guard's score into verdicts. Each guard has a threshold of its own."""

from collections.abc import Callable

import streamlit as st

from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.readers.columns.thresholds import DEFAULT_THRESHOLD


def adjustable(policy: str) -> bool:
    """Not so for a guard that is saved in a study, or whose responses a labeller has labelled."""
    return policy in session.open_data().guards


def in_force(policy: str) -> float | None:
    guard = session.open_data().guards.get(policy)
    return guard.threshold if guard else None


def setter(policy: str, threshold: float | None) -> Callable[[], None]:
    """A callback that sets one guard's threshold. None goes back to its file's verdicts."""
    ids = session.open_data().ids(policy)
    return session.changing(lambda space: space.set_threshold(ids, threshold))


def control(policy: str) -> float | None:
    """Draw one guard's control, and give the threshold that its verdicts come from, if any."""
    open_data, visitor = session.open_data(), session.visitor()
    if (guard := open_data.guards.get(policy)) is None:
        saved = policy in open_data.saved_policies
        why = "are saved in the study" if saved else "come from a labeller"
        show.caption(f"The verdicts of {policy} {why}, so no threshold changes them.")
        return None
    ids, threshold = open_data.ids(policy), guard.threshold
    key = f"{ids[0].name}-{ids[0].upload}"

    def keep(value: float | None) -> None:
        visitor.change(lambda space: space.set_threshold(ids, value))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        position = DEFAULT_THRESHOLD if threshold is None else threshold
        st.slider(
            "Refuse at a score of",
            0.0,
            1.0,
            step=0.01,
            format="%g",
            help="It sets this guard's verdicts, on every page.",
            **session.showing(f"threshold-{key}", position, keep),
        )
        st.number_input(
            "Or type it",
            0.0,
            1.0,
            None,
            step=0.01,
            format="%g",
            placeholder="Not in use",
            width=150,
            **session.showing(f"typed-threshold-{key}", threshold, keep),
        )
        if guard.has_verdicts:
            st.button(
                "Use the file's own verdicts",
                key=f"own-verdicts-{key}",
                on_click=setter(policy, None),
                disabled=threshold is None,
            )
    show.caption(*guard.contradictions)
    return threshold
