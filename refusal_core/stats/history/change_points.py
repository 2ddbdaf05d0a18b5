"""Where series of rates step up or down, by permuting whole builds.

Permuting builds keeps the series' dependence on one another, and any drift between runs. A cut at
k lies between builds k − 1 and k. A rate that was not measured is NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from refusal_core.table.codes import Floats

FEWEST_BUILDS = 8
"""With fewer, too many orders look like the cleanest step for any to stand out."""
FEWEST_ON_A_SIDE = 2
"""If one wild build could make a step, it would hide every real one."""
_PERMUTATIONS = 999
_SHORTEST_SPELL = 3
_SHARES = (0.9, 0.1)
"""Of the false changes that are allowed: those for a lasting step, and for a spell that ends."""
_MOST_ROUNDS = 8
_BATCH_CELLS = 400_000
_LIKELY_CUT = 7.35
"""The 95% point of the likelihood ratio for the place of a step (Siegmund, 1988)."""


@dataclass(frozen=True)
class Step:
    series: int
    start: int
    cut: int
    end: int
    """The builds from `start` to `cut` are before it, and those from `cut` to `end` after."""
    earliest: int
    latest: int
    """The range of cuts that fit about as well."""
    p: float


def find_steps(rates: Floats, grain: Floats, level: float, seed: int) -> list[Step]:
    """`rates` has a row per build and a column per series. `grain` is one prompt's worth of each.

    Each round takes out the steps found so far, and looks for more in what is left.
    """
    builds, width = rates.shape
    if builds < FEWEST_BUILDS or not width:
        return []
    rng = np.random.default_rng(seed)
    orders = rng.permuted(np.tile(np.arange(builds), (_PERMUTATIONS, 1)), axis=1)
    cuts: list[dict[int, float]] = [{} for _ in range(width)]
    for _ in range(_MOST_ROUNDS):
        left = np.column_stack([_residuals(rates[:, at], list(cuts[at])) for at in range(width)])
        # Without the grain, one prompt that flips would weigh as much as a whole slice.
        scaled = (left / np.sqrt((left**2).mean(axis=0) + grain**2)).astype(np.float32)
        step_p, spell_p = _p_values(scaled, orders)
        found = np.flatnonzero(np.minimum(step_p, spell_p) < 1 - level)
        for at in found:
            lasts = step_p[at] < 1 - level
            new = _best_step(left[:, at]) if lasts else _best_spell(left[:, at])
            p = float(step_p[at] if lasts else spell_p[at])
            cuts[at] = _settled(rates[:, at], dict.fromkeys(new, p) | cuts[at])
        if not len(found):
            break
    return [step for at in range(width) for step in _steps(at, rates[:, at], cuts[at], grain[at])]


def _residuals(series: Floats, cuts: Sequence[int]) -> Floats:
    """Less the mean between each two cuts. An unmeasured build counts as that mean."""
    left = np.zeros(len(series))
    for start, end in pairwise([0, *sorted(cuts), len(series)]):
        part = series[start:end]
        if (known := ~np.isnan(part)).any():
            left[start:end][known] = part[known] - part[known].mean()
    return left


def _spread(length: int | NDArray[np.intp], builds: int) -> Floats:
    """The standard deviation of a sum of so many standardised builds."""
    spread: Floats = np.sqrt(np.asarray(length * (builds - length) / builds))
    return spread


def _spell_lengths(builds: int) -> list[int]:
    """Each about a third longer than the last, which loses little and saves most of the work."""
    longest = builds - 2 * FEWEST_ON_A_SIDE
    return sorted(set(np.geomspace(_SHORTEST_SPELL, longest, 10).round().astype(int).tolist()))


def _scores(scaled: NDArray[np.float32]) -> Floats:
    """Each series' best step, and its best spell. Builds are the first axis."""
    builds, edge = len(scaled), FEWEST_ON_A_SIDE
    sums = np.cumsum(scaled, axis=0)[edge - 1 : builds - edge]
    spread = _spread(np.arange(edge, builds - edge + 1), builds).astype(np.float32)
    step = (np.abs(sums) / spread[:, None, None]).max(axis=0)
    spells = [
        np.abs(sums[length:] - sums[:-length]).max(axis=0) / _spread(length, builds)
        for length in _spell_lengths(builds)
    ]
    return np.stack([step, np.max(spells, axis=0)])


def _p_values(scaled: NDArray[np.float32], orders: NDArray[np.intp]) -> Floats:
    """Against the best of all the series in each order, which corrects for their number."""
    observed = _scores(scaled[:, None])
    varied = scaled[:, scaled.any(axis=0)] if scaled.any() else scaled[:, :1]
    batches = np.array_split(
        orders, min(len(orders) * varied.size // _BATCH_CELLS + 1, len(orders))
    )
    best = np.hstack([_scores(varied[batch.T]).max(axis=-1) for batch in batches])
    as_high = (best[:, :, None] >= observed - 1e-4).sum(axis=1)
    p: Floats = np.minimum((as_high + 1) / (len(orders) + 1) / np.array(_SHARES)[:, None], 1)
    return p


def _best_step(left: Floats) -> list[int]:
    cuts = np.arange(FEWEST_ON_A_SIDE, len(left) - FEWEST_ON_A_SIDE + 1)
    return [int(cuts[np.argmax(np.abs(np.cumsum(left)[cuts - 1]) / _spread(cuts, len(left)))])]


def _best_spell(left: Floats) -> list[int]:
    sums = np.cumsum(left)
    first, last = np.triu_indices(len(left) - 1, _SHORTEST_SPELL)
    best = np.argmax(np.abs(sums[last] - sums[first]) / _spread(last - first, len(left)))
    return [int(first[best]) + 1, int(last[best]) + 1]


def _gains(series: Floats, start: int, end: int) -> tuple[NDArray[np.intp], Floats]:
    """Each cut that comes just before a measured build, and the squared error that it removes."""
    known = start + np.flatnonzero(~np.isnan(series[start:end]))
    if len(known) < 2:
        return known[:0], np.zeros(0)
    sums = np.cumsum(series[known] - series[known].mean())[:-1]
    return known[1:], (sums / _spread(np.arange(1, len(known)), len(known))) ** 2


def _settled(series: Floats, cuts: dict[int, float]) -> dict[int, float]:
    """Move each cut to its best place between its neighbours."""
    settled: dict[int, float] = {}
    for cut, end in pairwise([*sorted(cuts), len(series)]):
        places, gains = _gains(series, max(settled, default=0), end)
        if len(places):
            settled[int(places[gains.argmax()])] = cuts[cut]
    return settled


def _steps(at: int, series: Floats, cuts: dict[int, float], grain: float) -> list[Step]:
    if not cuts:
        return []
    known = np.flatnonzero(~np.isnan(series))
    variance = (_residuals(series, list(cuts)) ** 2).sum() / max(len(known) - len(cuts) - 1, 1)
    edges, steps = [0, *sorted(cuts), len(series)], []
    for start, cut, end in zip(edges, edges[1:], edges[2:], strict=False):
        places, gains = _gains(series, start, end)
        likely = [cut, *places[gains >= gains.max() - _LIKELY_CUT * max(variance, grain**2 / 4)]]
        # It may also have entered in an unmeasured build just before.
        earliest = int(known[known < min(likely)][-1]) + 1
        steps.append(Step(at, start, cut, end, earliest, int(max(likely)), cuts[cut]))
    return steps
