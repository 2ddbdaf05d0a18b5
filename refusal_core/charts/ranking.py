"""Many policies' two rates, with the limits and the frontier.

Colour and shape give each policy's standing, not its identity, so thirty read as well as three.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from refusal_core.charts.overview import two_rates, whiskers
from refusal_core.charts.theme import INK, NEUTRAL, Chart, marked_by
from refusal_core.formatting.names import (
    APART,
    BEATEN,
    CANNOT_TELL,
    CHOICE,
    OUTSIDE,
    UNBEATEN,
    WITHIN,
    is_crowded,
    standing_of,
)
from refusal_core.formatting.numbers import exact_percent
from refusal_core.formatting.plain_text import short_names
from refusal_core.stats.ranking.standings import RankingFigures

_MARKS = {
    CHOICE: ("#009E73", "diamond"),
    WITHIN: ("#2F86C0", "circle"),
    UNBEATEN: ("#2F86C0", "circle"),
    CANNOT_TELL: ("#E69F00", "triangle-up"),
    OUTSIDE: (NEUTRAL, "square"),
    BEATEN: (NEUTRAL, "square"),
    APART: ("#CC79A7", "cross"),
}
_LIMIT = "#D55E00"
_AXIS_AND_LEGEND = 125
"""The dashboard fits these into a chart's height too."""
_LONGEST_LABEL = 22
_LETTER_WIDTH, _LINE_HEIGHT, _MARK_RADIUS = 6.6, 13, 5
_OFFSETS = ((6, -9), (6, 10), (-6, -9), (-6, 10), (8, 0), (-8, 0), (1, -13), (1, 14), (-1, -13))
_TICKS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class _Axis:
    top: float
    stretched: bool
    """On a square-root scale, because a few far-off policies would crowd the rest together."""

    @classmethod
    def of(cls, values: "pd.Series[float]", reach: float) -> "_Axis":
        top = min(max(reach * 1.08, 0.05), 1)
        return cls(top, bool(top > max(0.2, 5 * values.median())))

    def share(self, values: "pd.Series[float]") -> "pd.Series[float]":
        return (values / self.top) ** (0.5 if self.stretched else 1)

    def settings(self, title: str) -> dict[str, Any]:
        scale = {"domain": [0, self.top], "nice": False}
        axis = {"format": ".1~%", "tickCount": 5}
        if self.stretched:
            scale["type"], axis["values"] = "sqrt", [tick for tick in _TICKS if tick <= self.top]
            title += ", low end stretched"
        return {"title": title, "scale": scale, "axis": axis}


def choice_chart(ranking: RankingFigures, width: int = 640, height: int = 300) -> Chart | None:
    """`width` is the least that it will be drawn at: labels are placed so as not to meet there."""
    frame = pd.DataFrame(
        point | {"Standing": standing_of(ranking, each)}
        for each in ranking.standings
        if (point := two_rates(each.policy, each.rates))
    )
    if frame.empty:
        return None
    limits = ranking.limits.by_metric
    x_limit, y_limit = limits.get("over_refusal"), limits.get("under_refusal")
    few = not is_crowded(ranking)
    ranged = frame if few else frame[frame["Standing"] == CHOICE]
    across = _Axis.of(frame["x"], max([*frame["x"], *ranged["x_high"], x_limit or 0]))
    up = _Axis.of(frame["y"], max([*frame["y"], *ranged["y_high"], y_limit or 0]))
    short = short_names(list(frame["Policy"]), _LONGEST_LABEL)
    number = {each.policy: str(at) for at, each in enumerate(ranking.standings, 1)}
    names = [short[policy] if few else number[policy] for policy in frame["Policy"]]
    offsets = _label_offsets(
        names, across.share(frame["x"]) * width, (1 - up.share(frame["y"])) * height, width, height
    )
    labels = pd.DataFrame(
        {"x": x, "y": y, "name": name, "dx": offset[0], "dy": offset[1]}
        for x, y, name, offset in zip(frame["x"], frame["y"], names, offsets, strict=True)
        if offset
    )
    present = {word: _MARKS[word] for word in _MARKS if word in set(frame["Standing"])}
    points = alt.Chart(frame[::-1]).encode(  # The best are drawn last, on top.
        alt.X("x:Q", **across.settings("Over-refusal")),
        alt.Y("y:Q", **up.settings("Under-refusal")),
        *marked_by("Standing", present),
        tooltip=["Policy:N", "Standing:N", "Over-refusal:N", "Under-refusal:N"],
    )
    frontier = alt.Chart(frame[frame["Policy"].isin(ranking.frontier)]).encode(x="x:Q", y="y:Q")
    size = alt.expr(f"datum.Standing == '{CHOICE}' ? 260 : 90")
    return alt.LayerChart(
        layer=[
            *_limit_layers(x_limit, y_limit, across.top, up.top),
            *whiskers(alt.Chart(ranged), color=NEUTRAL, opacity=0.45),
            frontier.mark_line(color="#2F86C0", strokeWidth=1.5, strokeDash=[2, 3]),
            points.mark_point(filled=True, opacity=1, size=size),
            alt.Chart(labels)
            .mark_text(
                fontSize=12,
                color=INK,
                dx=alt.expr("datum.dx"),
                dy=alt.expr("datum.dy"),
                align=alt.expr("datum.dx > 0 ? 'left' : 'right'"),
            )
            .encode(x="x:Q", y="y:Q", text="name:N"),
        ],
        height=height + _AXIS_AND_LEGEND,
        description="Each policy's over-refusal against its under-refusal. Lower left is better.",
    )


def _limit_layers(x: float | None, y: float | None, right: float, top: float) -> list[alt.Chart]:
    """Shade what lies within the limits, and draw each as a named line."""
    if x is None and y is None:
        return []
    within = {"x": 0, "y": 0, "x2": right if x is None else x, "y2": top if y is None else y}
    lines = [
        {"x": start[0], "y": start[1], "x2": end[0], "y2": end[1]}
        | {"name": f"Limit {exact_percent(most)}"}
        for most, start, end in ((x, (x, 0), (x, top)), (y, (0, y), (right, y)))
        if most is not None
    ]
    corners = {"x": "x:Q", "x2": "x2:Q", "y": "y:Q", "y2": "y2:Q"}
    area, drawn = alt.Chart(pd.DataFrame([within])), alt.Chart(pd.DataFrame(lines))
    return [
        area.mark_rect(color="#009E73", opacity=0.1).encode(**corners),
        drawn.mark_rule(color=_LIMIT, strokeWidth=1.5).encode(**corners),
        drawn.mark_text(align="right", dx=-3, dy=-7, color=_LIMIT, fontSize=12).encode(
            x="x2:Q", y="y2:Q", text="name:N"
        ),
    ]


def _label_offsets(
    names: Sequence[str], xs: "pd.Series[float]", ys: "pd.Series[float]", width: int, height: int
) -> list[tuple[int, int] | None]:
    """Give each name, in turn, the first free place beside its mark. With none, it is left out."""
    reach = _MARK_RADIUS
    taken: list[Box] = [
        (x - reach, y - reach, x + reach, y + reach) for x, y in zip(xs, ys, strict=True)
    ]
    offsets: list[tuple[int, int] | None] = []
    for name, x, y in zip(names, xs, ys, strict=True):
        offsets.append(None)
        for dx, dy in _OFFSETS:
            left, right = sorted((x + dx, x + dx + np.sign(dx) * _LETTER_WIDTH * len(name)))
            box = (left, y + dy - _LINE_HEIGHT / 2, right, y + dy + _LINE_HEIGHT / 2)
            inside = left >= 0 and right <= width and box[3] <= height
            if inside and not any(_meet(box, other) for other in taken):
                taken.append(box)
                offsets[-1] = (dx, dy)
                break
    return offsets


def _meet(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
