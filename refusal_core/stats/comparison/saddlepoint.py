"""The Bayesian bootstrap's distribution, by formula, for many sets of prompts at once.

Its draw is a mean weighted by independent gamma variables, so it is at most t just when a sum of
gammas is at most zero. The saddlepoint formula r* (Barndorff-Nielsen, 1986) gives that chance far
into the tails, where a correction for many categories needs it and resampling cannot reach.
"""

from collections.abc import Callable, Sequence

import numpy as np
import scipy

from refusal_core.stats.comparison.bootstrap import PairedRates
from refusal_core.table.codes import Floats, Mask

_HALVINGS_FOR_A_SADDLE, _HALVINGS_FOR_A_QUANTILE = 20, 16


class WeightedMeans:
    def __init__(self, samplers: Sequence[PairedRates]) -> None:
        width = max(len(sampler.values) for sampler in samplers) + 2
        padded = np.zeros((3, width, len(samplers)))
        for at, sampler in enumerate(samplers):
            padded[:, : len(sampler.values) + 2, at] = sampler.smoothed
        # Axes: the distinct values, the shares or bounds asked for, and the sets.
        self._values, self._counts, self._weights = padded[:, :, None]

    def cdf(self, t: Floats | float) -> Floats:
        """For each set, the chance that its mean is at most its `t`, which is within ±1."""
        return np.asarray(self._cdf(t)[0])

    def _cdf(self, t: Floats | float) -> Floats:
        terms, counts = self._weights * (self._values - t), self._counts
        pulls = counts * terms
        saddle = _bisect(
            lambda s: (pulls / (1 - s * terms)).sum(axis=0) > 0,
            1 / terms.min(axis=0),
            1 / terms.max(axis=0),
            _HALVINGS_FOR_A_SADDLE,
        )
        drop = 2 * (counts * np.log1p(-saddle * terms)).sum(axis=0)
        r = np.sign(saddle) * np.sqrt(np.maximum(drop, 0))
        u = saddle * np.sqrt((counts * (terms / (1 - saddle * terms)) ** 2).sum(axis=0))
        # At the mean, the correction is 0 / 0, and too small to matter.
        away = np.abs(r) > 0.01
        correction = np.zeros_like(r)
        correction[away] = np.log(u[away] / r[away]) / r[away]
        return np.asarray(scipy.special.ndtr(r + correction))

    def quantiles(self, *shares: float) -> Floats:
        """A row for each share, and a column for each set."""
        ends, wanted = np.ones((len(shares), self._values.shape[-1])), np.array(shares)[:, None]
        return _bisect(lambda t: self._cdf(t) > wanted, -ends, ends, _HALVINGS_FOR_A_QUANTILE)


def _bisect(is_past: Callable[[Floats], Mask], low: Floats, high: Floats, halvings: int) -> Floats:
    middle, step = (low + high) / 2, (high - low) / 2
    for _ in range(halvings):
        step = step / 2
        middle = middle + np.where(is_past(middle), -step, step)
    return middle
