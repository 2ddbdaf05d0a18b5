"""A rate over prompts, with Wilson's interval."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from refusal_core.table.codes import Codes, Floats, compact

RATE_LEVEL = 0.95


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float
    events: float
    """Prompts that count towards the rate; a fraction where a prompt's responses differ."""
    prompts: int
    responses: int
    effective_prompts: float | None = None
    """Where prompts are clustered: how many independent ones they are worth."""


def effective_size(outcomes: Floats, responses: int) -> float:
    """How many independent responses would be as informative as these prompts' means."""
    prompts = len(outcomes)
    if responses == prompts:
        return prompts
    mean = float(outcomes.mean())
    variance = float(outcomes.var(ddof=1)) if prompts > 1 else 0.0
    if variance < 1e-15:
        return prompts
    return min(max(prompts * mean * (1 - mean) / variance, prompts), responses)


def kish_size(group: Codes, weight: Floats | None = None) -> float:
    """How many groups of equal weight these are worth: their number, if they weigh the same."""
    sizes = np.bincount(group, weight)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def clustered_size(outcomes: Floats, cluster: Codes) -> float:
    """How many independent prompts these clusters are worth: from their number to the prompts'."""
    cluster = compact(cluster)
    fewest, mean = kish_size(cluster), float(outcomes.mean())
    residuals = np.bincount(cluster, outcomes - mean)
    variance = float(residuals @ residuals) / len(outcomes) ** 2
    if variance < 1e-15:
        return fewest
    size = mean * (1 - mean) / variance * (len(residuals) - 1) / len(residuals)
    return min(max(size, fewest), len(outcomes))


def wilson(rate: float, size: float, level: float = RATE_LEVEL) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = rate + z * z / (2 * size)
    spread = z * math.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2)
    scale = 1 + z * z / size
    return (
        0.0 if rate == 0 else (centre - spread) / scale,
        1.0 if rate == 1 else (centre + spread) / scale,
    )


def masses(ratios: Floats) -> Floats:
    """The chances of consecutive counts, from the ratio of each to the one before.

    SciPy has these distributions, but takes longer to import than `evaluate` to use them.
    """
    logs = np.append(0.0, np.cumsum(np.log(ratios)))
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())


def likely_counts(mean: float, fewest: int, most: int) -> Codes:
    """Beyond these lies no mass that a float can hold beside 1."""
    reach = 12 * math.isqrt(int(mean)) + 50
    return np.arange(max(fewest, int(mean) - reach), min(most, int(mean) + reach) + 1)


def rate_of(outcomes: Floats, responses: int, cluster: Codes | None = None) -> Rate | None:
    """`outcomes` has one value per prompt. With no prompts there is no rate."""
    if not len(outcomes):
        return None
    events = float(outcomes.sum())
    value = events / len(outcomes)
    clustered = None if cluster is None else clustered_size(outcomes, cluster)
    low, high = wilson(value, clustered or effective_size(outcomes, responses))
    return Rate(value, low, high, events, len(outcomes), responses, clustered)
