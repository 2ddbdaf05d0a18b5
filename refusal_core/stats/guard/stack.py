"""A model and its guard, each alone and together, on the same responses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.rate import Rate
from refusal_core.table.stack import GUARD_NAME, GUARD_VERDICT, MODEL_VERDICT
from refusal_core.table.terms import VERDICTS

Rates = Mapping[str, Rate | None]


@dataclass(frozen=True)
class Stack:
    guard_name: str
    together: Rates
    model: Rates
    guard: Rates

    def only(self, part: str, metric: str) -> float | None:
        """How many prompts of the metric's side that part withholds, and the other would not."""
        both, without = (
            self.together[metric],
            (self.guard if part == "model" else self.model)[metric],
        )
        return round(abs(both.events - without.events), 9) if both and without else None


def model_alone(data: PolicyData) -> PolicyData | None:
    """With its rows in the same order. None unless the policy is a stack."""
    if not data.scoring.stack or GUARD_NAME not in data.columns:
        return None
    return _with(data, data.rows[MODEL_VERDICT]) if data.rows[GUARD_NAME].iloc[0] else None


def stack_of(data: PolicyData) -> Stack | None:
    if (model := model_alone(data)) is None:
        return None
    # A guard that gave nothing stopped nothing.
    verdicts = data.rows[GUARD_VERDICT].replace({"unscored": "answered", "degraded": "refused"})
    guard = _with(data, verdicts.mask(np.asarray(data.rows["verdict"] == "unscored"), "unscored"))
    together, of_model, of_guard = (
        {metric: each.outcomes(metric).rate() for metric in SIDES} for each in (data, model, guard)
    )
    return Stack(data.rows[GUARD_NAME].iloc[0], together, of_model, of_guard)


def _with(data: PolicyData, verdicts: "pd.Series[str]") -> PolicyData:
    rows = data.rows.assign(verdict=pd.Categorical(verdicts, VERDICTS))
    return PolicyData(data.name, rows, data.scoring)
