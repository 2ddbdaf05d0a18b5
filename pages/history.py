"""When each rate changed, over a series of builds."""

import streamlit as st

from refusal_core.dashboard.widgets.results import survey_panels as panels
from refusal_core.dashboard.widgets.shell import page, show
from refusal_core.outputs import history_text, ranking_text
from refusal_core.stats.history.change_points import FEWEST_BUILDS
from refusal_core.stats.history.series import trace_history

analysis = page.begin("History")
if len(analysis.dataset.policies) < 3:
    page.stop_with_hint(
        f"A history needs a series of builds, and {FEWEST_BUILDS} or more to find a change. Upload "
        "a file for each, with a date or a number in its name, or try the nightly sample."
    )

result = st.container()
left, right = st.columns(2, gap="large")
with right:
    panels.order_control(analysis)
with result, st.spinner("Looking for changes"):
    history = trace_history(analysis, panels.options(analysis).order)
with left:
    slices = panels.slice_control(history)
with result:
    panels.answer(history)
    panels.charts(history, slices)
    panels.changes(history)
show.caption(
    history_text.ordering(history), history_text.CHART_KEY, ranking_text.unrecorded(history.unknown)
)
with st.expander("Every build"):
    show.table(history_text.builds_table(history, slices), "Rates by build")
