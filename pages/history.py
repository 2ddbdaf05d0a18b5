"""Where a series of builds stands now, and when each rate changed."""

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.history import CHART_KEY, History, Turn, order_named
from refusal_core.answers.responses import flips_table, prompt_rows
from refusal_core.charts.history import MOST_SLICES, TOTAL
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, page, session, settings, show

_MOST_BUTTONS = 12
_COMPARE = ":material/compare_arrows:"


def slices_to_draw(history: History) -> list[str]:
    """The setting begins with the total, so that choosing no slice differs from not choosing."""
    every, keep = history.figures.slices, settings.setter("drawn")
    wanted = settings.get("drawn")[1:] if settings.get("drawn") else history.figures.notable_slices
    now = [name for name in wanted if name in every][:MOST_SLICES]
    return st.multiselect(
        "Slices to draw",
        every,
        default=now,
        max_selections=MOST_SLICES,
        placeholder="None",
        **session.showing("drawn", now, lambda names: keep([TOTAL, *names])),
    )


def offer(sentence: str, label: str, key: str, **action: object) -> bool:
    told, button = st.columns([5, 2], vertical_alignment="center")
    told.markdown(show.literal(sentence))
    return button.button(label, key, icon=_COMPARE, width="stretch", **action)  # type: ignore[arg-type]


def whole_series(history: History, slices: list[str]) -> None:
    show.blocks(*history.opening())
    charts = list(history.charts(slices).values())
    for chart, cell in zip(charts, show.cells(min(len(charts), 2)), strict=False):
        with cell:
            show.chart(chart, f"{chart.title} over the builds")
    for at, turn in enumerate(history.turns()[:_MOST_BUTTONS]):
        opens = {"on_click": settings.setter("change"), "args": (turn.key,)}
        offer(turn.sentence, "Compare before and after", f"change-{at}", **opens)
    before, newest = history.figures.builds[-2:]
    if offer(f"What {newest} changed from {before} alone.", "Compare the last two", "newest"):
        settings.compare(before, newest)


def one_change(analysis: Analysis, history: History, turn: Turn) -> None:
    change = turn.change
    st.button(
        "The whole history",
        icon=":material/arrow_back:",
        on_click=settings.setter("change"),
        args=("",),
    )
    show.blocks(*history.before_and_after(change))
    chart = history.charts([change.category] if change.category else [])[change.metric]
    show.chart(chart, f"{chart.title} over the builds")
    old, new = change.last_before, change.first_build
    if (flipped := history.flips(analysis, change)).empty:
        return
    st.header("Prompts that flipped")
    show.caption(f"From {old}, the baseline, to {new}. Choose one to read both responses.")
    key = f"flips-{turn.key}"
    chosen = flipped.iloc[responses.pick_prompt(flipped, flips_table, key, "Flipped prompts")]
    responses.side_by_side(
        prompt_rows(analysis, old, chosen["in_baseline"]),
        prompt_rows(analysis, new, chosen["in_candidate"]),
        folded=True,
    )


analysis = page.begin("History")
if len(analysis.dataset.policies) < 2:
    page.stop_with_hint(
        "A history needs a series of builds. Upload a file for each, with a date or a number in "
        "its name, or try the nightly sample."
    )

result, choices = st.container(), st.container()
left, right = choices.columns(2, gap="large")
with right:
    settings.setter("order")(page.options(analysis).order)
    controls.draw(
        "order",
        settings.orders(analysis.dataset),
        format_func=order_named,
        placeholder="Their dates or numbers",
        help="A column of dates or numbers, if the builds' names do not order them.",
    )
with result, st.spinner("Looking for changes"):
    history = page.ask(History, analysis)
if turn := next((each for each in history.turns() if each.key == settings.get("change")), None):
    with result:
        one_change(analysis, history, turn)
    st.stop()
with left:
    slices = slices_to_draw(history)
with result:
    whole_series(history, slices)
show.caption(history.ordering, CHART_KEY)
controls.release_rules()
with st.expander("The newest build, and every change"):
    show.blocks(*history.where_it_stands(), *history.every_change())
with st.expander("Every build"):
    show.blocks(history.every_build(slices))
