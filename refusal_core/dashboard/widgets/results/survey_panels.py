"""Many policies at once: the choice on Overview, and the parts of the History page."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from refusal_core.charts.history import MOST_SLICES, over_time
from refusal_core.charts.ranking import choice_chart
from refusal_core.dashboard.remedies import control
from refusal_core.dashboard.widgets.shell import session, settings, show
from refusal_core.errors import InputError
from refusal_core.options.comparing import Limits
from refusal_core.outputs import history_text, ranking_text
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.history.change_points import FEWEST_BUILDS
from refusal_core.stats.history.changes import LastingChange
from refusal_core.stats.history.series import HistoryFigures, is_series, trace_history
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.ranking.standings import rank_policies
from refusal_core.stats.survey import SurveyOptions
from refusal_core.table.terms import COLUMNS, LABELLER_COLUMNS

_MOST_BUTTONS = 6


def options(analysis: Analysis) -> SurveyOptions:
    """A column that was chosen for other data has no effect on this."""
    percents = (settings.get(f"max_{metric}") for metric in SIDES)
    limits = Limits(*(None if most is None else round(most / 100, 12) for most in percents))
    order = settings.get("order")
    return SurveyOptions(limits, order if order in _own_columns(analysis) else None)


def _own_columns(analysis: Analysis) -> list[str]:
    ours = {*COLUMNS, *LABELLER_COLUMNS} - {"run"}
    return [name for name in analysis.dataset.table.columns if name not in ours]


def limit_controls(place: str = "report") -> None:
    """Each `place` has its own keys, since a shared one comes up empty on the second page."""
    for metric in reversed(SIDES):
        key = f"max_{metric}"
        st.number_input(
            f"{METRICS[metric].label}, at most (%)",
            0.0,
            100.0,
            value=None,
            step=1.0,
            format="%g",
            placeholder="No limit",
            help=METRICS[metric].meaning,
            **session.showing(f"{place}_{key}", settings.get(key), settings.setter(key)),
        )


def _warn(sentences: Sequence[str]) -> None:
    if sentences:
        st.warning(show.literal(" ".join(sentences)), icon=":material/warning:")


def choice(analysis: Analysis) -> None:
    """A series of builds leads with its change, and anything else with the choice."""
    asked = options(analysis)
    ranking = rank_policies(analysis, asked.limits, settings.get("under_test"))
    with st.container(key="choice"):
        say = show.lead
        if in_order := asked.order or is_series(analysis):
            with suppress(InputError):  # The History page says what is wrong with the order.
                show.lead(history_text.headline(trace_history(analysis, asked.order)))
                say = show.text
            st.page_link("pages/history.py", label="See the history", icon=":material/timeline:")
        say(ranking_text.headline(ranking))
        _warn(ranking_text.warnings(ranking, control))
    left, right = st.columns([3, 1], gap="large")
    with right:
        limit_controls("overview")
        show.caption(*ranking_text.rivals(ranking))
    with left:
        if chart := choice_chart(ranking, width=600, height=270):
            show.chart(chart, "Over-refusal against under-refusal")
            show.caption(ranking_text.chart_key(ranking))
        else:
            show.table(ranking_text.table(ranking), "Ranking")
    if chart:
        show.table(ranking_text.table(ranking), "Ranking")
    show.caption(ranking_text.RULE)
    if not in_order and len(ranking.standings) >= FEWEST_BUILDS:
        label = "If these are successive builds, see their history"
        st.page_link("pages/history.py", label=label, icon=":material/timeline:")


def order_control(analysis: Analysis) -> None:
    columns = _own_columns(analysis)
    if settings.get("order") not in columns:
        settings.setter("order")(None)
    st.selectbox(
        "Order the builds by",
        columns,
        index=None,
        placeholder="Their dates or numbers",
        help="A column that gives each build a date or a number.",
        **settings.bound("order"),
    )


def slice_control(history: HistoryFigures) -> list[str]:
    notable = history.notable_slices[:MOST_SLICES]
    return st.multiselect(
        "Slices to draw",
        history.slices,
        default=[name for name in notable if name in history.slices],
        max_selections=MOST_SLICES,
        placeholder="None",
    )


def answer(history: HistoryFigures) -> None:
    show.lead(history_text.headline(history))
    _warn(history_text.warnings(history))


def charts(history: HistoryFigures, slices: Sequence[str]) -> None:
    drawn = [chart for m in history.metrics if (chart := over_time(history, m, slices))]
    columns = st.columns(min(len(drawn), 2) or 1, gap="large")
    for at, chart in enumerate(drawn):
        with columns[at % 2]:
            show.chart(chart, f"{chart.title} over the builds")


def changes(history: HistoryFigures) -> None:
    """Each with the button that compares its two sides. The newest build always has one."""
    for at, change in enumerate(history.changes[:_MOST_BUTTONS]):
        _comparable(_told(change), change.last_before, change.first_build, f"change-{at}")
    if len(history.changes) > _MOST_BUTTONS:
        show.table(history_text.changes_table(history.changes), "Changes")
    _comparable(history_text.NEWEST, history.builds[-2], history.builds[-1], "newest")


def _told(change: LastingChange) -> str:
    return (
        f"{change.finding.capitalize()}: {history_text.change(change)} {history_text.when(change)}"
    )


def _comparable(sentence: str, baseline: str, candidate: str, key: str) -> None:
    left, right = st.columns([5, 2], vertical_alignment="center")
    with left:
        show.text(sentence)
    label = "Compare the last two" if key == "newest" else "Compare before and after"
    about = show.literal(f"{candidate} against {baseline}")
    if right.button(label, key, about, icon=":material/compare_arrows:", width="stretch"):
        settings.compare(baseline, candidate)
