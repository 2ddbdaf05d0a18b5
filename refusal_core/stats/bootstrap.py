"""Resampled differences. All work on patterns or sums, so cost hardly grows with the prompts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc

from refusal_core.stats.rates import effective_size
from refusal_core.table.codes import Floats

_MOST_WEIGHTED_PROMPTS = 5_000
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class PairedRates:
    """Per-prompt differences, candidate − baseline, as distinct values and their counts."""

    values: Floats
    counts: Floats

    @classmethod
    def of(cls, differences: Floats) -> "PairedRates":
        # Rounding keeps 1/3 − 0 and 1 − 2/3 one pattern.
        values, counts = np.unique(np.round(differences, 12), return_counts=True)
        return cls(values, counts.astype(float))

    @property
    def delta(self) -> float:
        return round(float(self.values @ self.counts / self.counts.sum()), 12) + 0.0

    def draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        """The Bayesian bootstrap, with one pseudo-prompt each way so that rare events count."""
        values, counts = np.append(self.values, [-1, 1]), np.append(self.counts, [1, 1])
        return rng.dirichlet(counts, resamples) @ values

    def classic_draws(self, resamples: int, rng: np.random.Generator) -> Floats:
        prompts = int(self.counts.sum())
        return rng.multinomial(prompts, self.counts / prompts, resamples) @ self.values / prompts

    @property
    def exact_p(self) -> float | None:
        """McNemar's mid-p, where every prompt differs wholly or not at all."""
        if not np.isin(self.values, (-1, 0, 1)).all():
            return None

        fewer, more = sorted(float(self.counts[self.values == way].sum()) for way in (-1, 1))
        return min(1.0, 2 * float(betainc(more + 1, fewer + 1, 0.5)))


@dataclass(frozen=True, eq=False)
class UnpairedRates:
    """Two policies' per-prompt outcomes, with no prompt in common."""

    means: tuple[float, float]
    sizes: tuple[float, float]
    exact_p = None

    @classmethod
    def of(cls, baseline: tuple[Floats, int], candidate: tuple[Floats, int]) -> "UnpairedRates":
        means = (float(baseline[0].mean()), float(candidate[0].mean()))
        return cls(means, (effective_size(*baseline), effective_size(*candidate)))

    @property
    def delta(self) -> float:
        return self.means[1] - self.means[0]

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
