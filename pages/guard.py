"""The threshold that keeps each guard within a limit, and what every other would do."""

import streamlit as st

from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.threshold import Thresholds
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.results.calibration_tabs import escalate
from refusal_core.dashboard.widgets.shell import controls, page, session, settings, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import spelt
from refusal_core.options.comparing import RateLimits
from refusal_core.readers.columns.thresholds import DEFAULT_THRESHOLD

MOST_CONTROLS = 4


def threshold_control(open_data: OpenData, policy: str) -> None:
    if (guard := open_data.guards.get(policy)) is None:
        saved = policy in open_data.saved_policies
        why = "are saved in the study" if saved else "come from a labeller"
        show.caption(f"The verdicts of {policy} {why}, so no threshold changes them.")
        return
    ids, threshold = open_data.ids(policy), guard.threshold
    key = f"{ids[0].name}-{ids[0].upload}"

    def keep(space: Workspace, value: float | None) -> Workspace:
        return space.set_threshold(ids, value)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        position = DEFAULT_THRESHOLD if threshold is None else threshold
        st.slider(
            "Refuse at a score of",
            0.0,
            1.0,
            position,
            step=0.01,
            format="%g",
            help="It sets this guard's verdicts, on every page.",
            **session.editing(f"threshold-{key}", position, keep),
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
            **session.editing(f"typed-threshold-{key}", threshold, keep),
        )
        if guard.has_verdicts:
            st.button(
                "Use the file's own verdicts",
                key=f"own-verdicts-{key}",
                on_click=session.changing(keep, None),
                disabled=threshold is None,
            )
    show.caption(*guard.contradictions)


analysis, open_data = page.begin("Guard"), session.open_data()
if not Thresholds.applies(analysis):
    page.stop_with_hint(
        "This page is for a classifier that scores each prompt. Upload a file with a p_unsafe "
        "column, from 0 to 1, to see what each threshold would do."
    )

headline = st.container()
drawing, choosing = st.columns([4, 5], gap="medium")
with choosing:
    which, most = st.columns(2)
    metric = which.selectbox(
        "Limit",
        ["under_refusal", "over_refusal"],
        format_func=lambda name: name_of(name).capitalize(),
        **settings.url_bound("limit_on"),
    )
    percent = most.number_input(
        "At most (%)", 0.001, 99.0, 5.0, 1.0, "%g", **settings.url_bound("limit")
    )
    limits = RateLimits(**{f"max_{metric}": round(percent / 100, 12)})
    result = page.ask(Thresholds, analysis, **vars(limits))
    guards = list(result.figures)
    show.blocks(*result.details())
with headline:
    show.blocks(*result.opening())

with drawing:
    cuts = {policy: guard.threshold for policy, guard in open_data.guards.items()}
    in_force = {policy: at for policy in guards if (at := cuts.get(policy)) is not None}
    if chart := result.charts(in_force).get("trade_off"):
        show.chart(chart, "Trade-off")
        show.caption("Each corner is a threshold. Lower left is better; the dashes are the limit.")
    else:
        show.caption("The trade-off needs both safe and unsafe prompts.")

st.header("Thresholds in force", anchor=False)
shown = list(guards)
if len(shown) > MOST_CONTROLS:
    shown = [controls.one_of("Guard", shown, "guard", width=400)]
for policy in shown:
    with st.container(border=True):
        about, control = st.columns([2, 3], gap="medium", vertical_alignment="center")
        with about:
            show.text(page.ask(Evaluation, analysis)[policy].headline)
            if (best := result.recommended.get(policy)) is not None and policy in cuts:
                st.button(
                    f"Use {spelt(best)}",
                    key=f"use-{policy}",
                    help="The threshold that keeps the limit.",
                    on_click=session.changing(Workspace.set_threshold, open_data.ids(policy), best),
                    disabled=in_force.get(policy) == best,
                )
        with control:
            threshold_control(open_data, policy)

st.header("Escalation", anchor=False)
escalate(analysis, guards)
page.link("calibration", "Is the score a true probability?")
