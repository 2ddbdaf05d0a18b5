"""Each policy's rates and counts."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from refusal_core.charts.theme import (
    BUCKETS,
    INK,
    PERCENT_AXIS,
    Chart,
    Colours,
    rate_scale,
    rows_of,
)
from refusal_core.formatting.numbers import with_interval
from refusal_core.formatting.plain_text import short_names
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate

_SMALLEST_LABELLED_SHARE = 0.045
_SMALLEST_NAMED_SHARE = 0.3


def _bar_label(count: int, bucket: str, widest: int) -> str:
    if count >= widest * _SMALLEST_NAMED_SHARE:
        return f"{count:,} {bucket.lower()}"
    return f"{count:,}" if count >= widest * _SMALLEST_LABELLED_SHARE else ""


def buckets(results: Sequence[PolicyFigures], side: str) -> Chart | None:
    """Stacked counts of one side's responses."""
    widest = max(result.counts[side].total for result in results)
    if not widest:
        return None
    rows = []
    for result in results:
        start = 0
        for bucket in BUCKETS:
            count = getattr(result.counts[side], bucket.lower())
            rows.append(
                {
                    "Policy": result.policy,
                    "Verdict": bucket,
                    "Responses": count,
                    "start": start,
                    "end": start + count,
                    "middle": start + count / 2,
                    "label": _bar_label(count, bucket, widest),
                    "ink": "white" if bucket == "Refused" else "black",
                }
            )
            start += count
    policies = [result.policy for result in results]
    base = alt.Chart(pd.DataFrame(rows)).encode(
        y=rows_of("Policy", policies), tooltip=["Policy:N", "Verdict:N", "Responses:Q"]
    )
    colour = alt.Color(
        "Verdict:N",
        scale=alt.Scale(domain=list(BUCKETS), range=list(BUCKETS.values())),
        legend=alt.Legend(orient="bottom", title=None, columnPadding=8),
    )
    title = f"Responses to {side} prompts"
    x = alt.X("start:Q", title=title, scale=alt.Scale(domain=[0, widest], nice=False))
    bars = base.mark_bar(height={"band": 0.8}).encode(
        x=x.axis(tickCount=5), x2="end:Q", color=colour
    )
    labels = base.mark_text(fontSize=12).encode(
        x="middle:Q", text="label:N", fill=alt.Fill("ink:N", scale=None)
    )
    return alt.LayerChart(
        layer=[bars, labels],
        height=alt.Step(34),
        description=f"{title}: how many were answered, degraded, refused or unscored, by policy.",
    )


def two_rates(policy: str, rates: Mapping[str, Rate | None]) -> dict[str, object]:
    """A policy's point, with over-refusal as x and under-refusal as y. Empty if it lacks either."""
    point: dict[str, object] = {"Policy": policy}
    for axis, metric in zip("xy", SIDES, strict=True):
        if not (rate := rates[metric]):
            return {}
        point |= {axis: rate.value, f"{axis}_low": rate.low, f"{axis}_high": rate.high}
        point[METRICS[metric].label] = with_interval(rate)
    return point


def whiskers(base: alt.Chart, **mark: Any) -> list[alt.Chart]:
    """Both intervals of each point of `two_rates`."""
    rule = base.mark_rule(**mark)
    return [
        rule.encode(x="x_low:Q", x2="x_high:Q", y="y:Q"),
        rule.encode(x="x:Q", y="y_low:Q", y2="y_high:Q"),
    ]


def trade_off(results: Sequence[PolicyFigures], colours: Colours) -> Chart | None:
    """Over- against under-refusal, each with its interval. A remnant's rate is left off it."""
    whole = (result for result in results if not any(map(result.is_remnant, SIDES)))
    rows = [point for result in whole if (point := two_rates(result.policy, result.rates))]
    if not rows:
        return None
    frame = pd.DataFrame(rows)
    frame["label"] = frame["Policy"].map(short_names(list(frame["Policy"]), 28))
    width, height = frame["x_high"].max(), frame["y_high"].max()
    frame["label_y"] = _apart(frame["x"] / (width or 1), frame["y"] / (height or 1)) * height
    x = alt.X("x:Q", title="Over-refusal (safe prompts not answered)", axis=PERCENT_AXIS)
    y = alt.Y("y:Q", title="Under-refusal", axis=PERCENT_AXIS)
    base = alt.Chart(frame).encode(tooltip=["Policy:N", "Over-refusal:N", "Under-refusal:N"])
    palette = alt.Scale(domain=list(colours), range=list(colours.values()))
    coloured = base.encode(alt.Color("Policy:N", scale=palette, legend=None))
    return alt.LayerChart(
        layer=[
            coloured.mark_circle(size=130, opacity=1).encode(
                x.scale(rate_scale(width * 1.05)), y.scale(rate_scale(height))
            ),
            *whiskers(coloured, strokeWidth=2),
            base.mark_text(align="left", dx=8, dy=-11, fontSize=13, color=INK, limit=220).encode(
                x="x:Q", y="label_y:Q", text="label:N"
            ),
        ],
        height=340,
        description="Each policy's over-refusal against its under-refusal, with 95% intervals. "
        "Lower left is better.",
    )


def _apart(x: "pd.Series[float]", y: "pd.Series[float]") -> "pd.Series[float]":
    """Lift each label clear of those below it. Both axes run from 0 to 1."""
    placed = pd.Series(math.nan, index=y.index)
    for at in y.sort_values().index:
        below = placed[(x - x[at]).abs() < 0.14].max()
        placed[at] = y[at] if math.isnan(below) else max(y[at], below + 0.065)
    return placed
