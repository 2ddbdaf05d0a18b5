"""Both rates of every policy, with their intervals and the noise floor."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from refusal_core.charts.theme import (
    INK,
    NEUTRAL,
    PERCENT_AXIS,
    Chart,
    Colours,
    rate_scale,
    rows_of,
)
from refusal_core.formatting.numbers import percent
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures

ROW_HEIGHT = 50


def both_rates(
    results: Sequence[PolicyFigures],
    comparisons: Sequence[PairFigures],
    titles: Mapping[str, str],
    colours: Colours,
    *,
    stacked: bool = False,
) -> Chart | None:
    """A panel for each metric in `titles`, on one scale so that neither is exaggerated."""
    rows = {metric: _rows(results, comparisons, metric, colours) for metric in titles}
    frames = {metric: pd.DataFrame(found) for metric, found in rows.items() if found}
    if not frames:
        return None
    scale = rate_scale(max(frame[["high", "band_high"]].max().max() for frame in frames.values()))
    width = 230 if stacked else 600 // len(frames)
    return alt.ConcatChart(
        concat=[_panel(frame, m, titles[m], scale, width) for m, frame in frames.items()],
        columns=1 if stacked else 2,
        spacing=30,
        resolve=alt.Resolve(scale={"y": "independent"}),
        description=" ".join(
            f"{titles[metric]}: " + "; ".join(row["said"] for row in rows[metric]) + "."
            for metric in frames
        ),
    )


def _rows(
    results: Sequence[PolicyFigures],
    comparisons: Sequence[PairFigures],
    metric: str,
    colours: Colours,
) -> list[dict[str, Any]]:
    rows = []
    for result in results:
        for name, rate, shape in (
            (result.policy, result.rates[metric], "circle"),
            (f"{result.policy}, automatic", result.automatic.get(metric), "diamond"),
        ):
            if rate:
                band = _noise_band(result, comparisons, metric) if shape == "circle" else None
                rows.append(
                    {
                        "Policy": name,
                        **{"value": rate.value, "low": rate.low, "high": rate.high},
                        **dict(zip(("band_low", "band_high"), band or (0.0, 0.0), strict=True)),
                        "label": percent(rate.value),
                        "said": f"{name} {percent(rate.value)}, "
                        f"from {percent(rate.low)} to {percent(rate.high)}",
                        "colour": colours[result.policy],
                        "shape": shape,
                    }
                )
    return rows


def _noise_band(
    result: PolicyFigures, comparisons: Sequence[PairFigures], metric: str
) -> tuple[float, float] | None:
    value = result.value(metric) or 0.0
    if not comparisons:
        floor = result.noise_floors.get(metric)
        return (min(floor.by_run), max(floor.by_run)) if floor else None
    for comparison in comparisons:
        found = comparison.metrics[metric]
        if comparison.candidate.policy == result.policy and found and found.floor:
            # Centred on no change, so the dot is outside just when the change exceeds the floor.
            centre = value - found.delta
            return max(centre - found.floor.value, 0), min(centre + found.floor.value, 1)
    return None


def _panel(
    frame: pd.DataFrame, metric: str, title: str, scale: alt.Scale, width: int
) -> alt.LayerChart:
    y = rows_of("Policy", frame["Policy"])
    y["axis"].labelPadding = 22  # Clear of a label that sits over a rate of zero.
    base = alt.Chart(frame).encode(y=y)
    x = alt.X(
        "value:Q",
        title=f"{METRICS[metric].label} (lower is better)",
        scale=scale,
        axis=PERCENT_AXIS,
    )
    coloured = base.encode(color=alt.Color("colour:N", scale=None))
    return alt.LayerChart(
        layer=[
            base.mark_bar(color=NEUTRAL, opacity=0.35, height=16).encode(
                x="band_low:Q", x2="band_high:Q"
            ),
            coloured.mark_rule(strokeWidth=3).encode(x="low:Q", x2="high:Q"),
            coloured.mark_point(filled=True, size=140, opacity=1).encode(
                x, shape=alt.Shape("shape:N", scale=None)
            ),
            base.mark_text(dy=-16, fontSize=13, fontWeight="bold", color=INK).encode(
                x, text="label:N"
            ),
        ],
        title=title,
        width=width,
        height=alt.Step(ROW_HEIGHT),
    )
