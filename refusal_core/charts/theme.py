"""One colour-blind-safe palette, legible on light and dark backgrounds."""

import itertools
import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import altair as alt

from refusal_core.formatting.plain_text import short_names

Chart = alt.Chart | alt.LayerChart | alt.ConcatChart | alt.FacetChart
Colours = Mapping[str, str]

BUCKETS = {
    "Answered": "#56B4E9",
    "Degraded": "#E69F00",
    "Refused": "#6B4C9A",
    "Unscored": "#BBBBBB",
}
_POLICIES = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#999933"),
    *("#8C6D5A", "#56B4E9", "#777777", "#E69F00", "#8866DD"),
)
NEUTRAL = "#8A8F98"
INK = "currentColor"
"""Follows the page's text, so that labels need not know whether it is dark."""
LABEL_LIMIT = 240
_LONGEST_ROW_NAME = 32
FINDING_COLOURS = {"better": "#0072B2", "worse": "#D55E00"}
"""Any other finding is unclear, and is drawn in `NEUTRAL`."""
COLUMN_WIDTH = "column_width"
"""In a chart's `usermeta`: the least width of a column when it is drawn as an image."""
PERCENT_AXIS = alt.Axis(format=".1~%", tickCount=5)


def policy_colours(policies: Iterable[str]) -> Colours:
    return dict(zip(policies, itertools.cycle(_POLICIES), strict=False))


def rows_of(field: str, order: Iterable[str]) -> alt.Y:
    names = list(order)
    axis = alt.Axis(
        labelExpr=short_labels(names, _LONGEST_ROW_NAME),
        labelLimit=LABEL_LIMIT,
        ticks=False,
        domain=False,
        labelPadding=8,
        labelFlush=False,
        labelOverlap=False,
    )
    return alt.Y(f"{field}:N", scale=alt.Scale(domain=names), title=None, axis=axis)


def short_labels(names: Collection[str], most: int) -> str:
    """An expression that gives an axis, a legend or a header its `short_names`."""
    short = short_names(names, most)
    if all(name == text for name, text in short.items()):
        return "datum.value"
    return f"{json.dumps(list(short.values()))}[indexof({json.dumps(list(short))}, datum.value)]"


def rate_scale(highest: float) -> alt.Scale:
    return alt.Scale(domain=[0, min(1, max(highest * 1.1, 0.05))], nice=True)


def marked_by(
    field: str, marks: Mapping[str, tuple[str, str]], **legend: Any
) -> tuple[alt.Color, alt.Shape]:
    """Each value's colour and shape, under one legend, so that colour is never needed."""
    colours, shapes = zip(*marks.values(), strict=True)
    key = alt.Legend(orient="top", title=None, symbolOpacity=1, **legend)
    return (
        alt.Color(f"{field}:N", legend=key, scale=alt.Scale(domain=list(marks), range=colours)),
        alt.Shape(f"{field}:N", legend=key, scale=alt.Scale(domain=list(marks), range=shapes)),
    )


def once() -> alt.Chart:
    """For a mark that is drawn once, and not for each row."""
    return alt.Chart().transform_aggregate(rows="count()")
