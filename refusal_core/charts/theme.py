"""One colour-blind-safe palette, legible on light and dark backgrounds."""

import itertools
import json
from collections.abc import Collection, Iterable, Mapping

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


def by_policy(colours: Colours) -> alt.Color:
    """Charts name each policy beside its mark, so there is no legend."""
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return alt.Color("Policy:N", scale=scale, legend=None)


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
