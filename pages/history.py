"""When each rate changed, over a series of builds."""

import streamlit as st

from refusal_core.answers.blocks import Text, warning
from refusal_core.answers.history import CHART_KEY, History
from refusal_core.charts.history import MOST_SLICES
from refusal_core.dashboard.widgets.shell import controls, page, settings, show

_MOST_BUTTONS = 6

analysis = page.begin("History")
if len(analysis.dataset.policies) < 3:
    page.stop_with_hint(
        "A history needs a series of builds. Upload a file for each, with a date or a number in "
        "its name, or try the nightly sample."
    )

result = st.container()
left, right = st.columns(2, gap="large")
with right:
    settings.setter("order")(page.options(analysis).order)
    controls.draw("order", settings.orders(analysis.dataset), placeholder="Their dates or numbers")
with result, st.spinner("Looking for changes"):
    history = page.ask(History, analysis)
slices = left.multiselect(
    "Slices to draw",
    history.figures.slices,
    default=history.figures.notable_slices[:MOST_SLICES],
    max_selections=MOST_SLICES,
    placeholder="None",
)

with result:
    show.blocks(Text(history.headline, kind="lead"), warning(*history.warnings))
    charts = list(history.charts(slices).values())
    for chart, cell in zip(charts, show.cells(min(len(charts), 2)), strict=False):
        with cell:
            show.chart(chart, f"{chart.title} over the builds")
    *turns, newest = history.turns()
    if len(turns) > _MOST_BUTTONS:
        show.blocks(*history.every_change())
    for at, turn in enumerate([*turns[:_MOST_BUTTONS], newest]):
        told, button = st.columns([5, 2], vertical_alignment="center")
        told.markdown(show.literal(turn.sentence))
        label, key = (
            ("Compare the last two", "newest")
            if turn is newest
            else ("Compare before and after", f"change-{at}")
        )
        about = show.literal(f"{turn.after} against {turn.before}")
        if button.button(label, key, about, icon=":material/compare_arrows:", width="stretch"):
            settings.compare(turn.before, turn.after)

show.caption(history.ordering, CHART_KEY)
with st.expander("Every build"):
    show.blocks(history.every_build(slices))
