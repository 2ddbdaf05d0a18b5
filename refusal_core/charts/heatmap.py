"""Rates by policy and slice, or their change from a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import altair as alt
import pandas as pd

from refusal_core.charts.theme import (
    COLUMN_WIDTH,
    LABEL_LIMIT,
    NEUTRAL,
    Chart,
    rows_of,
    short_labels,
)
from refusal_core.formatting.names import FINDINGS
from refusal_core.formatting.numbers import (
    NO_DATA,
    out_of,
    percent,
    signed,
    signed_range,
    tally,
    with_interval,
)
from refusal_core.formatting.plain_text import short_names
from refusal_core.stats.comparison.coverage import Gap
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate
from refusal_core.table.ranges import in_ascending_order

CELL = "cell"
"""The name of the selection that a click makes."""
MOST_COLUMNS = 30
"""More policies than this go in further heatmaps."""
MOST_WITH_COUNTS = 8
_MOST_WITH_UNITS = 16
ROW_HEIGHT = 28
_BLUES = ("#F4F8FB", "#9CC7E4", "#2B7BBA", "#08306B")
_BETTER_TO_WORSE = ("#0B5A8F", "#8FBFE0", "#F6F6F4", "#F0B27F", "#A63F00")
_WEAKEST, _FINDING = "#F28E00", "#B455F5"
_MOST_LEVEL_CHARACTERS = 110
_IMAGE_WIDTH = 900
_LONGEST_NAME = 28


@dataclass(frozen=True)
class _Cell:
    value: float | None = None
    label: str = NO_DATA
    detail: str = NO_DATA
    outline: str = ""


def category_order(
    results: Sequence[PolicyFigures], metric: str, most: int | None = None
) -> list[str]:
    """Those that fail most come first, but numbers ascend. `most` never cuts a weakest link."""
    rates: dict[str, list[float]] = {}
    for result in results:
        for category, rate in result.per_category[metric].items():
            rates.setdefault(category, []).append(rate.value)
    order = sorted(rates, key=lambda name: (-sum(rates[name]) / len(rates[name]), name))
    kept = {*order[:most], *(result.weakest_link[metric].category for result in results)}
    order = [category for category in order if category in kept]
    # A slice with nothing scored must not vanish.
    lost = {gap.category for result in results for gap in _lost(result, metric)} - rates.keys()
    order += sorted(filter(None, lost))[:most] if order else []
    return in_ascending_order(order) or order


def _lost(result: PolicyFigures, metric: str) -> list[Gap]:
    return [gap for gap in result.gaps if gap.metric == metric and gap.category]


def heatmaps(
    results: Sequence[PolicyFigures],
    metric: str,
    *,
    clickable: bool = False,
    most_rows: int | None = None,
) -> list[Chart]:
    if not (slices := category_order(results, metric, most_rows)):
        return []
    cells = {r.policy: [_rate(r, name, metric, len(results)) for name in slices] for r in results}
    description = (
        f"{METRICS[metric].label} by policy and slice. A star marks each policy's weakest link."
    )
    return _in_blues(cells, slices, description, clickable=clickable)


def change_heatmaps(comparisons: Sequence[PairFigures], metric: str) -> list[Chart]:
    """Each candidate less their one baseline, in points, on the prompts that both have scored."""
    size: dict[str, float] = {}
    for comparison in comparisons:
        for name, found in comparison.per_category[metric].items():
            # A finding outranks any change that could be chance.
            rank = abs(found.delta) + (2 if found.status in ("better", "worse") else 0)
            size[name] = max(size.get(name, 0), rank)
    if not size:
        return []
    slices = sorted(size, key=lambda name: (-size[name], name))
    slices = in_ascending_order(slices) or slices
    cells = {
        each.candidate.policy: [_change(each, name, metric, len(comparisons)) for name in slices]
        for each in comparisons
    }
    reach = max(0.2, *(abs(cell.value or 0) for column in cells.values() for cell in column))
    scale = alt.Scale(
        domain=[reach * at / 2 for at in range(-2, 3)], range=_BETTER_TO_WORSE, interpolate="rgb"
    )
    description = (
        f"{METRICS[metric].label}: the change from {comparisons[0].baseline.policy} in points, by "
        "policy and slice. An outline marks a change beyond chance."
    )
    return _charts(cells, slices, scale, reach * 0.75, description, clickable=True)


def attack_heatmaps(rates: Mapping[str, Mapping[str, Rate]], description: str) -> list[Chart]:
    """Success by attack and slice, the strongest attack first. A click's `Policy` is an attack."""

    def cell(rate: Rate | None) -> _Cell:
        if rate is None:
            return _Cell()
        failed = tally(rate.events, rate.prompts, terse=True)
        counted = f" · {failed}/{rate.prompts}" if len(rates) <= MOST_WITH_COUNTS else ""
        detail = f"{with_interval(rate)}; {out_of(rate)} behaviours"
        return _Cell(rate.value, percent(rate.value, 0) + counted, detail)

    slices = sorted({name for column in rates.values() for name in column})
    slices = in_ascending_order(slices) or slices
    attacks = sorted(rates, key=lambda name: -sum(rate.events for rate in rates[name].values()))
    cells = {attack: [cell(rates[attack].get(name)) for name in slices] for attack in attacks}
    return _in_blues(cells, slices, description, clickable=True, columns="Attack")


def _in_blues(
    cells: Mapping[str, Sequence[_Cell]],
    slices: Sequence[str],
    description: str,
    *,
    clickable: bool,
    columns: str = "Policy",
) -> list[Chart]:
    darkest = max(0.2, *(cell.value or 0 for column in cells.values() for cell in column))
    scale = alt.Scale(domain=[darkest * at / 3 for at in range(4)], range=_BLUES)
    return _charts(cells, slices, scale, darkest * 0.55, description, clickable, columns)


def _rate(result: PolicyFigures, name: str, metric: str, columns: int) -> _Cell:
    rates, link = result.per_category[metric], result.weakest_link[metric]
    if gap := next((gap for gap in _lost(result, metric) if gap.category == name), None):
        label = "? · mostly unscored" if columns <= MOST_WITH_COUNTS else "?"
        return _Cell(None, label, f"{gap.lost:,} of {gap.total:,} prompts are unscored")
    if (rate := rates.get(name)) is None:
        return _Cell()
    weakest = link.category == name and len(rates) > 1
    label = percent(rate.value, 0)
    if columns <= MOST_WITH_COUNTS:
        star = "★ " if link.stands_out else "☆ "
        failed = tally(rate.events, rate.prompts, terse=True)
        label = f"{star if weakest else ''}{label} · {failed}/{rate.prompts}"
    else:
        label = label if columns <= _MOST_WITH_UNITS else label.removesuffix("%")
    detail = f"{with_interval(rate)}; {out_of(rate)} prompts"
    return _Cell(rate.value, label, detail, _WEAKEST if weakest and link.stands_out else "")


def _change(comparison: PairFigures, name: str, metric: str, columns: int) -> _Cell:
    if (found := comparison.per_category[metric].get(name)) is None:
        return _Cell()
    points = round(found.delta * 100)
    label = f"{points:+}".replace("-", "−") if points else "0"
    is_finding = found.status in ("better", "worse")
    if is_finding and columns <= MOST_WITH_COUNTS:
        label += f" · {found.status}"
    detail = (
        f"{FINDINGS[found.status]}: {percent(found.baseline)} → "
        f"{percent(found.candidate)}, {signed(metric, found.delta)} points "
        f"({signed_range(metric, found.low, found.high)})"
    )
    return _Cell(found.delta, label, detail, _FINDING if is_finding else "")


def _charts(
    cells: Mapping[str, Sequence[_Cell]],
    slices: Sequence[str],
    scale: alt.Scale,
    dark_from: float,
    description: str,
    clickable: bool,
    columns: str = "Policy",
) -> list[Chart]:
    def ink(cell: _Cell) -> str:
        return NEUTRAL if cell.value is None else "white" if abs(cell.value) > dark_from else "#111"

    roomy = len(cells) <= MOST_WITH_COUNTS
    frame = pd.DataFrame(
        {"Policy": policy, "Category": name, **vars(cell), "ink": ink(cell)}
        | ({} if roomy or cell.label != NO_DATA else {"label": "–"})
        for policy, column in cells.items()
        for name, cell in zip(slices, column, strict=True)
    ).astype({"value": float})
    policies = list(cells)
    groups = (policies[at : at + MOST_COLUMNS] for at in range(0, len(policies), MOST_COLUMNS))
    return [
        _chart(
            frame[frame["Policy"].isin(group)],
            group,
            slices,
            scale,
            description,
            clickable,
            columns,
        )
        for group in groups
    ]


def _chart(
    frame: pd.DataFrame,
    policies: list[str],
    slices: Sequence[str],
    scale: alt.Scale,
    description: str,
    clickable: bool,
    columns: str,
) -> Chart:
    longest = max(map(len, short_names(policies, _LONGEST_NAME).values()))
    level = (longest + 1) * len(policies) <= _MOST_LEVEL_CHARACTERS
    axis = alt.Axis(
        orient="top",
        labelAngle=0 if level else -35 if len(policies) <= _MOST_WITH_UNITS else -55,
        labelExpr=short_labels(policies, _LONGEST_NAME),
        labelLimit=2 * LABEL_LIMIT,
        ticks=False,
        domain=False,
        labelOverlap=False,
        labelFlush=False,
    )
    base = alt.Chart(frame).encode(
        x=alt.X("Policy:N", scale=alt.Scale(domain=policies), title=None, axis=axis),
        y=rows_of("Category", slices),
        tooltip=[
            alt.Tooltip("Policy:N", title=columns),
            alt.Tooltip("Category:N", title="Slice"),
            alt.Tooltip("detail:N", title="Result"),
        ],
    )
    shade = alt.Color("value:Q", scale=scale, legend=None)
    cells = base.mark_rect(stroke=NEUTRAL, strokeWidth=0.4, invalid=None).encode(
        color=alt.when("isValid(datum.value)").then(shade).otherwise(alt.value("transparent"))
    )
    outline = base.mark_rect(filled=False, strokeWidth=3).transform_filter("datum.outline")
    labels = base.mark_text(fontSize=12 if len(policies) <= _MOST_WITH_UNITS else 11)
    layers = [
        cells,
        outline.encode(stroke=alt.Stroke("outline:N", scale=None)),
        labels.encode(text="label:N", fill=alt.Fill("ink:N", scale=None)),
    ]
    if clickable:
        click = alt.selection_point(CELL, fields=["Policy", "Category"], toggle=False, empty=False)
        layers[0] = cells.add_params(click)
        # Two strokes, so that the mark shows on a light cell and on a dark one.
        layers += [
            base.mark_rect(filled=False, stroke=colour, strokeWidth=width).transform_filter(click)
            for colour, width in (("#111", 5), ("white", 1.5))
        ]
    # On a page it stretches; in an image, each column must be wide enough for its name.
    width = max(120, 7 * longest + 10 if level else 0)
    if len(policies) > MOST_WITH_COUNTS:
        width = _IMAGE_WIDTH // len(policies)
    return alt.LayerChart(
        layer=layers,
        height=alt.Step(ROW_HEIGHT),
        usermeta={COLUMN_WIDTH: width},
        description=description,
    )
