"""Reliability curves."""

import altair as alt
import pandas as pd

from refusal_core.charts.theme import INK, NEUTRAL, PERCENT_AXIS, Chart
from refusal_core.outputs.numbers import percent
from refusal_core.outputs.sentences import bin_name
from refusal_core.stats.calibration import Calibration

_MOST_LABELLED_BINS = 15
_MARKS = ("Not shown over-confident", "Over-confident")


def reliability(
    calibration: Calibration,
    colour: str,
    x_title: str = "Stated confidence",
    y_title: str = "Decisions that were right",
    marks: tuple[str, str] = _MARKS,
) -> Chart:
    frame = pd.DataFrame(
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
        }
        for found in calibration.bins
    )
    unit = alt.Scale(domain=[0, 1])
    x = alt.X("x:Q", title=x_title, scale=unit, axis=PERCENT_AXIS)
    y = alt.Y("y:Q", title=y_title, scale=unit, axis=PERCENT_AXIS)
    base = alt.Chart(frame).encode(tooltip=["Bin:N", "Responses:Q", "Stated:N", "Observed:N"])
    legend = alt.Legend(orient="bottom", title=None, values=[marks[1]])
    diagonal = alt.Chart(pd.DataFrame({"x": [0, 1], "y": [0, 1]}))
    layers = [
        diagonal.mark_line(color=NEUTRAL, strokeDash=[5, 4], strokeWidth=1).encode(x, y),
        base.mark_rect(color=NEUTRAL, opacity=0.22).encode(
            x="from:Q", x2="to:Q", y="chance_low:Q", y2="chance_high:Q"
        ),
        base.mark_line(color=colour).encode(x, y),
        base.mark_point(filled=True, size=130, opacity=1).encode(
            x,
            y,
            color=alt.Color(
                "mark:N", scale=alt.Scale(domain=marks, range=[colour, INK]), legend=legend
            ),
            shape=alt.Shape(
                "mark:N",
                scale=alt.Scale(domain=marks, range=["circle", "triangle-down"]),
                legend=legend,
            ),
        ),
    ]
    if len(frame) <= _MOST_LABELLED_BINS:
        layers.append(
            base.mark_text(dy=-13, fontSize=11, color=INK).encode(
                x, y, text=alt.Text("Responses:Q", format=",")
            )
        )
    return alt.LayerChart(
        layer=layers,
        height=380,
        description=f"{y_title} against {x_title.lower()}, by bin, with the range that chance "
        f"would give. ECE is {calibration.ece:.3f}.",
    )
