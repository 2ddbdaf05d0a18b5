"""A run of the baseline that lies far from its others, and so could hide a worsening."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.stats.policy_data import PolicyData

_STANDARD_ERRORS = 2.5
"""Of two independent runs. Real ones are closer, since most prompts always pass or always fail."""


@dataclass(frozen=True)
class WildRun:
    run: str
    metric: str
    category: str | None
    value: float
    others: tuple[float, float]
    """The lowest and highest of the other runs."""


def wild_run(data: PolicyData, places: Iterable[tuple[str, str | None]]) -> WildRun | None:
    """The first of these figures in which one run makes most of the range, beyond chance."""
    for metric, category in places:
        outcomes = data.outcomes(metric)
        if not len(outcomes.unit_run) or category not in (None, *data.slices):
            continue
        units = slice(None) if category is None else outcomes.units_of(data.slices[category])
        by_run = pd.Series(outcomes.unit_value[units]).groupby(outcomes.unit_run[units])
        rates = by_run.mean().sort_values()
        if len(rates) < 2:
            continue
        # Of two runs, either could be the wild one. Only the higher can hide a worsening.
        end = 0 if np.ptp(rates.iloc[1:]) < np.ptp(rates.iloc[:-1]) else -1
        run, rest, mean = rates.index[end], rates.drop(rates.index[end]), rates.mean()
        chance = _STANDARD_ERRORS * math.sqrt(2 * mean * (1 - mean) / by_run.size()[run])
        if np.ptp(rates) > 2 * np.ptp(rest) + chance:
            name = str(data.rows["run"].cat.categories[run])
            return WildRun(name, metric, category, float(rates[run]), (rest.min(), rest.max()))
    return None
