"""The threshold that keeps each guard within a limit, and what every other would do."""

import streamlit as st

from refusal_core.charts.guard import trade_off
from refusal_core.dashboard.widgets.results import threshold
from refusal_core.dashboard.widgets.results.escalation import escalate
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.outputs import thresholds
from refusal_core.stats.guard.threshold import ThresholdTarget
from refusal_core.stats.guard.tradeoff import tradeoffs_in
from refusal_core.stats.metrics import METRICS, SIDES

MOST_CONTROLS = 4

analysis = page.begin("Guard")
guards = tradeoffs_in(analysis)
if not guards:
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
        list(reversed(SIDES)),
        format_func=lambda name: METRICS[name].label,
        **settings.url_bound("limit_on"),
    )
    percent = most.number_input(
        "At most (%)", 0.001, 99.0, 5.0, 1.0, "%g", **settings.url_bound("limit")
    )
    limit = ThresholdTarget(metric, round(percent / 100, 12))
    result = thresholds.find_thresholds(analysis, limit)
    show.table(thresholds.table(result), "Thresholds")
    show.caption(thresholds.PROMISE)
with headline:
    show.lead(thresholds.headline(result))
    if caveats := thresholds.caveats(result):
        st.warning(show.literal(" ".join(caveats)), icon=":material/warning:")

with drawing:
    in_force = {policy: at for policy in guards if (at := threshold.in_force(policy)) is not None}
    if chart := trade_off(result, in_force, page.colours(analysis)):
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
        now = analysis.result(policy, settings.binning())
        with about:
            show.text(thresholds.rates_now(now), policy)
            if (best := result.recommended.get(policy)) is not None and threshold.adjustable(
                policy
            ):
                st.button(
                    f"Use {thresholds.spelt(best)}",
                    key=f"use-{policy}",
                    help="The threshold that keeps the limit.",
                    on_click=threshold.setter(policy, best),
                    disabled=in_force.get(policy) == best,
                )
        with control:
            threshold.control(policy)

st.header("Escalation", anchor=False)
escalate(analysis, guards)
st.page_link(
    "pages/calibration.py",
    label="Is the score a true probability?",
    icon=":material/arrow_forward:",
)
