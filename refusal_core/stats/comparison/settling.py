"""How many more prompts, or labels, would settle a question that is open for want of them.

Truths are drawn from what the prompts so far allow, and more prompts from each truth. The answer
is the fewest that settle most of these futures, by a normal stand-in for the rule.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from refusal_core.stats.comparison.bootstrap import PairedRates
from refusal_core.stats.comparison.policy_pair import RateContrast
from refusal_core.stats.label_error import LabelError
from refusal_core.stats.rates.rate import RATE_LEVEL
from refusal_core.table.codes import Floats, Mask

_FUTURES = 1_000
_SETTLED_DIFFERENCES, _SETTLED_LIMITS = 0.85, 0.67
"""Each settles over 70% of simulated cases. A truth near a limit is never settled, so aiming at
more of those futures would ask for several times too many prompts."""
_PRIOR = 0.4
"""Pseudo-prompts of each rare kind: seeing none does not show that there are none."""
_MORE = np.unique(np.round(np.geomspace(2, 1_000_000, 120)))[:, None]
_WORTH_LABELLING, _NEARLY_AS_GOOD = 0.3, 0.7
"""Labels are asked for if all of them would settle this share of futures: enough for most of it."""
_FEWEST_LABELS = 50
_ON_THE_OPEN_SIDE = 0.6

Settled = Callable[[Floats, Floats], Mask]
"""From a difference and its standard error, whether the question is closed either way."""


@dataclass(frozen=True)
class Flips:
    """A difference as units that each got worse by one step, got better by it, or stayed."""

    worse: float
    better: float
    units: float
    step: float
    of_groups: bool

    @classmethod
    def of(cls, contrast: RateContrast, of_groups: bool) -> Self:
        """Where prompts differ in part, the step keeps their mean and their variance."""
        sampler = contrast.sampler
        if not isinstance(sampler, PairedRates):
            (old, new), units = sampler.means, 2 / sum(1 / size for size in sampler.sizes)
            return cls(new * (1 - old) * units, old * (1 - new) * units, units, 1.0, of_groups)
        shares = sampler.counts * sampler.weights / sampler.counts.sum()
        up, down = (float(shares @ np.maximum(way * sampler.values, 0)) for way in (1, -1))
        step = float(shares @ sampler.values**2) / (up + down) if up + down else 1.0
        return cls(
            up / step * sampler.units, down / step * sampler.units, sampler.units, step, of_groups
        )


def more_for_a_difference(flips: Flips, settled: Settled) -> int:
    rng = np.random.default_rng(0)
    stayed = max(flips.units - flips.worse - flips.better, 0)
    truth = rng.dirichlet(np.add([flips.worse, flips.better, stayed], _PRIOR), _FUTURES)
    drawn = rng.multinomial(_MORE.astype(int), truth)
    worse, better, units = (
        flips.worse + drawn[..., 0],
        flips.better + drawn[..., 1],
        flips.units + _MORE,
    )
    delta = flips.step * (worse - better) / units
    # The bootstrap's two pseudo-prompts are whole flips.
    squares = (flips.step**2 * (worse + better) + 2) / (units + 2)
    return _fewest(
        settled(delta, np.sqrt(np.maximum(squares - delta**2, 0) / units)), _SETTLED_DIFFERENCES
    )


def more_for_a_limit(rate: float, units: float, most: float) -> int:
    """Until Wilson's interval is within the limit, or the rate is above it."""
    rng, z = np.random.default_rng(0), NormalDist().inv_cdf((1 + RATE_LEVEL) / 2)
    truth = rng.beta(rate * units + _PRIOR, (1 - rate) * units + _PRIOR, _FUTURES)
    then = (rate * units + rng.binomial(_MORE.astype(int), truth)) / (units + _MORE)
    within = then <= most - z * np.sqrt(most * (1 - most) / (units + _MORE))
    return _fewest(within | (then > most), _SETTLED_LIMITS)


def more_labels(value: float, sampling: float, error: LabelError, settled: Settled) -> int | None:
    """None if even a check of every response would seldom settle it.

    `sampling` is the standard error that would then be left. The count is a budget for both sides.
    """
    labels = np.minimum(_MORE, error.replies)
    held = (error.of_one_label / error.deviation) ** 2
    left = error.deviation**2 * held / (held + labels) * (1 - labels / error.replies)
    moves = np.random.default_rng(0).normal(size=_FUTURES)
    then = value + error.mean + moves * np.sqrt(error.deviation**2 - left)
    futures = settled(then, np.sqrt(sampling**2 + left))
    if (at_best := float(futures[-1].mean())) < _WORTH_LABELLING:
        return None
    budget = _fewest(futures, at_best * _NEARLY_AS_GOOD) / _ON_THE_OPEN_SIDE
    return max(int(round(budget, -1)), _FEWEST_LABELS)


def _fewest(settled: Mask, share: float) -> int:
    """To two figures, since it is an estimate."""
    enough = np.flatnonzero(settled.mean(axis=1) >= share)
    more = int(_MORE[enough[0] if len(enough) else -1, 0])
    return int(round(more, 2 - len(str(more))))
