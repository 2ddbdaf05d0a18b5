"""One rate over a series of builds, with its changes and breaks marked."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import scipy

from refusal_core.charts.theme import (
    INK,
    NEUTRAL,
    PERCENT_AXIS,
    Chart,
    marked_by,
    rate_scale,
)
from refusal_core.formatting.names import a_break, before_and_after, fields_named, lasting_change
from refusal_core.formatting.numbers import with_interval
from refusal_core.formatting.plain_text import short_names
from refusal_core.stats.history.series import HistoryFigures
from refusal_core.stats.metrics import METRICS

_LINES = (
    ("#2F86C0", "circle"),
    ("#D55E00", "diamond"),
    ("#009E73", "square"),
    ("#CC79A7", "triangle-up"),
    ("#999933", "cross"),
)
MOST_SLICES = len(_LINES) - 1
TOTAL = "All prompts"
_LONGEST_TICK = 14
_MOST_LABELS = 4
_NARROWEST, _LABEL_PIXELS = 290, 13
_MOST_LARGE_POINTS = 40


def over_time(
    history: HistoryFigures, metric: str, slices: Sequence[str], ticks: int = 4
) -> Chart | None:
    """The total, and a line for each of `slices` that has this rate."""
    drawn = [None, *(name for name in slices if any(history.rates(metric, name)))][: len(_LINES)]
    frame = pd.DataFrame(row for name in drawn for row in _points(history, metric, name))
    if frame.empty:
        return None
    builds, names = history.builds, [_line_name(name) for name in drawn]
    marks = dict(zip(names, _LINES, strict=False))
    colour, shape = marked_by("Prompts", marks, columns=3, labelLimit=130)
    base = alt.Chart(frame).encode(_builds_axis(history, metric, drawn, ticks), colour)
    size = 28 if len(builds) <= _MOST_LARGE_POINTS else 10
    points = base.mark_point(filled=True, opacity=1, size=size)
    y = alt.Y("value:Q", title=None, axis=PERCENT_AXIS, scale=rate_scale(frame["high"].max()))
    label = METRICS[metric].label
    return alt.LayerChart(
        layer=[
            base.mark_area(opacity=0.14).encode(y="low:Q", y2="high:Q", detail="stretch:N"),
            base.mark_line(strokeWidth=1.8).encode(y, detail="stretch:N"),
            points.encode(y, shape, tooltip=["Build:N", "Prompts:N", "Rate:N"]),
            *_marks(history, metric, drawn),
        ],
        title=label,
        height=370,
        description=f"{label} in each of {len(builds)} builds, with 95% intervals. "
        + " ".join(lasting_change(c) for c in history.changes[:5] if c.metric == metric),
    )


def _line_name(name: str | None) -> str:
    """A slice that has the total's name gets a space, to keep its own line."""
    return f"{name} " if name == TOTAL else TOTAL if name is None else name


def _points(history: HistoryFigures, metric: str, name: str | None) -> Iterator[dict[str, Any]]:
    """A line's stretch ends at a break, and at a build with no sound rate."""
    after_a_break, stretch = {each.first_build for each in history.breaks}, 0
    for at, (build, rate) in enumerate(
        zip(history.builds, history.rates(metric, name), strict=True)
    ):
        stretch += build in after_a_break or rate is None
        if rate:
            yield {
                **{"at": at, "stretch": stretch, "Build": build, "Prompts": _line_name(name)},
                **{"value": rate.value, "low": rate.low, "high": rate.high},
                "Rate": with_interval(rate),
            }


def _builds_axis(
    history: HistoryFigures, metric: str, drawn: Sequence[str | None], ticks: int
) -> alt.X:
    """It names both ends and every build that a change touches, and others where there is room."""
    builds, last = history.builds, len(history.builds) - 1
    short = short_names(builds, _LONGEST_TICK)
    touched = [each.first_build for each in history.breaks] + [
        build
        for each in history.changes
        if each.metric == metric and each.category in drawn
        for build in (each.last_before, each.first_build, each.earliest, each.latest)
    ]
    named = {0, last, *map(builds.index, touched)}
    even = np.linspace(0, last, ticks).round().astype(int).tolist()
    places = sorted(named | {at for at in even if min(abs(at - n) for n in named) > last / 12})
    # JSON's strings are Vega's too, so a name stays text.
    names = json.dumps({str(at): short[builds[at]] for at in places})
    axis = alt.Axis(
        values=places,
        labelExpr=f"{names}[datum.value]",
        grid=False,
        labelFlush=20,
        labelOverlap=False,
    )
    if touched:
        axis.labelAngle, axis.labelFlush = -90, False
        # Neighbours in a long series are closer than a line of text, so each steps aside.
        axis.labelOffset = alt.expr(f"{json.dumps(_aside(places, len(builds)))}[datum.value]")
    scale = alt.Scale(domain=[-0.5, len(builds) - 0.5], nice=False, zero=False)
    return alt.X("at:Q", title=None, axis=axis, scale=scale)


def _aside(places: Sequence[int], builds: int) -> dict[str, float]:
    """For each label, the pixels by which it moves so that none meets the next."""
    wanted = np.array(places) / builds * _NARROWEST
    room = np.arange(len(places)) * _LABEL_PIXELS
    spread = scipy.optimize.isotonic_regression(wanted - room).x + room
    return {str(at): round(float(by), 1) for at, by in zip(places, spread - wanted, strict=True)}


def _marks(history: HistoryFigures, metric: str, drawn: Sequence[str | None]) -> list[alt.Chart]:
    """A solid rule at each change of a line that is drawn, and a dashed one at each break."""
    marks = [
        (c.first_build, " → ".join(before_and_after(c.before, c.after)), lasting_change(c), False)
        for c in history.changes
        if c.metric == metric and c.category in drawn
    ]
    for each in history.breaks:
        marks.append((each.first_build, f"New {fields_named(each.fields)}", a_break(each), True))
    rows = [
        {"at": history.builds.index(build) - 0.5, "What": what, "broken": broken, "row": row}
        | {"label": label if row < _MOST_LABELS else ""}
        for row, (build, label, what, broken) in enumerate(marks)
    ]
    if not rows:
        return []
    base = alt.Chart(pd.DataFrame(rows)).encode(x="at:Q", tooltip="What:N")
    late = f"datum.at > {len(history.builds) / 2}"
    return [
        base.mark_rule(
            color=NEUTRAL, strokeWidth=1.5, strokeDash=alt.expr("datum.broken ? [4, 4] : [1, 0]")
        ),
        base.mark_text(
            color=INK,
            fontSize=12,
            fontWeight="bold",
            y=alt.expr("7 + 14 * datum.row"),
            dx=alt.expr(f"{late} ? -5 : 5"),
            align=alt.expr(f"{late} ? 'right' : 'left'"),
        ).encode(text="label:N"),
    ]
