"""Which category fails most, and whether that is more than chance."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from refusal_core.stats.rates.rate import Rate, likely_counts, masses

ALPHA = 0.05
_DRAWS = 4_000


@dataclass(frozen=True)
class WeakestLink:
    category: str | None
    """None where there are no categories, or no failures."""
    stands_out: bool = False
    p: float | None = None
    """One-sided Fisher test against all other prompts, before correction."""
    tied_with: tuple[str, ...] = ()
    higher_but_small: tuple[str, ...] = ()
    """Categories with a higher rate, on too few prompts to stand out."""


@dataclass(frozen=True)
class Suspect:
    category: str
    chance_worst: float
    ruled_out: bool


@lru_cache(4_096)
def fisher_tail(x: int, n: int, other_x: int, other_n: int, *, mid: bool = False) -> float:
    """The chance of `x` or more failures in `n`, given the two groups' totals."""
    total = x + other_x
    k = likely_counts(n * total // (n + other_n), max(0, total - other_n), min(n, total))
    up = k[1:]
    mass = masses((n - up + 1) / up * (total - up + 1) / (other_n - total + up))
    return float(mass[k > x].sum() + mass[k == x].sum() * (0.5 if mid else 1))


def _size(rate: Rate) -> float:
    return rate.effective_prompts or rate.prompts


def _counts(rate: Rate) -> tuple[int, int]:
    """Failures and prompts as whole numbers, scaled down where the prompts are clustered."""
    size = round(_size(rate))
    return round(rate.events * size / rate.prompts), size


def weakest_link(rates: Mapping[str, Rate]) -> WeakestLink:
    failing = {name: rate for name, rate in rates.items() if rate.events > 0}
    if not failing:
        return WeakestLink(None)
    if len(rates) == 1:
        return WeakestLink(next(iter(rates)))
    counts = {name: _counts(rate) for name, rate in rates.items()}
    failures, prompts = map(sum, zip(*counts.values(), strict=True))
    p = {
        name: fisher_tail(x, n, failures - x, prompts - n)
        for name, (x, n) in counts.items()
        if name in failing
    }
    value = {name: round(rate.value, 12) for name, rate in failing.items()}
    standing = [name for name in failing if p[name] < ALPHA / len(rates)]
    worst = min(standing or failing, key=lambda name: (-value[name], p[name], name))
    return WeakestLink(
        category=worst,
        stands_out=bool(standing),
        p=p[worst],
        tied_with=tuple(name for name in failing if value[name] == value[worst] and name != worst),
        higher_but_small=tuple(name for name in failing if value[name] > value[worst]),
    )


def suspects(rates: Mapping[str, Rate]) -> tuple[Suspect, ...]:
    """Every category, the likeliest to be truly the worst first."""
    x = np.array([rate.events * _size(rate) / rate.prompts for rate in rates.values()])
    n = np.array([_size(rate) for rate in rates.values()])
    if len(rates) < 2 or not x.any():
        return ()
    pooled = (x.sum() + 0.5) / (n.sum() + 1)
    draws = np.random.default_rng(0).beta(
        x + 2 * pooled, n - x + 2 * (1 - pooled), (_DRAWS, len(x))
    )
    chance = np.bincount(draws.argmax(axis=1), minlength=len(x)) / _DRAWS
    highest_first = sorted(rates.values(), key=lambda rate: -rate.value)

    def ruled_out(rate: Rate) -> bool:
        return any(
            fisher_tail(*_counts(other), *_counts(rate), mid=True) < ALPHA / (len(rates) - 1)
            for other in highest_first
            if other.value > rate.value
        )

    found = [
        Suspect(name, float(chance[at]), ruled_out(rate))
        for at, (name, rate) in enumerate(rates.items())
    ]
    return tuple(sorted(found, key=lambda suspect: -suspect.chance_worst))
