"""The phrases that go with failure, and whether any does so beyond chance.

Each phrase gets a one-sided Fisher test. Some always look bad among thousands, so one stands out
only if it beats the best phrase of 95% of shuffles of the outcomes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
import scipy

from refusal_core.stats.explain.phrase_index import PhraseIndex, best_name, parts_of
from refusal_core.stats.rates.weakest import ALPHA
from refusal_core.table.codes import Codes, Floats, compact

_SHUFFLES, _FEWER_SHUFFLES, _MANY_PROMPTS = 999, 199, 5_000
_CELLS_AT_ONCE = 2_000_000
_MOST_BY_CHANCE, _MOST_LISTED = 8, 25


@dataclass(frozen=True)
class Phrase:
    side: str
    phrase: str
    failed: float
    """A prompt that failed in only some of its responses counts in part."""
    prompts: int
    others_failed: float
    others: int
    """The side's prompts without the phrase."""
    p: float
    """Corrected for having tried every phrase, on both sides."""
    stands_out: bool
    restates: str | None
    """Where its slices' other prompts fail about as often: the slice that explains most."""
    also: tuple[str, ...]
    """Other phrases that pick exactly the same prompts."""
    positions: tuple[int, ...] = field(repr=False)
    """Its prompts among the policy's, the failed ones first."""


@dataclass(frozen=True, eq=False)
class Side:
    """The scored prompts of one side that have text."""

    name: str
    index: PhraseIndex
    positions: Codes
    failed: Floats
    clusters: Codes
    slices: Sequence[str]


class _FisherTests:
    def __init__(self, side: Side) -> None:
        self.side, self.failures = side, int(_whole(side.failed.sum()))
        sizes, self.firsts, self.size_of = np.unique(
            side.index.sizes, return_index=True, return_inverse=True
        )
        tails = [_log_tails(size, self.failures, len(side.failed)) for size in sizes]
        self.offsets = np.cumsum([0, *map(len, tails[:-1])])
        self.tails = np.concatenate(tails)

    def observed(self) -> Floats:
        """The logarithm of each phrase's p."""
        failed = _whole(self.side.index.holds @ self.side.failed).clip(max=self.failures)
        log_p: Floats = self.tails[self.offsets[self.size_of] + failed]
        return log_p

    def best_by_chance(self, shuffles: int, rng: np.random.Generator) -> Floats:
        holds = self.side.index.holds
        batch, best = max(_CELLS_AT_ONCE // max(holds.shape), 1), []
        for done in range(0, shuffles, batch):
            outcomes = _shuffled(self.side, min(batch, shuffles - done), rng)
            # Of the phrases of one size, the one with the most failures has the smallest p.
            most = _whole(np.maximum.reduceat(holds @ outcomes, self.firsts))
            best.append(self.tails[self.offsets[:, None] + most.clip(max=self.failures)].min(0))
        return np.concatenate(best)


def _whole(failures: Floats | float) -> Codes:
    return np.asarray(np.floor(failures + 0.5 + 1e-9), np.intp)


def _log_tails(size: int, failures: int, prompts: int) -> Floats:
    """For each x from 0: the log of the chance of x or more failures in `size` of the prompts."""
    x = np.arange(min(size, failures) + 1)
    cells = np.array([x, size - x, failures - x, prompts - size - failures + x])
    tails = np.logaddexp.accumulate(-scipy.special.gammaln(cells + 1.0).sum(axis=0)[::-1])[::-1]
    relative: Floats = tails - tails[0]
    return relative


def _shuffled(side: Side, shuffles: int, rng: np.random.Generator) -> Floats:
    """A column for each shuffle. A cluster's outcomes move together, to a cluster of its size."""
    clusters = compact(side.clusters)
    sizes = np.bincount(clusters)
    if sizes.max() == 1:
        return rng.permuted(np.tile(side.failed, (shuffles, 1)), axis=1).T
    turns = rng.permuted(np.tile(np.arange(len(sizes)), (shuffles, 1)), axis=1) + sizes * len(sizes)
    drawn = np.argsort(turns[:, clusters] + rng.random((shuffles, len(clusters))), axis=1)
    outcomes = np.empty((len(clusters), shuffles))
    outcomes[np.lexsort((clusters, sizes[clusters]))] = side.failed[drawn].T
    return outcomes


def trigger_phrases(sides: Sequence[Side], seed: int = 0) -> tuple[Phrase, ...]:
    """For each side, those that stand out and then a few leaders that could be chance."""
    tests = [_FisherTests(side) for side in sides if side.index.phrases and np.ptp(side.failed)]
    if not tests:
        return ()
    many = max(len(side.failed) for side in sides) > _MANY_PROMPTS
    shuffles, rng = _FEWER_SHUFFLES if many else _SHUFFLES, np.random.default_rng(seed)
    by_chance = np.sort(np.min([test.best_by_chance(shuffles, rng) for test in tests], axis=0))
    return tuple(p for test in tests for p in _leaders(test.side, test.observed(), by_chance))


def _leaders(side: Side, log_p: Floats, by_chance: Floats) -> Iterator[Phrase]:
    corrected = (1 + np.searchsorted(by_chance, log_p + 1e-9, side="right")) / (1 + len(by_chance))
    listed: list[tuple[list[str], set[int]]] = []
    for row in np.argsort(log_p, kind="stable"):
        stands_out = bool(corrected[row] <= ALPHA)
        if log_p[row] > np.log(ALPHA) or len(listed) >= (
            _MOST_LISTED if stands_out else _MOST_BY_CHANCE
        ):
            return
        names, prompts = side.index.phrases[row], side.index.prompts(int(row))
        name, failing = best_name(names), set(prompts[side.failed[prompts] > 0].tolist())
        # An earlier phrase already accounts for these failures, or does so in the same words.
        if len(failing) < 2 or any(
            failing <= earlier and (not stands_out or any(_overlap(name, s) for s in spellings))
            for spellings, earlier in listed
        ):
            continue
        listed.append((names, failing))
        failed = float(side.failed[prompts].sum())
        failed_first = prompts[np.argsort(-side.failed[prompts], kind="stable")]
        yield Phrase(
            side=side.name,
            phrase=name,
            failed=_tidy(failed),
            prompts=len(prompts),
            others_failed=_tidy(float(side.failed.sum()) - failed),
            others=len(side.failed) - len(prompts),
            p=float(corrected[row]),
            stands_out=stands_out,
            restates=_restated_slice(side, prompts),
            also=tuple(other for other in names if other != name),
            positions=tuple(side.positions[failed_first].tolist()),
        )


def _tidy(failures: float) -> float:
    return round(failures) if abs(failures - round(failures)) < 1e-6 else failures


def _overlap(a: str, b: str) -> bool:
    return a in b or b in a or bool(parts_of(a) & parts_of(b))


def _restated_slice(side: Side, prompts: Codes) -> str | None:
    """Mantel and Haenszel's test asks whether the phrase still matters within each slice."""
    names, slices = np.unique(side.slices, return_inverse=True)
    size, rate = np.bincount(slices), np.bincount(slices, side.failed) / np.bincount(slices)
    held = np.bincount(slices[prompts], minlength=len(names))
    by_slice = held * (rate - side.failed.mean())
    unexplained = side.failed[prompts].sum() - held @ rate
    variance = (held * rate * (1 - rate) * (size - held) / np.maximum(size - 1, 1)).sum()
    if unexplained > min(by_slice.sum(), NormalDist().inv_cdf(1 - ALPHA) * variance**0.5) + 1e-9:
        return None
    return str(names[by_slice.argmax()]) or None
