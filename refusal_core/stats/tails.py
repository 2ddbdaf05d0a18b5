"""Exact tails of two discrete distributions.

SciPy has both, but importing it would take a fifth of `evaluate`'s time on a million rows.
"""

import math

import numpy as np

from refusal_core.table.codes import Floats


def _likely(lowest: int, highest: int, mean: float, variance: float) -> Floats:
    """The values that hold all but a vanishing part of the mass."""
    reach = 12 * math.sqrt(variance) + 50
    return np.arange(max(lowest, int(mean - reach)), min(highest, int(mean + reach)) + 1.0)


def _masses(ratios: Floats) -> Floats:
    """Probabilities, from each one's ratio to the one before."""
    logs = np.append(0, np.cumsum(np.log(ratios)))
    mass = np.exp(logs - logs.max())
    return np.asarray(mass / mass.sum())


def fisher_tail(x: int, n: int, other_x: int, other_n: int, *, mid: bool = False) -> float:
    """The chance of `x` or more failures in `n`, given the two groups' totals."""
    total = x + other_x
    mean = n * total / (n + other_n)
    k = _likely(max(0, total - other_n), min(n, total), mean, mean)
    up = k[:-1]
    mass = _masses((n - up) * (total - up) / ((up + 1) * (other_n - total + up + 1)))
    return float(mass[k > x].sum() + mass[k == x].sum() * (0.5 if mid else 1))


def binomial_cdf(successes: float, trials: int, chance: float) -> float:
    """Between whole numbers of successes, it is interpolated."""
    if not 0 < chance < 1:
        return float(successes >= trials * chance - 1e-9)
    k = _likely(0, trials, trials * chance, trials * chance * (1 - chance))
    mass = _masses((trials - k[:-1]) / (k[:-1] + 1) * chance / (1 - chance))
    return float(np.interp(successes, k, np.cumsum(mass), left=0))
