"""Rates by policy and category."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from refusal_core.charts.theme import COLUMN_WIDTH, LABEL_LIMIT, NEUTRAL, Chart, rows_of
from refusal_core.outputs.numbers import NO_DATA, events, percent, with_interval
from refusal_core.stats.evaluation import PolicyResult
from refusal_core.stats.metrics import METRICS

CELL = "cell"
"""The name of the selection that a click makes."""
MOST_COLUMNS = 8
"""More policies than this go in further heatmaps, so that every cell keeps its counts."""
_COLOURS = ("#F4F8FB", "#9CC7E4", "#2B7BBA", "#08306B")
_OUTLINE = "#F28E00"
_MOST_LEVEL_CHARACTERS = 110


def category_order(
    results: Sequence[PolicyResult], metric: str, most: int | None = None
) -> list[str]:
    """The categories that fail most come first. `most` never cuts off a weakest link."""
    totals: dict[str, float] = {}
    for result in results:
        for category, rate in result.per_category[metric].items():
            totals[category] = totals.get(category, 0) + rate.value
    order = sorted(totals, key=lambda category: (-totals[category], category))
    kept = {*order[:most], *(result.weakest_link[metric].category for result in results)}
    return [category for category in order if category in kept]


def heatmaps(
    results: Sequence[PolicyResult],
    metric: str,
    *,
    clickable: bool = False,
    most_rows: int | None = None,
) -> list[Chart]:
    categories = category_order(results, metric, most_rows)
    if not categories:
        return []
    highest = max(rate.value for result in results for rate in result.per_category[metric].values())
    return [
        _heatmap(results[at : at + MOST_COLUMNS], categories, metric, max(highest, 0.2), clickable)
        for at in range(0, len(results), MOST_COLUMNS)
    ]


def _cell(result: PolicyResult, category: str, metric: str, darkest: float) -> dict[str, object]:
    rate, link = result.per_category[metric].get(category), result.weakest_link[metric]
    weakest = link.category == category and len(result.per_category[metric]) > 1
    star = ("★ " if link.stands_out else "☆ ") if weakest else ""
    return {
        "Policy": result.policy,
        "Category": category,
        "Rate": with_interval(rate),
        "value": rate.value if rate else None,
        "label": f"{star}{percent(rate.value, 0)} · {events(rate)}/{rate.prompts}"
        if rate
        else NO_DATA,
        "ink": NEUTRAL if not rate else "white" if rate.value > darkest * 0.55 else "#111111",
        "weakest": weakest,
    }


def _heatmap(
    results: Sequence[PolicyResult],
    categories: list[str],
    metric: str,
    darkest: float,
    clickable: bool,
) -> Chart:
    frame = pd.DataFrame(
        _cell(result, category, metric, darkest) for category in categories for result in results
    ).astype({"value": float})
    policies = [result.policy for result in results]
    level = max(map(len, policies)) * len(policies) <= _MOST_LEVEL_CHARACTERS
    axis = alt.Axis(
        orient="top",
        labelAngle=0 if level else -25,
        labelLimit=LABEL_LIMIT,
        ticks=False,
        domain=False,
        labelOverlap=False,
        labelFlush=False,
    )
    base = alt.Chart(frame).encode(
        x=alt.X("Policy:N", scale=alt.Scale(domain=policies), title=None, axis=axis),
        y=rows_of("Category", categories),
        tooltip=["Policy:N", "Category:N", alt.Tooltip("Rate:N", title="Rate (95% interval)")],
    )
    shade = alt.Color(
        "value:Q",
        scale=alt.Scale(domain=[darkest * at / 3 for at in range(4)], range=_COLOURS),
        legend=None,
    )
    cells = base.mark_rect(stroke=NEUTRAL, strokeWidth=0.4, invalid=None).encode(
        color=alt.when("isValid(datum.value)").then(shade).otherwise(alt.value("transparent"))
    )
    if clickable:
        cells = cells.add_params(
            alt.selection_point(CELL, fields=["Policy", "Category"], toggle=False)
        )
    outline = base.mark_rect(filled=False, stroke=_OUTLINE, strokeWidth=3).transform_filter(
        "datum.weakest"
    )
    labels = base.mark_text(fontSize=12).encode(text="label:N", fill=alt.Fill("ink:N", scale=None))
    return alt.LayerChart(
        layer=[cells, outline, labels],
        height=alt.Step(30),
        # On a page it stretches; in an image, each column must be wide enough for its name.
        usermeta={COLUMN_WIDTH: min(7 * max(map(len, policies)), LABEL_LIMIT) + 10 if level else 0},
        description=f"{METRICS[metric].label} by policy and category, with counts. "
        "A star marks each policy's weakest link.",
    )
