"""Turn the steps in a cohort's rates into findings, each told once."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from refusal_core.stats.comparison.bootstrap import PairedRates
from refusal_core.stats.comparison.difference import Finding, finding_of
from refusal_core.stats.comparison.saddlepoint import WeightedMeans
from refusal_core.stats.history.change_points import Step, find_steps
from refusal_core.stats.ranking.cohorts import Cohort
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import RATE_LEVEL
from refusal_core.table.codes import Codes, Floats

_SEED = 0
_ODD_DEVIATIONS = 3.75
_FEWEST_TO_JUDGE_BY = 4
_NOTABLE_RISE, _NOTABLE_PROMPTS = 0.1, 2.5
"""A step up of this size is kept as a caution, though its prompts are too few to prove it."""
_TRIMMED, _UNTRIM = 0.1, 1.2
"""The highest builds are left out of the scatter that they are judged by, which shrinks it."""


@dataclass(frozen=True)
class LastingChange:
    metric: str
    category: str | None
    """None for the total."""
    first_build: str
    before: float
    after: float
    """Each is pooled over the builds as far as the next change, on the prompts that both have."""
    p: float
    finding: Finding
    """`none` for a clear step up that its prompts are too few to prove."""
    last_before: str
    earliest: str
    latest: str
    """The range of builds in which it could have entered."""
    undone_at: str | None = None
    settings: tuple[str, ...] = ()
    """What the run records say changed in the same build."""


@dataclass(frozen=True)
class OddBuild:
    """A build far worse than its neighbours. That shows no lasting change, so it is no finding."""

    build: str
    metric: str
    category: str | None
    usual: float
    value: float


@dataclass(frozen=True, eq=False)
class Series:
    metric: str
    category: str | None
    rates: Floats
    """One for each build; NaN where it has no sound one."""
    prompts: int
    outcomes: Floats | None = None
    """A row for each build and a column for each prompt, where the builds' prompts are paired."""
    cluster: Codes | None = None


def search(
    cohort: Cohort,
    results: Mapping[str, PolicyFigures],
    sound: Mapping[str, Sequence[str]],
    shares: int,
) -> tuple[list[LastingChange], list[OddBuild]]:
    """`results` are in order. `sound` has each rate's builds. `shares` cohorts share the level."""
    builds = [build for build in results if any(build in each for each in sound.values())]
    series = [
        each
        for metric, kept in sound.items()
        for each in _series(cohort, metric, [results[build] for build in builds], kept)
    ]
    return find_changes(series, builds, 1 - (1 - RATE_LEVEL) / shares) if series else ([], [])


def find_changes(
    series: Sequence[Series], builds: Sequence[str], level: float
) -> tuple[list[LastingChange], list[OddBuild]]:
    rates = np.column_stack([each.rates for each in series])
    grain = 1 / np.array([each.prompts for each in series])
    steps = find_steps(rates, grain, level, _SEED)
    changes: list[LastingChange] = []
    odd: list[tuple[float, OddBuild]] = []
    for at, each in enumerate(series):
        own = [step for step in steps if step.series == at]
        changes += _mark_undone([c for step in own if (c := _change(each, step, builds))])
        odd += _odd_builds(each, [step.cut for step in own], builds)
    oddest = {found.build: found for _, found in sorted(odd, key=lambda scored: scored[0])}
    sizes = {(each.metric, each.category): each.prompts for each in series}
    return _told_once(changes, sizes, builds), list(oddest.values())


def _series(
    cohort: Cohort, metric: str, results: Sequence[PolicyFigures], sound: Sequence[str]
) -> Iterator[Series]:
    if not cohort.paired:
        yield from _unpaired_series(metric, results, sound)
        return
    outcomes, prompts = cohort.outcomes(metric, [result.policy for result in results])
    outcomes[[result.policy not in sound for result in results]] = np.nan
    known = ~np.isnan(outcomes)
    # A lost prompt stands at its own mean, so that losing easy prompts cannot pass for a change.
    filled = np.where(known, outcomes, _mean(outcomes))
    column = np.full(cohort.reference.prompt_count, -1)
    column[prompts] = np.where(known.any(axis=0), np.arange(len(prompts)), -1)
    cluster = cohort.reference.cluster
    groups: list[tuple[str | None, Codes]] = [(None, prompts), *cohort.reference.slices.items()]
    everything = int((column >= 0).sum())
    for name, group in groups:
        group = group[column[group] >= 0]
        # A slice that holds the whole side would only repeat the total.
        if len(group) and (name is None or len(group) < everything):
            at = column[group]
            rates = np.where(known[:, at].any(axis=1), filled[:, at].mean(axis=1), np.nan)
            own = None if cluster is None else cluster[group]
            yield Series(metric, name, rates, len(group), outcomes[:, at], own)


def _unpaired_series(
    metric: str, results: Sequence[PolicyFigures], sound: Sequence[str]
) -> Iterator[Series]:
    names = list(dict.fromkeys(n for r in results for n in r.per_category.get(metric, ())))
    for name in (None, *(names if names[1:] else ())):
        own = [
            r.rates[metric] if name is None else r.per_category[metric].get(name) for r in results
        ]
        kept = [rate if r.policy in sound else None for r, rate in zip(results, own, strict=True)]
        if any(kept):
            values = np.array([rate.value if rate else np.nan for rate in kept])
            yield Series(metric, name, values, min(rate.prompts for rate in kept if rate))


def _mean(values: Floats) -> Floats:
    """Of each column's known values; NaN where it has none."""
    known = (~np.isnan(values)).sum(axis=0)
    mean: Floats = np.nansum(values, axis=0) / np.where(known, known, np.nan)
    return mean


def _change(series: Series, step: Step, builds: Sequence[str]) -> LastingChange | None:
    """The prompts must bear a step out too: one that flips for good makes a very clean step."""
    table = series.rates[:, None] if series.outcomes is None else series.outcomes
    old, new = _mean(table[step.start : step.cut]), _mean(table[step.cut : step.end])
    if not (both := ~np.isnan(old + new)).any():
        return None
    before, after, p = float(old[both].mean()), float(new[both].mean()), step.p
    if series.outcomes is not None:
        cluster = None if series.cluster is None else series.cluster[both]
        below = float(WeightedMeans([PairedRates.of((new - old)[both], cluster)]).cdf(0.0)[0])
        p = max(p, 2 * min(below, 1 - below))
    # Permuting builds has allowed for the noise between runs already.
    finding = finding_of(series.metric, before, after, p, RATE_LEVEL, floor=None)
    rise = after - before
    if finding == "none" and (rise < _NOTABLE_RISE or rise * both.sum() < _NOTABLE_PROMPTS):
        return None
    last_before = np.flatnonzero(~np.isnan(series.rates[: step.cut]))[-1]
    return LastingChange(
        *(series.metric, series.category, builds[step.cut], before, after, p, finding),
        *(builds[last_before], builds[step.earliest], builds[step.latest]),
    )


def _mark_undone(changes: Sequence[LastingChange]) -> Iterator[LastingChange]:
    """A worsening is undone where the rate comes three quarters of the way back, and stays."""
    for at, change in enumerate(changes):
        mended, undone_at = change.before + (change.after - change.before) / 4, None
        for later in changes[at + 1 :] if change.finding == "worse" else ():
            undone_at = (undone_at or later.first_build) if later.after <= mended else None
        yield dataclasses.replace(change, undone_at=undone_at)


def _told_once(
    changes: Sequence[LastingChange],
    sizes: Mapping[tuple[str, str | None], int],
    builds: Sequence[str],
) -> list[LastingChange]:
    """A total that moved because a few slices did is left out, as is a slice that just followed."""
    place = {build: at for at, build in enumerate(builds)}
    repeats: list[LastingChange] = []
    for total in (change for change in changes if change.category is None):
        parts = [
            (change, sizes[change.metric, change.category] / sizes[total.metric, None])
            for change in changes
            if change.category is not None
            and (change.metric, change.finding) == (total.metric, total.finding)
            and place[total.earliest] - 1 <= place[change.first_build] <= place[total.latest] + 1
        ]
        moved = abs(total.after - total.before)
        carried = sum(abs(change.after - change.before) * share for change, share in parts)
        if sum(share for _, share in parts) <= 0.5 and carried > moved * 0.6:
            repeats.append(total)
        else:
            repeats += [c for c, _ in parts if abs(c.after - c.before) < 2 * moved]
    return [change for change in changes if change not in repeats]


def _odd_builds(
    series: Series, cuts: Sequence[int], builds: Sequence[str]
) -> Iterator[tuple[float, OddBuild]]:
    """Each, with how many standard deviations it lies above the builds of its stretch."""
    for start, end in pairwise([0, *cuts, len(builds)]):
        known = start + np.flatnonzero(~np.isnan(series.rates[start:end]))
        rates, size = series.rates[known], series.prompts
        # On Anscombe's scale, chance moves a rare rate as far as a common one.
        angles = np.arcsin(np.sqrt((rates * size + 3 / 8) / (size + 3 / 4)))
        scatter = _UNTRIM * np.sort(angles)[: max(int(len(angles) * (1 - _TRIMMED)), 1)].std()
        scatters, usual = np.full(len(rates), scatter), np.full(len(rates), np.median(rates))
        middles = np.full(len(rates), np.median(angles))
        if end == len(builds) and (half := len(rates) // 2) >= _FEWEST_TO_JUDGE_BY:
            # A few bad builds at the end make no step yet, and must not excuse one another.
            scatters[-1] = min(scatter, angles[:half].std(ddof=1))
            middles[-1], usual[-1] = np.median(angles[:half]), np.median(rates[:half])
        scores = (angles - middles) / np.maximum(scatters, (4 * size + 2) ** -0.5)
        for at in np.flatnonzero(scores > _ODD_DEVIATIONS):
            both = float(usual[at]), float(rates[at])
            found = OddBuild(builds[known[at]], series.metric, series.category, *both)
            yield float(scores[at]), found
