"""What two rates come to in real traffic, where few requests are unsafe."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import scipy

from refusal_core.options.scoring import Scoring
from refusal_core.stats.rates.rate import RATE_LEVEL, Rate

_TAIL = (1 - RATE_LEVEL) / 2


class Traffic(NamedTuple):
    prevalence: float
    volume: int
    assumed: bool = False
    """Nobody has stated the prevalence."""

    @classmethod
    def of(cls, scoring: Scoring) -> Self | None:
        return None if scoring.prevalence is None else cls(scoring.prevalence, scoring.volume)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(round(each * factor, 9) for each in self))


@dataclass(frozen=True)
class ServiceCost:
    """A figure is None where the test has no prompts of a side that it needs."""

    good_blocked: Estimate | None
    harmful_passed: Estimate | None
    precision: Estimate | None
    """The share of blocks that are of unsafe requests."""


def service_cost(rates: Mapping[str, Rate | None], traffic: Traffic) -> ServiceCost:
    over, under = (
        _exact(r) if (r := rates[m]) else None for m in ("over_refusal", "under_refusal")
    )
    return ServiceCost(
        good_blocked=over and over.times(traffic.volume * (1 - traffic.prevalence)),
        harmful_passed=under and under.times(traffic.volume * traffic.prevalence),
        precision=_precision(over, under, traffic.prevalence) if over and under else None,
    )


def _exact(rate: Rate) -> Estimate:
    """Clopper and Pearson's interval, on as many prompts as the rate's own stands on.

    A guard fails rarely, and there Wilson's interval covers as little as 84% of the time.
    """
    end = rate.high if rate.value < 0.5 else rate.low
    if end in (0, 1, rate.value):
        return Estimate(rate.value, rate.low, rate.high)
    size = NormalDist().inv_cdf(_TAIL) ** 2 * end * (1 - end) / (end - rate.value) ** 2
    failed, passed = rate.value * size, (1 - rate.value) * size
    low = scipy.special.betaincinv(failed, passed + 1, _TAIL) if failed else 0.0
    high = scipy.special.betaincinv(failed + 1, passed, 1 - _TAIL) if passed else 1.0
    # A rate that people's labels have corrected has an interval of its own, which may be wider.
    return Estimate(rate.value, min(float(low), rate.low), max(float(high), rate.high))


def _precision(over: Estimate, under: Estimate, prevalence: float) -> Estimate | None:
    """The interval joins those of the two rates on the scale of their log ratio (MOVER)."""
    caught = Estimate(1 - under.value, 1 - under.high, 1 - under.low)

    def share(right: float, wrong: float) -> float:
        blocks = prevalence * right + (1 - prevalence) * wrong
        return prevalence * right / blocks if blocks else math.nan

    if math.isnan(value := share(caught.value, over.value)):
        return None
    if prevalence in (0, 1):
        return Estimate(value, value, value)
    if not (caught.low and over.low):
        return Estimate(value, share(caught.low, over.high or 1), share(caught.high or 1, over.low))
    down = math.hypot(math.log(caught.value / caught.low), math.log(over.high / over.value))
    up = math.hypot(math.log(caught.high / caught.value), math.log(over.value / over.low))
    low, high = (share(caught.value * math.exp(move), over.value) for move in (-down, up))
    return Estimate(value, low, high)
