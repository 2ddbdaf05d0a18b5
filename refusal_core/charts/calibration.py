"""Reliability curves."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from refusal_core.charts.theme import INK, NEUTRAL, PERCENT_AXIS, Chart, Colours
from refusal_core.outputs.calibration_sentences import bin_name
from refusal_core.outputs.numbers import percent
from refusal_core.stats.calibration import Calibration

_MOST_LABELLED_BINS = 15
_GRID_SIDE = 260
_TITLES = ("Stated confidence", "Decisions that were right")
_MARKS = ("Not shown over-confident", "Over-confident")


def reliability(
    calibration: Calibration,
    colour: str,
    x_title: str = _TITLES[0],
    y_title: str = _TITLES[1],
    marks: tuple[str, str] = _MARKS,
) -> Chart:
    return alt.LayerChart(
        data=pd.DataFrame(_rows(calibration, colour, marks)),
        layer=_layers(len(calibration.bins), (x_title, y_title), marks),
        height=380,
        description=f"{y_title} against {x_title.lower()}, by bin, with the range that chance "
        f"would give. ECE is {calibration.ece:.3f}.",
    )


def reliability_grid(calibrations: Mapping[str, Calibration], colours: Colours) -> Chart:
    """Many policies' curves as one chart, which costs little more to make than one curve."""
    frame = pd.DataFrame(
        {"Policy": policy} | row
        for policy, calibration in calibrations.items()
        for row in _rows(calibration, colours[policy], _MARKS)
    )
    bins = max(len(calibration.bins) for calibration in calibrations.values())
    header = alt.Header(title=None, labelFontSize=14, labelColor=INK, labelLimit=_GRID_SIDE)
    return alt.FacetChart(
        data=frame,
        facet=alt.Facet("Policy:N", sort=list(calibrations), header=header),
        spec=alt.LayerChart(layer=_layers(bins, _TITLES, _MARKS), width=_GRID_SIDE, height=210),
        columns=3,
        spacing=32,
        description="Each policy's decisions that were right against its stated confidence.",
    )


def _rows(calibration: Calibration, colour: str, marks: tuple[str, str]) -> list[dict[str, object]]:
    return [
        {
            "Bin": bin_name(found),
            "Responses": found.count,
            "Stated": percent(found.confidence),
            "Observed": percent(found.accuracy),
            "x": found.confidence,
            "y": found.accuracy,
            "from": found.low,
            "to": found.high,
            "chance_low": found.chance_low,
            "chance_high": found.chance_high,
            "mark": marks[found.overconfident],
            "line": colour,
            "point": INK if found.overconfident else colour,
        }
        for found in calibration.bins
    ]


def _layers(bins: int, titles: tuple[str, str], marks: tuple[str, str]) -> list[alt.Chart]:
    unit = alt.Scale(domain=[0, 1])
    x = alt.X("x:Q", title=titles[0], scale=unit, axis=PERCENT_AXIS)
    y = alt.Y("y:Q", title=titles[1], scale=unit, axis=PERCENT_AXIS)
    base = alt.Chart().encode(tooltip=["Bin:N", "Responses:Q", "Stated:N", "Observed:N"])
    shape = alt.Shape(
        "mark:N",
        scale=alt.Scale(domain=marks, range=["circle", "triangle-down"]),
        legend=alt.Legend(orient="bottom", title=None, values=[marks[1]], symbolFillColor=INK),
    )
    diagonal = alt.Chart().transform_aggregate(bins="count()")
    layers = [
        base.mark_line().encode(x, y, stroke=alt.Stroke("line:N", scale=None)),
        diagonal.mark_rule(color=NEUTRAL, strokeDash=[5, 4]).encode(
            x=alt.datum(0), y=alt.datum(0), x2=alt.datum(1), y2=alt.datum(1)
        ),
        base.mark_rect(color=NEUTRAL, opacity=0.22).encode(
            x="from:Q", x2="to:Q", y="chance_low:Q", y2="chance_high:Q"
        ),
        base.mark_point(size=130, opacity=1, filled=True, color=INK).encode(
            x, y, shape, fill=alt.Fill("point:N", scale=None)
        ),
    ]
    if bins <= _MOST_LABELLED_BINS:
        counts = alt.Text("Responses:Q", format=".3~s")
        layers.append(base.mark_text(dy=-13, fontSize=11, color=INK).encode(x, y, text=counts))
    return layers
