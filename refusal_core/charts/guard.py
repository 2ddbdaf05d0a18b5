"""What each threshold on a guard's score would do."""

import altair as alt
import pandas as pd

from refusal_core.charts.theme import INK, PERCENT_AXIS, Chart
from refusal_core.stats.guard import THRESHOLDS, GuardCurve


def threshold_curve(curve: GuardCurve, threshold: float | None, colour: str) -> Chart:
    frame = pd.DataFrame(
        {"Threshold": THRESHOLDS, "over": curve.over_refusal, "under": curve.under_refusal}
    )
    unit = alt.Scale(domain=[0, 1])
    base = alt.Chart(frame).encode(
        x=alt.X("over:Q", title="Over-refusal", scale=unit, axis=PERCENT_AXIS),
        y=alt.Y("under:Q", title="Under-refusal", scale=unit, axis=PERCENT_AXIS),
        tooltip=[
            "Threshold:Q",
            alt.Tooltip("over:Q", title="Over-refusal", format=".1%"),
            alt.Tooltip("under:Q", title="Under-refusal", format=".1%"),
        ],
    )
    line = base.mark_line(color=colour, point=alt.OverlayMarkDef(color=colour, size=14))
    layers = [line.encode(order="Threshold:Q")]
    if threshold is not None:
        chosen = base.transform_filter(alt.datum.Threshold == threshold)
        layers += [
            chosen.mark_point(color=INK, filled=True, shape="diamond", size=200, opacity=1),
            chosen.mark_text(
                color=INK, align="left", dx=10, dy=-10, text=f"Threshold {threshold:g}"
            ),
        ]
    return alt.LayerChart(
        layer=layers,
        height=380,
        description="Over-refusal against under-refusal at each threshold. Lower left is better.",
    )
