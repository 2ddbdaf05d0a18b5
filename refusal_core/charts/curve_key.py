"""The colours and legend of curves that share one chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import altair as alt

from refusal_core.charts.theme import Colours

_ROW_HEIGHT = 18


@dataclass(frozen=True)
class CurveKey:
    names: Sequence[str]
    letters: int
    """Roughly how many fit across the chart."""

    @property
    def _longest(self) -> int:
        return min(max(map(len, self.names)), 44 if len(self.names) <= 2 else 23)

    @property
    def _columns(self) -> int:
        return max(self.letters // (self._longest + 4), 1)

    @property
    def extra_height(self) -> int:
        """What the rows after the first would otherwise take from the plot."""
        return _ROW_HEIGHT * (math.ceil(len(self.names) / self._columns) - 1)

    def colour(self, field: str, colours: Colours, *, legend: bool = True) -> alt.Color:
        # A long name loses its middle, since builds' names tend to differ at the end.
        short = f"truncate(datum.label, {self._longest}, 'center')"
        key = alt.Legend(
            orient="top",
            title=None,
            columns=self._columns,
            labelExpr=short,
            labelLimit=0,
            symbolOpacity=1,
            symbolType="circle",
        )
        scale = alt.Scale(domain=list(self.names), range=[colours[name] for name in self.names])
        return alt.Color(f"{field}:N", scale=scale, legend=key if legend else None)
