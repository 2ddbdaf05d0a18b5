"""One mix of categories for policies whose prompts cannot be paired.

Without it, a file with more of the easy prompts would look better.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np
import pandas as pd

from refusal_core.stats.comparison.coverage import MOST_LOST, MOST_LOST_OF_A_CATEGORY, Gap
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.rate import Rate, wilson


class Mix:
    """Each category's mean share of a rate's prompts, if half of the policies or more have it."""

    def __init__(self, policies: Sequence[PolicyData], metric: str) -> None:
        self._metric, self._data = metric, {data.name: data for data in policies}
        self._rates = {
            data.name: data.outcomes(metric).rates(
                data.slices or {"": np.arange(data.prompt_count)}
            )
            for data in policies
        }
        sizes = {p: {c: r.prompts for c, r in own.items()} for p, own in self._rates.items() if own}
        self._sizes = pd.DataFrame(sizes, dtype=float).fillna(0)
        held_by = (self._sizes > 0).mean(axis=1)
        shares = (self._sizes / self._sizes.sum()).mean(axis=1)[held_by >= 0.5]
        self._shares, self._unusual = shares / shares.sum(), held_by <= 0.5

    def gaps(self, policy: str) -> Iterator[Gap]:
        """It has far fewer prompts than most, or lacks usual categories, or has unusual ones."""
        if policy not in self._sizes:
            return
        own = self._sizes[policy]
        total, usual = int(own.sum()), int(median_low(self._sizes.sum()))
        absent = self._shares[own[self._shares.index] == 0].sum()
        if total < usual * MOST_LOST_OF_A_CATEGORY:
            yield Gap(self._metric, policy, usual - total, usual, usual - total)
        elif absent > MOST_LOST:
            lost = max(round(absent * usual), 1)
            yield Gap(self._metric, policy, lost, usual, lost)
        elif (unusual := int(own[self._unusual].sum())) > MOST_LOST * total:
            yield Gap(self._metric, policy, unusual, total, unusual)

    def matched(self, policy: str, rate: Rate) -> Rate:
        """A policy's rate as it would be at this mix, with the width that the weights add."""
        own, outcomes = self._rates[policy], self._data[policy].outcomes(self._metric)
        parts = {str(name): share for name, share in self._shares.items() if name in own}
        if not parts or (raw := outcomes.rate()) is None:
            return rate
        shares = np.array(list(parts.values())) / sum(parts.values())
        values, sizes = np.array([(own[name].value, own[name].prompts) for name in parts]).T
        if np.allclose(shares, sizes / raw.prompts):
            return rate
        value = float(np.clip(rate.value + shares @ values - raw.value, 0, 1))
        efficiency = 1 / float(shares**2 @ (raw.prompts / sizes))
        size = outcomes.size(np.flatnonzero(outcomes.responses)) * efficiency
        low, high = wilson(value, size)
        return replace(rate, value=value, low=low, high=high, events=value * rate.prompts)
