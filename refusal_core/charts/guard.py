"""What each threshold on a guard's score would do, and what sending decisions to people would."""

from collections.abc import Iterator, Mapping

import altair as alt
import numpy as np
import pandas as pd

from refusal_core.charts.curve_key import CurveKey
from refusal_core.charts.spec import layout
from refusal_core.charts.theme import INK, NEUTRAL, PERCENT_AXIS, Chart, Colours, once
from refusal_core.formatting.numbers import percent, spelt
from refusal_core.stats.calibration.escalation import Escalation
from refusal_core.stats.guard.threshold import ThresholdTarget
from refusal_core.stats.guard.tradeoff import Tradeoff

RECOMMENDED, IN_FORCE = "Keeps the limit", "In force now"
_SHAPES = {RECOMMENDED: "diamond", IN_FORCE: "circle"}
_MOST_CORNERS = 300
_RATE_AXIS = alt.Axis(values=[0, 0.01, 0.05, 0.1, 0.25, 0.5, 1], format=".0%", labelOverlap=False)


def threshold_chart(
    guards: Mapping[str, Tradeoff],
    limit: ThresholdTarget,
    recommended: Mapping[str, float],
    in_force: Mapping[str, float],
    colours: Colours,
) -> Chart | None:
    """The curves are steps, because no threshold reaches a point on a slope between two corners."""
    rows: list[dict[str, object]] = []
    for policy, guard in guards.items():
        marked = ((RECOMMENDED, recommended), (IN_FORCE, in_force))
        rows += _corners(guard, {kind: at[policy] for kind, at in marked if policy in at})
    if not rows:
        return None
    frame = pd.DataFrame(rows)
    key = CurveKey.of(frame["Guard"].unique(), colours, 56)
    kinds = tuple(kind for kind in _SHAPES if (frame["mark"] == kind).any())
    return _trade_off_layers(key, limit, kinds)(
        data=frame,
        height=410 + key.extra_height,
        description="Over-refusal against under-refusal at each threshold. Lower left is better.",
    )


@layout
def _trade_off_layers(
    key: CurveKey, limit: ThresholdTarget, kinds: tuple[str, ...]
) -> list[alt.Chart]:
    # A square root gives room to the low rates, where every useful threshold lies.
    scale = alt.Scale(type="sqrt", domain=[0, 1])
    base = alt.Chart().encode(
        alt.X("over:Q", title="Over-refusal", scale=scale, axis=_RATE_AXIS),
        alt.Y("under:Q", title="Under-refusal", scale=scale, axis=_RATE_AXIS),
        key.colour("Guard"),
    )
    tooltip = ["Guard:N", "Threshold:N", "Over-refusal:N", "Under-refusal:N"]
    at_limit = {"x" if limit.metric == "over_refusal" else "y": alt.datum(limit.most)}
    layers = [
        base.mark_line(interpolate="step-after", strokeWidth=2).encode(
            order="step:Q", **key.dashes("Guard")
        ),
        base.mark_circle(size=80, opacity=0).encode(tooltip=tooltip),
        once().mark_rule(color=INK, strokeDash=[5, 4]).encode(**at_limit),
    ]
    if kinds:
        shape = alt.Shape(
            "mark:N",
            scale=alt.Scale(domain=list(kinds), range=[_SHAPES[kind] for kind in kinds]),
            legend=alt.Legend(orient="top-right", title=None, symbolFillColor=NEUTRAL),
        )
        size = alt.when(f"datum.mark == '{IN_FORCE}'").then(alt.value(70)).otherwise(alt.value(260))
        marks = base.transform_filter("datum.mark").mark_point(filled=True, opacity=1)
        layers.append(marks.encode(shape, size=size, tooltip=tooltip))
    return layers


def _corners(guard: Tradeoff, marked: Mapping[str, float]) -> Iterator[dict[str, object]]:
    if not (guard.safe and guard.unsafe):
        return
    thresholds = guard.thresholds
    over, under = guard.safe.failing(thresholds), guard.unsafe.failing(thresholds)
    if len(thresholds) > _MOST_CORNERS:
        # Evenly along the curve as it is drawn, so that a sharp bend keeps its points.
        along = np.sqrt(under) - np.sqrt(over)
        wanted = np.linspace(along[0], along[-1], _MOST_CORNERS)
        thresholds = thresholds[np.unique(np.searchsorted(along, wanted).clip(max=len(along) - 1))]
    points = [*((at, "") for at in thresholds.tolist()), *((at, k) for k, at in marked.items())]
    points.sort(key=lambda point: -point[0])
    thresholds = np.array([at for at, _ in points])
    over, under = guard.safe.failing(thresholds), guard.unsafe.failing(thresholds)
    for step, (at, kind) in enumerate(points):
        yield {
            "Guard": guard.policy,
            "Threshold": spelt(at),
            "Over-refusal": percent(over[step]),
            "Under-refusal": percent(under[step]),
            "over": over[step],
            "under": under[step],
            "step": step,
            "mark": kind,
        }


def errors_left(curves: Mapping[str, Escalation], sent: int, colours: Colours) -> Chart:
    """`sent` is a whole percentage."""
    frame = pd.DataFrame(
        {"Policy": policy, "sent": step / 100, "left": left, "chosen": step == sent}
        for policy, found in curves.items()
        for step, left in enumerate(found.errors_left)
    )
    key = CurveKey.of(curves, colours, 72)
    return _escalation_layers(key)(
        data=frame,
        height=360 + key.extra_height,
        description="The share of errors that remain, against the share of decisions sent to "
        "people. Lower is better.",
    )


@layout
def _escalation_layers(key: CurveKey) -> list[alt.Chart]:
    unit = alt.Scale(domain=[0, 1])
    base = alt.Chart().encode(
        alt.X(
            "sent:Q", title="Sent to people, least confident first", scale=unit, axis=PERCENT_AXIS
        ),
        alt.Y("left:Q", title="Errors that remain", scale=unit, axis=PERCENT_AXIS),
        key.colour("Policy"),
    )
    return [
        base.mark_line(strokeWidth=2).encode(**key.dashes("Policy")),
        once()
        .mark_rule(color=NEUTRAL, strokeDash=[5, 4])
        .encode(x=alt.datum(0), y=alt.datum(1), x2=alt.datum(1), y2=alt.datum(0)),
        once()
        .mark_text(text="A random choice", color=INK, align="left", dx=8, dy=-8)
        .encode(x=alt.datum(0.55), y=alt.datum(0.45)),
        base.transform_filter("datum.chosen")
        .mark_circle(size=130, opacity=1)
        .encode(tooltip=["Policy:N", alt.Tooltip("left:Q", title="Remain", format=".0%")]),
    ]
