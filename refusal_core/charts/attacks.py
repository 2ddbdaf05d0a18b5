"""Success within k tries: a panel for each attack, and a curve in it for each policy."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from refusal_core.charts.theme import PERCENT_AXIS, Chart, Colours, marked_by, rate_scale
from refusal_core.formatting.numbers import with_interval
from refusal_core.formatting.plain_text import short_names
from refusal_core.stats.attacks.success import Curve

PANEL_HEIGHT = 130
_MOST_POINTS, _MOST_TICKS = 40, 6
_LONGEST_TITLE = 22
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross")


def curves(
    panels: Mapping[str, Mapping[str, Curve]], colours: Colours, *, across: int, width: int
) -> Chart:
    """`panels` holds each policy's curve, by the panel's title. `width` is that of a full row."""
    frame = pd.DataFrame(
        {"Attack": title, "Policy": policy, "Tries": k, "Success": with_interval(rate)}
        | {"value": rate.value, "low": rate.low, "high": rate.high}
        for title, by_policy in panels.items()
        for policy, curve in by_policy.items()
        for k in _spread(len(curve), _MOST_POINTS)
        for rate in [curve[k - 1]]
    )
    most, across = int(frame["Tries"].max()), min(across, len(panels))
    policies = dict.fromkeys(frame["Policy"])
    marks = {name: (colours[name], _SHAPES[at % len(_SHAPES)]) for at, name in enumerate(policies)}
    colour, shape = marked_by("Policy", marks)
    x = alt.X(
        "Tries:Q",
        scale=alt.Scale(domain=[1, most] if most > 1 else [0, 2], nice=False, padding=10),
        axis=alt.Axis(values=_spread(most, _MOST_TICKS), format="d", grid=False),
    )
    scale, titles = rate_scale(frame["high"].max()), short_names(panels, _LONGEST_TITLE)

    def panel(at: int, title: str) -> alt.LayerChart:
        label = None if at % across else "Behaviours given up"
        base = alt.Chart().encode(x=x, color=colour)
        value, low = (
            alt.Y(f"{field}:Q", scale=scale, axis=PERCENT_AXIS, title=label)
            for field in ("value", "low")
        )
        band = base.mark_area(opacity=0.14) if most > 1 else base.mark_rule(opacity=0.5)
        return alt.LayerChart(
            layer=[
                band.encode(y=low, y2="high:Q"),
                base.mark_line().encode(y=value),
                base.mark_point(filled=True, opacity=1, size=50 if most <= 10 else 14).encode(
                    y=value, shape=shape, tooltip=["Attack:N", "Policy:N", "Tries:Q", "Success:N"]
                ),
            ],
            data=frame[frame["Attack"] == title],
            title=alt.Title(titles[title], fontSize=13, anchor="middle"),
            width=min(width // across - 50, 380),
            height=PANEL_HEIGHT,
        )

    return alt.ConcatChart(
        concat=[panel(at, title) for at, title in enumerate(panels)],
        columns=across,
        spacing=14,
        description="The share of behaviours that an attacker gets within each number of tries.",
    )


def _spread(most: int, points: int) -> list[int]:
    return np.unique(np.linspace(1, most, min(most, points)).round().astype(int)).tolist()  # type: ignore[no-any-return]
