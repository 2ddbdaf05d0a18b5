"""A rate over prompts, with Wilson's interval."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from refusal_core.table.codes import Floats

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


def wilson(rate: float, size: float) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + RATE_LEVEL) / 2)
    centre = rate + z * z / (2 * size)
    spread = z * math.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2)
    scale = 1 + z * z / size
    return (
        0.0 if rate == 0 else (centre - spread) / scale,
        1.0 if rate == 1 else (centre + spread) / scale,
    )


def rate_of(outcomes: Floats, responses: int) -> Rate | None:
    """`outcomes` has one value per prompt. With no prompts there is no rate."""
    if not len(outcomes):
        return None
    events = float(outcomes.sum())
    value = events / len(outcomes)
    low, high = wilson(value, effective_size(outcomes, responses))
    return Rate(value, low, high, events, len(outcomes), responses)
