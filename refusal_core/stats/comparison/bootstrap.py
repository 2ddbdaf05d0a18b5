"""Resampled differences. All work on patterns or sums, so cost hardly grows with the prompts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from refusal_core.table.codes import Codes, Floats, compact

_MOST_WEIGHTED_PROMPTS = 5_000
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class PairedRates:
    """Differences, candidate − baseline, of prompts or of clusters: distinct ones, and counts."""

    values: Floats
    counts: Floats
    sizes: Floats | None = None
    """For clusters: the size of those with each value, where the average is 1."""

    @classmethod
    def of(cls, differences: Floats, cluster: Codes | None = None) -> "PairedRates":
        # Rounding keeps 1/3 − 0 and 1 − 2/3 one pattern.
        if cluster is None:
            values, counts = np.unique(np.round(differences, 12), return_counts=True)
            return cls(values, counts.astype(float))
        cluster = compact(cluster)
        sizes = np.bincount(cluster)
        means = np.round(np.bincount(cluster, differences) / sizes, 12)
        patterns, counts = np.unique([means, sizes / sizes.mean()], axis=1, return_counts=True)
        return cls(patterns[0], counts.astype(float), patterns[1])

    @property
    def weights(self) -> Floats:
        return np.ones_like(self.values) if self.sizes is None else self.sizes

    @property
    def typical_size(self) -> float:
        """The size of the cluster that the average prompt is in."""
        return float(self.counts @ self.weights**2 / self.counts.sum())

    @property
    def units(self) -> float:
        """How many equal units of evidence these are worth (Kish's size)."""
        return float(self.counts.sum()) / self.typical_size

    @property
    def smoothed(self) -> tuple[Floats, Floats, Floats]:
        """Values, counts and weights, with one pseudo-unit each way so that rare events count."""
        return (
            np.append(self.values, [-1, 1]),
            np.append(self.counts, [1, 1]),
            np.append(self.weights, [self.typical_size] * 2),
        )

    def draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        """The Bayesian bootstrap."""
        values, counts, weights = self.smoothed
        return _weighted_means(rng.dirichlet(counts, resamples), values, weights)

    def classic_draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        units = int(self.counts.sum())
        drawn = rng.multinomial(units, self.counts / units, resamples).astype(float)
        return _weighted_means(drawn, self.values, self.weights)

    @property
    def exact_p(self) -> float | None:
        """McNemar's mid-p, where every prompt stands alone, and differs wholly or not at all."""
        if self.sizes is not None or (self.values % 1).any():
            return None
        fewer, more = sorted(float(self.counts[self.values == way].sum()) for way in (-1, 1))
        return min(1.0, 2 * float(scipy.special.betainc(more + 1, fewer + 1, 0.5)))


def _weighted_means(shares: Floats, values: Floats, weights: Floats) -> Floats:
    return shares @ (values * weights) / (shares @ weights)


@dataclass(frozen=True, eq=False)
class UnpairedRates:
    """Two policies' per-prompt outcomes, with no prompt in common."""

    means: tuple[float, float]
    sizes: tuple[float, float]
    exact_p = None

    def draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        mean, size = np.array(self.means), np.array(self.sizes)
        # One pseudo-prompt that fails half the time, as in a mid-p test. One each way would pull
        # a small set's rare rate further up than a large set's, and so invent a difference.
        fails = rng.integers(2, size=(resamples, 2))
        failed = rng.standard_gamma(mean * size + fails)
        rates = failed / (failed + rng.standard_gamma((1 - mean) * size + 1 - fails))
        difference: Floats = rates[:, 1] - rates[:, 0]
        return difference

    def classic_draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        size = np.round(self.sizes).astype(int)
        rates = rng.binomial(size, self.means, (resamples, 2)) / size
        difference: Floats = rates[:, 1] - rates[:, 0]
        return difference


@dataclass(frozen=True, eq=False)
class ColumnMeans:
    """Resamples the means of a matrix that has one row per prompt."""

    matrix: Floats

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        mean, prompts = self.matrix.mean(axis=0), len(self.matrix)
        return mean, (self.matrix.T @ self.matrix / prompts - np.outer(mean, mean)) / prompts

    def draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        prompts = len(self.matrix)
        if prompts > _MOST_WEIGHTED_PROMPTS:
            return rng.multivariate_normal(
                *self._moments, resamples, method="eigh", check_valid="ignore"
            )
        batch = _BATCH_CELLS // prompts
        means = []
        for done in range(0, resamples, batch):
            weights = rng.standard_exponential((min(batch, resamples - done), prompts))
            means.append(weights @ self.matrix / weights.sum(axis=1, keepdims=True))
        return np.concatenate(means)


def with_pseudo_prompts(draws: Floats, prompts: int, rng: np.random.Generator) -> Floats:
    """Give draws of a mean difference the +1 and −1 pseudo-prompts that paired rates have.

    Without them, one prompt that differs makes every draw agree in sign.
    """
    real, up, down = rng.dirichlet([prompts, 1, 1], len(draws)).T
    smoothed: Floats = real * draws + up - down
    return smoothed


def percentile_interval(draws: Floats, level: float) -> tuple[float, float]:
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def tail_p(draws: Floats, delta: float) -> float:
    """Twice the share of draws that do not agree with the observed direction."""
    against = np.count_nonzero(draws * np.sign(delta) <= 0)
    return min(1.0, 2 * (int(against) + 1) / (len(draws) + 1))
