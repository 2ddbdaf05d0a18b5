"""The threshold that keeps each guard within a limit, and what every other would do."""

import streamlit as st

from refusal_core.charts.guard import trade_off
from refusal_core.dashboard.widgets import page, settings, show
from refusal_core.dashboard.widgets.threshold import threshold_controls
from refusal_core.outputs import thresholds
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.threshold import Limit
from refusal_core.stats.tradeoff import tradeoffs_in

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
    limit = Limit(metric, round(percent / 100, 12))
    result = thresholds.find_thresholds(analysis, limit)
    show.table(thresholds.table(result), "Thresholds")
    show.caption(thresholds.PROMISE)
with headline:
    show.lead(thresholds.headline(result))
    if caveats := thresholds.caveats(result):
        st.warning(show.literal(" ".join(caveats)), icon=":material/warning:")

in_force = threshold_controls(guards)

with drawing:
    if chart := trade_off(result, in_force, page.colours(analysis)):
        show.chart(chart, "Trade-off")
        show.caption("Each corner is a threshold. Lower left is better; the dashes are the limit.")
    else:
        show.caption("The trade-off needs both safe and unsafe prompts.")
