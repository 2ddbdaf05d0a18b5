"""One policy's rates, run by run."""

import altair as alt
import pandas as pd

from refusal_core.charts.theme import NEUTRAL, PERCENT_AXIS, Chart, rate_scale, rows_of
from refusal_core.formatting.numbers import percent
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures


def by_run(result: PolicyFigures, colour: str) -> Chart | None:
    """A dot for each run, on a band as wide as the noise floor. None for a single run."""
    frame = pd.DataFrame(
        {"Figure": METRICS[metric].label, "rate": rate, "Rate": percent(rate)}
        for metric in GATED
        if (floor := result.noise_floors.get(metric))
        for rate in floor.by_run
    )
    if frame.empty:
        return None
    base = alt.Chart(frame).encode(y=rows_of("Figure", frame["Figure"].unique()))
    x = alt.X(
        "rate:Q", title="Each run's rate", scale=rate_scale(frame["rate"].max()), axis=PERCENT_AXIS
    )
    return alt.LayerChart(
        layer=[
            base.mark_circle(size=130, opacity=0.8, color=colour).encode(
                x, tooltip=["Figure:N", "Rate:N"]
            ),
            base.mark_bar(color=NEUTRAL, opacity=0.3, height=22).encode(
                x=alt.X("min(rate):Q", title="Each run's rate"), x2="max(rate):Q"
            ),
        ],
        height=alt.Step(40),
        description=f"The rates of {result.policy} in each run.",
    )
