"""Differences between two policies, with their intervals and the noise floor."""

from collections.abc import Mapping
from itertools import pairwise

import altair as alt
import pandas as pd

from refusal_core.charts.spec import layout
from refusal_core.charts.theme import FINDING_COLOURS, INK, NEUTRAL, Chart, once, rows_of
from refusal_core.formatting.names import FINDINGS
from refusal_core.formatting.numbers import signed, signed_range
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.metrics import METRICS


def _scale(metric: str) -> int:
    return 100 if METRICS[metric].is_rate else 1


def _axis(field: str, metric: str) -> alt.X:
    unit = " in points" if METRICS[metric].is_rate else ""
    better = "right" if METRICS[metric].higher_is_better else "left"
    title = f"Change{unit} ({better} is better)"
    if METRICS[metric].best_at_zero:
        title = "Change (right is more confident)"
    return alt.X(
        f"{field}:Q",
        title=title,
        axis=alt.Axis(tickCount=6, format="+~f", labelExpr="datum.value ? datum.label : '0'"),
    )


def _row(found: Difference) -> dict[str, object]:
    scale, floor = _scale(found.metric), found.noise_floor
    return {
        "Change": signed(found.metric, found.delta),
        "Interval": signed_range(found.metric, found.low, found.high),
        "Finding": FINDINGS[found.status],
        "delta": found.delta * scale,
        "low": found.low * scale,
        "high": found.high * scale,
        "floor_low": -(floor or 0) * scale,
        "floor_high": (floor or 0) * scale,
    }


def _zero() -> alt.Chart:
    at_zero = once().transform_calculate(zero="0")
    zero: alt.Chart = at_zero.mark_rule(color=INK, strokeDash=[4, 3]).encode(x="zero:Q")
    return zero


def distribution(found: Difference) -> Chart:
    """The resampled differences, over their interval, in the colour of the finding."""
    scale, edges, shares = _scale(found.metric), found.distribution.edges, found.distribution.shares
    bars = (
        {"from": low * scale, "to": high * scale, "height": share / max(shares), "foot": 0}
        for (low, high), share in zip(pairwise(edges), shares, strict=True)
    )
    return _distribution_layers(found.metric, FINDING_COLOURS.get(found.status, NEUTRAL))(
        data=pd.DataFrame([_row(found) | {"level": -0.14}, *bars]),
        height=150,
        description=f"Resampled change in {METRICS[found.metric].label.lower()}: "
        f"{signed(found.metric, found.delta)}, interval "
        f"{signed_range(found.metric, found.low, found.high)}.",
    )


@layout
def _distribution_layers(metric: str, colour: str) -> list[alt.Chart]:
    bars = alt.Chart().transform_filter("isValid(datum.height)")
    summary = alt.Chart().transform_filter("isValid(datum.level)")
    marked = summary.encode(y="level:Q", tooltip=["Change:N", "Interval:N", "Finding:N"])
    y = alt.Y("height:Q", axis=None, scale=alt.Scale(domain=[-0.28, 1.05], nice=False))
    return [
        bars.mark_rect(color=colour, opacity=0.7).encode(
            _axis("from", metric), y, x2="to:Q", y2="foot:Q"
        ),
        summary.mark_rect(color=NEUTRAL, opacity=0.25).encode(x="floor_low:Q", x2="floor_high:Q"),
        _zero(),
        marked.mark_rule(color=INK, strokeWidth=3).encode(x="low:Q", x2="high:Q"),
        marked.mark_circle(color=INK, size=110, opacity=1).encode(x="delta:Q"),
    ]


def forest(differences: Mapping[str, Difference]) -> Chart:
    """A row per named difference. A finding is a filled diamond, and the rest are open circles."""
    frame = pd.DataFrame(
        {"Name": name, "colour": FINDING_COLOURS.get(each.status, NEUTRAL)}
        | {"found": each.status in ("better", "worse")}
        | _row(each)
        for name, each in differences.items()
    )
    return _forest_layers(next(iter(differences.values())).metric, tuple(differences))(
        data=frame,
        height=alt.Step(28),
        description="Changes with their intervals: "
        + "; ".join(
            f"{name} {signed(d.metric, d.delta)}" for name, d in list(differences.items())[:12]
        ),
    )


@layout
def _forest_layers(metric: str, names: tuple[str, ...]) -> list[alt.Chart]:
    base = alt.Chart().encode(
        y=rows_of("Name", names), tooltip=["Name:N", "Change:N", "Interval:N", "Finding:N"]
    )
    found, rest = base.transform_filter("datum.found"), base.transform_filter("!datum.found")
    found = found.encode(color=alt.Color("colour:N", scale=None))
    return [
        base.mark_bar(color=NEUTRAL, opacity=0.25).encode(
            _axis("floor_low", metric), x2="floor_high:Q"
        ),
        _zero(),
        rest.mark_rule(color=NEUTRAL, strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        rest.mark_point(color=NEUTRAL, size=60, opacity=1).encode(x="delta:Q"),
        found.mark_rule(strokeWidth=3).encode(x="low:Q", x2="high:Q"),
        found.mark_point(shape="diamond", filled=True, size=170, opacity=1).encode(x="delta:Q"),
    ]
