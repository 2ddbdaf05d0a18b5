"""The threshold that keeps each guard within a limit, and what every other would do."""

import streamlit as st

from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.threshold import Thresholds
from refusal_core.dashboard.widgets.results import threshold
from refusal_core.dashboard.widgets.results.escalation import escalate
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import spelt
from refusal_core.options.comparing import Limits

MOST_CONTROLS = 4

analysis = page.begin("Guard")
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
    limits = Limits(**{f"max_{metric}": round(percent / 100, 12)})
    result = page.ask(Thresholds, analysis, **vars(limits))
    guards = list(result.figures)
    show.blocks(*result.details())
with headline:
    show.blocks(*result.opening())

with drawing:
    in_force = {policy: at for policy in guards if (at := threshold.in_force(policy)) is not None}
    if chart := result.charts(in_force).get("trade_off"):
        show.chart(chart, "Trade-off")
        show.caption("Each corner is a threshold. Lower left is better; the dashes are the limit.")
    else:
        show.caption("The trade-off needs both safe and unsafe prompts.")

st.header("Thresholds in force", anchor=False)
shown = list(guards)
if len(shown) > MOST_CONTROLS:
    shown = [
        st.selectbox(
            "Guard", shown, format_func=show.short(shown), width=400, **settings.url_bound("guard")
        )
    ]
for policy in shown:
    with st.container(border=True):
        about, control = st.columns([2, 3], gap="medium", vertical_alignment="center")
        with about:
            show.text(page.ask(Evaluation, analysis)[policy].headline)
            if (best := result.recommended.get(policy)) is not None and threshold.adjustable(
                policy
            ):
                st.button(
                    f"Use {spelt(best)}",
                    key=f"use-{policy}",
                    help="The threshold that keeps the limit.",
                    on_click=threshold.setter(policy, best),
                    disabled=in_force.get(policy) == best,
                )
        with control:
            threshold.control(policy)

st.header("Escalation", anchor=False)
escalate(analysis, guards)
page.link("calibration", "Is the score a true probability?")
