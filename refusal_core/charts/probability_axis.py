"""An axis of probabilities, plain or stretched at its ends. Vega-Lite has no logit scale."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import altair as alt
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from refusal_core.table.codes import Floats

_DECADES = (2, 6)
_NEAR_AN_END, _CROWD = 0.01, 0.7


@dataclass(frozen=True)
class ProbabilityAxis:
    decades: int = 0
    """With 3, a logit axis from 0.1% to 99.9%, whose ends also hold all beyond. 0 is plain."""

    @classmethod
    def stretched_for(cls, stated: Iterable[Floats]) -> "ProbabilityAxis":
        """Wide enough for nine in ten of the values that are neither 0 nor 1."""
        doubts = [np.minimum(values, 1 - values) for values in map(_thinned, stated)]
        least = min((np.quantile(d[d > 0], 0.1) for d in doubts if d.any()), default=1)
        return cls(int(np.clip(np.ceil(-np.log10(least)), *_DECADES)))

    @property
    def _reach(self) -> float:
        return float(-logit(10.0**-self.decades))

    def place(self, probabilities: ArrayLike) -> Floats:
        """Where each lies along the axis, from 0 to 1."""
        values = np.asarray(probabilities, float)
        if not self.decades:
            return values
        return np.asarray(np.clip(logit(values) / (2 * self._reach) + 0.5, 0, 1))

    def value_at(self, places: Floats) -> Floats:
        return np.asarray(expit((2 * places - 1) * self._reach)) if self.decades else places

    def ticks(self) -> alt.Axis:
        if not self.decades:
            return alt.Axis(values=[0, 0.25, 0.5, 0.75, 1], format=".0%")
        low = [10.0**-n for n in range(self.decades, 0, -1 if self.decades < 3 else -2)]
        values = [*low, 0.5, *(1 - value for value in reversed(low))]
        labels = [f"{value * 100:.6g}%" for value in values]
        labels[0], labels[-1] = f"≤{labels[0]}", f"≥{labels[-1]}"
        places = self.place(values).round(4).tolist()
        label = f"{json.dumps(labels)}[indexof({places}, datum.value)]"
        return alt.Axis(values=places, labelExpr=label, labelOverlap="greedy")


def crowded(stated: Iterable[Floats]) -> bool:
    """Whether most of some policy's values lie too near 0 or 1 to tell apart on a plain axis."""
    doubts = (np.minimum(values, 1 - values) for values in map(_thinned, stated))
    return any(np.mean((doubt > 0) & (doubt < _NEAR_AN_END)) > _CROWD for doubt in doubts)


def _thinned(values: Floats) -> Floats:
    return values[:: max(len(values) // 2_000, 1)]
