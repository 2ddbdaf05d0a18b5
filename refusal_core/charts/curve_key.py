"""The colours, dashes and legend of curves that share one chart."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import altair as alt

from refusal_core.charts.theme import Colours, short_labels
from refusal_core.formatting.plain_text import short_names

_ROW_HEIGHT = 18
_DASHES = ((1, 0), (7, 4), (2, 3), (9, 3, 2, 3))


@dataclass(frozen=True)
class CurveKey:
    names: tuple[str, ...]
    colours: tuple[str, ...]
    letters: int
    """Roughly how many fit across the chart."""

    @classmethod
    def of(cls, names: Iterable[str], colours: Colours, letters: int) -> "CurveKey":
        distinct = tuple(dict.fromkeys(names))
        return cls(distinct, tuple(colours[name] for name in distinct), letters)

    @property
    def _most_letters(self) -> int:
        return 44 if len(self.names) <= 2 else 23

    @property
    def _columns(self) -> int:
        longest = max(map(len, short_names(self.names, self._most_letters).values()))
        symbol_and_gap = 9 if self._shares_colours else 6
        return max(self.letters // (longest + symbol_and_gap), 1)

    @property
    def _shares_colours(self) -> bool:
        return len(set(self.colours)) < len(self.colours)

    @property
    def extra_height(self) -> int:
        """What the rows after the first would otherwise take from the plot."""
        return _ROW_HEIGHT * (math.ceil(len(self.names) / self._columns) - 1)

    def _legend(self) -> alt.Legend:
        return alt.Legend(
            orient="top",
            title=None,
            columns=self._columns,
            rowPadding=2,
            labelExpr=short_labels(self.names, self._most_letters),
            labelLimit=0,
            symbolOpacity=1,
            symbolType="stroke" if self._shares_colours else "circle",
            symbolSize=400 if self._shares_colours else alt.Undefined,
        )

    def colour(self, field: str, *, legend: bool = True) -> alt.Color:
        scale = alt.Scale(domain=list(self.names), range=list(self.colours))
        return alt.Color(f"{field}:N", scale=scale, legend=self._legend() if legend else None)

    def dashes(self, field: str, *, legend: bool = True) -> dict[str, Any]:
        """An encoding for lines, which tells apart those of one colour. Empty if none share."""
        if not self._shares_colours:
            return {}
        turns = (self.colours[:at].count(colour) for at, colour in enumerate(self.colours))
        scale = alt.Scale(
            domain=list(self.names), range=[list(_DASHES[turn % len(_DASHES)]) for turn in turns]
        )
        key = self._legend() if legend else None
        return {"strokeDash": alt.StrokeDash(f"{field}:N", scale=scale, legend=key)}
