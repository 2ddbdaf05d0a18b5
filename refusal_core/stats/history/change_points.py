"""Split a series into settled stretches, where the steps between them stand out from its scatter.

The scatter is that of whole builds, so it holds any drift between runs. Places are positions among
the series' own builds.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from refusal_core.stats.history.rate_series import Series
from refusal_core.table.codes import Codes, Floats

FEWEST_ON_A_SIDE = 2
"""One build alone has not settled anywhere."""
FEWEST_BUILDS = 2 * FEWEST_ON_A_SIDE
_LIKELY_CUT = 7.35
"""The 95% point of the likelihood ratio for the place of a step (Siegmund, 1988)."""
_FALSELY_ODD = 0.1
"""As a share of the false changes that are allowed."""
_FEWEST_USUAL, _USUAL_SHARE = 3, 0.4
_POWER, _FEWEST_FLIPS = 0.8, 8
"""However steady the builds, the prompts must bear a step out, and that takes so many."""
_UNSETTLED, _FOR_A_SPELL = 3, 12
"""The last builds, which may begin a change; and how much more readily a spell is seen."""


@dataclass(frozen=True, eq=False)
class Step:
    before: Codes
    after: Codes
    earliest: int
    latest: int
    """The range of first builds that fit about as well."""
    p: float
    least: float
    """The share of this step that would just have stood out."""


@dataclass(frozen=True, eq=False)
class Split:
    series: Series
    stretches: tuple[Codes, ...]
    steps: tuple[Step, ...]
    odd: Codes
    """Builds far worse than their stretch, and so in none."""
    scatter: float
    """The variance of the levels within the stretches."""
    alpha: float

    def could_miss(self) -> float:
        """The rise that would be found four times in five, even with two builds on one side."""
        level, builds = self.series.levels[self.stretches[-1]].mean(), sum(map(len, self.stretches))
        if builds < FEWEST_BUILDS:
            return 1.0
        scatter = max(self.scatter, float(self.series.noise(level)))
        error = np.sqrt(scatter * (1 / FEWEST_ON_A_SIDE + 1 / (builds - FEWEST_ON_A_SIDE)))
        reach = _critical(builds, 2, self.alpha) + scipy.special.stdtrit(builds - 2, _POWER)
        before, after = self.series.unscaled(np.array([level, level + reach * error]))
        units = self.series.units
        return min(max(float(after - before), _FEWEST_FLIPS / units), 1.0)


def split(series: Series, alpha: float, family: float = 0.05) -> Split:
    """`alpha` is this series' share of `family`, the chance of any false change."""
    everything = np.arange(len(series.builds))
    found = _split(series, everything, everything[:0], alpha, family)
    if len(odd := _odd(found)):
        # They swell the scatter, and so may have hidden a step.
        found = _split(series, np.setdiff1d(everything, odd), odd, alpha, family)
    return found


def past_spells(found: Split) -> Codes:
    """The builds of bad spells that came and went, sought without the last few builds.

    A relapse that is too new to be a step swells the scatter, and so hides the first spell, which
    would then excuse the relapse. No finding rests on this, only the choice of a stretch.
    """
    kept, levels = np.concatenate(found.stretches)[:-_UNSETTLED], found.series.levels
    if len(kept) < 3 * FEWEST_ON_A_SIDE:
        return kept[:0]
    parts = _split(found.series, kept, found.odd, found.alpha * _FOR_A_SPELL, 1).stretches
    spells = (
        spell
        for before, spell, after in zip(parts, parts[1:], parts[2:], strict=False)
        if levels[spell].mean() > max(levels[before].mean(), levels[after].mean())
    )
    return np.concatenate([kept[:0], *spells])


def _split(series: Series, kept: Codes, odd: Codes, alpha: float, family: float) -> Split:
    """The best partition into the most stretches at which every step stands out."""
    levels, builds = series.levels[kept], len(kept)
    sums = np.append(0, np.cumsum(levels))
    for edges, squares in reversed(list(_partitions(levels, _most_parts(series, kept, alpha)))):
        lengths, parts = np.diff(edges), len(edges) - 1
        means, scatter = np.diff(sums[edges]) / lengths, squares / _freedom(builds, parts)
        t = np.abs(np.diff(means)) / np.sqrt(1 / lengths[1:] + 1 / lengths[:-1])
        critical = _critical(builds, parts, alpha)
        if (t <= critical * np.sqrt(scatter)).any():
            continue
        variances = np.maximum(scatter, series.noise((means[1:] + means[:-1]) / 2))
        t /= np.sqrt(variances)
        stretches = np.split(kept, edges[1:-1])
        both = list(pairwise(stretches))
        if (t > critical).all() and all(
            _lasts(series.levels[a], series.levels[b]) for a, b in both
        ):
            tails = 2 * scipy.special.stdtr(_freedom(builds, parts), -t)
            p = tails * _places(builds) * family / alpha
            steps = (
                Step(a, b, *_range(series, a, b, variances[at]), float(p[at]), critical / t[at])
                for at, (a, b) in enumerate(both)
            )
            return Split(series, tuple(stretches), tuple(steps), odd, scatter, alpha)
    return Split(series, (kept,), (), odd, float(levels.var(ddof=int(builds > 1))), alpha)


def _freedom(builds: int, parts: int) -> int:
    """Each stretch costs one degree, and so does each cut after the first."""
    return builds - parts - max(parts - 2, 0)


def _places(builds: int) -> int:
    return builds - FEWEST_BUILDS + 1


def _critical(builds: int, parts: int, alpha: float) -> float:
    """Bonferroni's bound, for every place at which a step could be."""
    return -float(scipy.special.stdtrit(_freedom(builds, parts), alpha / _places(builds) / 2))


def _most_parts(series: Series, kept: Codes, alpha: float) -> int:
    """Every second step takes its own share of the squared error, so a calm series has few."""
    if len(kept) < FEWEST_BUILDS:
        return 1
    levels = series.levels[kept]
    least = (
        series.noise(np.linspace(levels.min(), levels.max())).min()
        * _critical(len(kept), 2, alpha) ** 2
    )
    steps = int(levels.var() * len(kept) / least)
    return min(2 * steps + 1, len(kept) // FEWEST_ON_A_SIDE)


def _partitions(levels: Floats, most: int) -> Iterator[tuple[Codes, float]]:
    """For two stretches, three and so on: the edges that fit best, and their squared error."""
    builds = len(levels)
    sums, squares = (np.append(0, np.cumsum(each)) for each in (levels, levels**2))
    lengths = np.arange(builds + 1) - np.arange(builds + 1)[:, None]
    cost = squares - squares[:, None] - (sums - sums[:, None]) ** 2 / np.maximum(lengths, 1)
    cost[lengths < FEWEST_ON_A_SIDE] = np.inf
    best, starts = cost[0], []
    for _ in range(1, most):
        totals = best[:, None] + cost
        starts.append(totals.argmin(axis=0))
        best, edges = totals.min(axis=0), [builds]
        for start in reversed(starts):
            edges.append(start[edges[-1]])
        yield np.array([0, *reversed(edges)]), max(float(best[-1]), 0.0)


def _lasts(before: Floats, after: Floats) -> bool:
    """Two builds or more on each side must show a step, or one wild build could make it."""
    low, high = sorted((before, after), key=np.mean)
    middle = (low.mean() + high.mean()) / 2
    return bool(min((low < middle).sum(), (high > middle).sum()) >= FEWEST_ON_A_SIDE)


def _range(series: Series, before: Codes, after: Codes, variance: float) -> tuple[int, int]:
    both = np.append(before, after)
    levels, left = series.levels[both], np.arange(1, len(both))
    gains = np.cumsum(levels - levels.mean())[:-1] ** 2 / (left * (len(both) - left) / len(both))
    likely = [len(before), *left[gains >= gains.max() - _LIKELY_CUT * variance]]
    return int(both[min(likely) - 1]) + 1, int(both[max(likely)])


def _odd(found: Split) -> Codes:
    """The highest builds, where even the least of them lies far above all the rest.

    Each is judged by the builds below it, so that several bad ones cannot excuse one another.
    """
    levels = found.series.levels
    usual = np.concatenate([np.full(len(at), np.median(levels[at])) for at in found.stretches])
    order = np.argsort(levels - usual, kind="stable")
    left = (levels - usual)[order]
    below = np.arange(max(int(_USUAL_SHARE * len(left)), _FEWEST_USUAL), len(left))
    freedom = np.maximum(below - len(found.stretches), 1)
    means = np.cumsum(left)[below - 1] / below
    scatter = (np.cumsum(left**2)[below - 1] - below * means**2) / freedom
    noise = found.series.noise(usual[order][below] + (means + left[below]) / 2)
    t = (left[below] - means) / np.sqrt(np.maximum(scatter, noise) * (1 + 1 / below))
    apart = scipy.special.stdtr(freedom, -t) < _FALSELY_ODD * found.alpha / len(left)
    return np.sort(order[below[apart][0] :]) if apart.any() else order[:0]
