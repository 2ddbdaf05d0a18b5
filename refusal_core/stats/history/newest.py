"""The newest build against the best settled stretch before it, in one series.

The newest build is tested alone, and as the end of each of some shapes: a step, a ramp or an
alternation. Both tests are against the scatter of whole builds, which holds any drift.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from refusal_core.options.comparing import RateRules
from refusal_core.stats.comparison.bootstrap import percentile_interval
from refusal_core.stats.comparison.difference import Difference, Histogram
from refusal_core.stats.comparison.outcome import (
    GatedDifference,
    judge_category,
    judge_total,
)
from refusal_core.stats.comparison.pair_figures import SUSPECT_RISE
from refusal_core.stats.comparison.policy_pair import RateContrast
from refusal_core.stats.history.change_points import Split, past_spells
from refusal_core.stats.history.changes import shares_of
from refusal_core.stats.history.rate_series import Series, prompts_p
from refusal_core.stats.rates.rate import RATE_LEVEL
from refusal_core.table.codes import Codes, Floats

_ALPHA = 1 - RATE_LEVEL
_FOR_TOTALS, _FOR_ITSELF = 0.85, 0.6
"""Of the false failures that are allowed: the totals' share, and that of the newest build alone."""
_MOST_FOR_ONE = _ALPHA / 2
"""As in the gate, whose test is two-sided."""
_ENOUGH_FREEDOM, _ASSUMED_DRIFT = 8, 0.25
"""With fewer degrees of freedom, this drift stands in for those that are lacking."""
_STILL_THERE = 0.4
"""The share of a rise that the newest build must show itself, or it may have been mended."""
_ALIKE_ERRORS = 2
_RESAMPLES, _NULL_SERIES, _NULL_TAIL = 4_000, 40_000, 0.005


@dataclass(frozen=True, eq=False)
class NewestCheck:
    gated: GatedDifference
    stretch: tuple[str, ...]
    """The builds that it was set against."""
    contrast: RateContrast | None = None
    mostly_drift: bool = False
    """The scatter between builds, and not the number of prompts, makes its interval wide."""


@dataclass(frozen=True, eq=False)
class _Test:
    before: Codes
    after: Codes
    p: float
    """One-sided, allowing for the choice of shape."""
    scatter: float
    freedom: int


def check_newest(splits: Sequence[Split], rules: RateRules, runs: float = 1) -> list[NewestCheck]:
    """Every total, and the slices that look worse. Each series must end with the newest build.

    `runs` is how many runs the newest build has for each that the others have.
    """
    shares = shares_of([each.series for each in splits], _FOR_TOTALS)
    slices = sum(each.series.category is not None for each in splits)
    checks = (
        _check(each, min(_ALPHA * share, _MOST_FOR_ONE), slices, rules, runs)
        for each, share in zip(splits, shares, strict=True)
    )
    return [each for each in checks if each]


def _check(
    found: Split, alpha: float, slices: int, rules: RateRules, runs: float
) -> NewestCheck | None:
    series, newest = found.series, np.array([len(found.series.builds) - 1])
    best, recent = _best_and_recent(found)
    alone, shaped = _alone(series, best, runs), _shaped(series, best, recent)
    shapes_lead = shaped and shaped.p / (1 - _FOR_ITSELF) < min(alone.p / _FOR_ITSELF, _ALPHA)
    test, share = (shaped, 1 - _FOR_ITSELF) if shaped and shapes_lead else (alone, _FOR_ITSELF)
    # One earlier build shows no scatter, so the prompts alone decide, as in the gate.
    stands_out = test.p < alpha * share or len(series.builds) == 2
    rise = series.rates[-1] - series.rates[test.before].mean()
    if series.category is not None and not stands_out and rise < SUSPECT_RISE / 2:
        return None
    contrast, pooled = (series.contrast(test.before, at) for at in (newest, test.after))
    if contrast is None or pooled is None:
        return None
    tested = 1 if series.category is None else slices
    by_prompts = prompts_p(pooled)
    is_worse = (
        stands_out and by_prompts < _ALPHA / tested and contrast.candidate > contrast.baseline
    )
    draws, mostly_drift = _draws(series, contrast, test, runs)
    low, high = percentile_interval(draws, 1 - _ALPHA / tested)
    delta = contrast.candidate - contrast.baseline
    difference = Difference(
        metric=series.metric,
        baseline=contrast.baseline,
        candidate=contrast.candidate,
        low=min(max(low, 0.0) if is_worse else low, delta),
        high=max(high, delta),
        p=min(max(by_prompts, 2 * test.p), 1.0),
        prompts=contrast.prompts,
        rules_out_zero=is_worse,
        # A slice with a lasting rise cannot pass merely because its prompts are too few to fail it.
        unsettled=not is_worse and stands_out and by_prompts < _ALPHA and len(test.after) > 1,
        floor=None,
        finding="worse" if is_worse else "none",
        distribution=Histogram((), ()),
    )
    name = series.category
    gated = (
        judge_total(difference, rules) if name is None else judge_category(difference, name, rules)
    )
    if name is not None and gated.status == "pass" and not is_worse:
        return None
    stretch = tuple(series.builds[at] for at in test.before)
    return NewestCheck(gated, stretch, contrast, mostly_drift)


def _best_and_recent(found: Split) -> tuple[Codes, Codes]:
    """The earlier builds of the lowest stretch and of any like it; and the rest of the last one."""
    levels, newest = found.series.levels, len(found.series.builds) - 1
    left_out = [newest, *(past_spells(found) if found.series.category is None else ())]
    stretches = [rest for each in found.stretches if len(rest := np.setdiff1d(each, left_out))]
    lowest = min(stretches, key=lambda each: levels[each].mean())
    scatter = max(found.scatter, float(found.series.noise(levels[lowest].mean())))

    def is_alike(each: Codes) -> bool:
        error = np.sqrt(scatter * (1 / len(each) + 1 / len(lowest)))
        return bool(levels[each].mean() - levels[lowest].mean() <= _ALIKE_ERRORS * error)

    best = np.concatenate([each for each in stretches if is_alike(each)])
    since = np.append(stretches[-1], found.odd[found.odd > stretches[-1][0]])
    return best, np.setdiff1d(since, [*best, newest])


def _scatter(series: Series, squares: Floats, freedom: int, level: float) -> Floats:
    """Never under what the prompts' flips give, nor sure of a calm that few builds show."""
    lacking = max(1 - freedom / _ENOUGH_FREEDOM, 0)
    least = series.noise(level) + lacking * _ASSUMED_DRIFT**2
    scatter: Floats = np.maximum(squares / max(freedom, 1), least)
    return scatter


def _alone(series: Series, best: Codes, runs: float) -> _Test:
    levels, freedom = series.levels[best], max(len(best) - 1, _ENOUGH_FREEDOM)
    usual, own = float(levels.mean()), float(series.levels[-1])
    squares = np.asarray(levels.var() * len(best))
    scatter = float(_scatter(series, squares, len(best) - 1, (usual + own) / 2))
    t = (own - usual) / np.sqrt(scatter * (1 / runs + 1 / len(best)))
    newest = np.array([len(series.builds) - 1])
    return _Test(best, newest, float(scipy.special.stdtr(freedom, -t)), scatter, freedom)


def _shaped(series: Series, best: Codes, recent: Codes) -> _Test | None:
    """The shape that fits best, of those whose rise the newest build still shows."""
    kept = np.append(np.union1d(best, recent), len(series.builds) - 1)
    if (builds := len(kept)) < 3:
        return None
    shapes, choices = _shapes(builds)
    if len(recent):
        shapes = np.vstack([shapes, ~np.isin(kept, best)])
    # An erratic series has no shape, so every set of builds counts as tried, with half the share.
    levels = series.levels[kept]
    bars = np.unique(levels[levels <= levels[-1]])
    highest = levels >= bars[bars > np.sort(levels)[1], None]
    tried = np.repeat([choices, 2.0**builds], [len(shapes), len(highest)])
    shapes = np.vstack([shapes, highest])
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    spread = (centred**2).sum(axis=1)
    rises = centred @ levels / spread
    squares = levels.var() * builds - rises**2 * spread
    scatter = _scatter(series, squares, builds - 2, float(levels.mean()))
    starts = levels.mean() - rises * shapes.mean(axis=1)
    still_there = (rises > 0) & (levels[-1] - starts >= _STILL_THERE * rises)
    if not still_there.any():
        return None
    freedom = max(builds - 2, _ENOUGH_FREEDOM)
    p = scipy.special.stdtr(freedom, -rises * np.sqrt(spread / scatter)) * tried
    at = int(np.where(still_there, p, np.inf).argmin())
    before, after = kept[shapes[at] <= 1 / 3], kept[shapes[at] >= 2 / 3]
    return _Test(before, after, float(p[at]), float(scatter[at]), freedom)


@cache
def _shapes(builds: int) -> tuple[Floats, float]:
    """Each rises from 0 to 1 at the newest build. With them, how many free choices they are worth.

    They overlap, so that number is found by trying them all on series of pure noise.
    """
    back = np.arange(builds)[::-1]

    def within(*lengths: int) -> set[int]:
        return {min(length, builds - 1) for length in lengths}

    # A longer step is found as a change, and is then tried as a shape of its own.
    steps = [back < length for length in within(3, 6, builds)]
    ramps = [np.maximum(1 - back / length, 0) for length in within(8, builds)]
    alternations = [(back % 2 == 0) & (back <= length) for length in within(4, builds)]
    shapes = np.array([*steps, *ramps, *alternations], float)
    noise = np.random.default_rng(0).standard_normal((_NULL_SERIES, builds))
    r = np.quantile((_unit(noise) @ _unit(shapes).T).max(axis=1), 1 - _NULL_TAIL)
    of_one = scipy.special.stdtr(builds - 2, -r * np.sqrt((builds - 2) / (1 - r**2)))
    return shapes, float(np.clip(_NULL_TAIL / of_one, 1, len(shapes)))


def _unit(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    unit: Floats = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    return unit


def _draws(series: Series, contrast: RateContrast, test: _Test, runs: float) -> tuple[Floats, bool]:
    """Changes that the data could support: the gate's bootstrap, with the drift of a run added."""
    rng = np.random.default_rng(0)
    by_prompts = contrast.sampler.draws(_RESAMPLES, rng)
    levels = series.levels[test.before]
    # Only drift that was seen counts here, so that a steady pair passes as it does in the gate.
    seen = min(test.scatter, float(levels.var(ddof=1))) if len(levels) > 1 else 0.0
    drift = max(seen - float(series.noise(levels.mean())), 0) * (1 / runs + 1 / len(levels))
    moved = np.sqrt(drift) * rng.standard_t(test.freedom, _RESAMPLES)
    by_drift = series.unscaled(series.scaled(contrast.candidate) + moved) - contrast.candidate
    return by_prompts + by_drift, bool(by_drift.std() > by_prompts.std())
