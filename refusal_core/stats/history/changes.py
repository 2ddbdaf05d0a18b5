"""Turn the steps in a cohort's rates into findings, each told once."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from refusal_core.stats.comparison.difference import Finding, finding_of
from refusal_core.stats.history.change_points import Split, Step, split
from refusal_core.stats.history.rate_series import Series, prompts_p
from refusal_core.stats.rates.rate import RATE_LEVEL

_FOR_TOTALS = 0.25
"""Their share of the false changes that are allowed. The slices have the rest."""
_NOTABLE_RISE, _NOTABLE_PROMPTS = 0.1, 2.5
"""A step up of this size is kept as a caution, though its prompts are too few to prove it."""
_FEWEST_FOR_ERRATIC, _ERRATIC_NOISES, _ERRATIC_ODD = 6, 4, 3
_ERRATIC_JUMP, _ERRATIC_JUMP_OF_A_SLICE = 0.1, 0.25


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
    prompts: int
    """Those that the builds on both sides have."""
    noise_floor: float
    """The least change there that would have stood out from the builds' own scatter."""
    since: str
    until: str
    """The first of the builds before it, and the last of those after."""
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


@dataclass(frozen=True)
class Erratic:
    """A rate that jumps from build to build, by much more than its prompts' own flips explain."""

    metric: str
    category: str | None
    low: float
    high: float


def shares_of(series: Sequence[Series], for_totals: float) -> list[float]:
    """Each one's share of the false alarms that are allowed."""
    totals = sum(each.category is None for each in series)
    slices = len(series) - totals
    return [
        for_totals / totals if each.category is None else (1 - for_totals) / slices
        for each in series
    ]


def split_all(series: Sequence[Series]) -> list[Split]:
    alpha = 1 - RATE_LEVEL
    shares = shares_of(series, _FOR_TOTALS)
    return [split(each, alpha * share, alpha) for each, share in zip(series, shares, strict=True)]


def find_changes(splits: Sequence[Split], builds: Sequence[str]) -> list[LastingChange]:
    """`builds` are all of them, in order, with those that a series lacks."""
    changes: list[LastingChange] = []
    for each in splits:
        changes += _mark_undone([c for s in each.steps if (c := _change(each.series, s, builds))])
    sizes = {(each.series.metric, each.series.category): each.series.prompts for each in splits}
    return _told_once(changes, sizes, builds)


def odd_builds(splits: Sequence[Split]) -> list[OddBuild]:
    """Each build once, by a total if it can be."""
    found: dict[str, OddBuild] = {}
    for each in sorted(splits, key=lambda each: each.series.category is not None):
        series = each.series
        for at in each.odd:
            nearest = min(each.stretches, key=lambda stretch: np.abs(stretch - at).min())
            both = float(np.median(series.rates[nearest])), float(series.rates[at])
            build = series.builds[at]
            found.setdefault(build, OddBuild(build, series.metric, series.category, *both))
    return list(found.values())


def erratic(splits: Sequence[Split]) -> list[Erratic]:
    """A slice is told only where its total is steady."""
    found = [
        Erratic(s.metric, s.category, float(s.rates.min()), float(s.rates.max()))
        for s in (each.series for each in splits if _is_erratic(each))
    ]
    totals = {each.metric for each in found if each.category is None}
    return [each for each in found if each.category is None or each.metric not in totals]


def _is_erratic(found: Split) -> bool:
    series = found.series
    if len(series.builds) < _FEWEST_FOR_ERRATIC:
        return False
    within = np.setdiff1d(np.arange(1, len(series.builds)), [at[0] for at in found.stretches])
    jumps, leaps = (np.diff(each)[within - 1] for each in (series.rates, series.levels))
    noise = np.sqrt(series.noise(series.levels.mean()))
    # A steady climb is no jumping about.
    jump, leap = (np.median(np.abs(each - each.mean())) for each in (jumps, leaps))
    least = _ERRATIC_JUMP if series.category is None else _ERRATIC_JUMP_OF_A_SLICE
    jumpy = jump >= least and leap >= _ERRATIC_NOISES * noise
    return bool(jumpy) or len(found.odd) >= _ERRATIC_ODD


def _change(series: Series, step: Step, builds: Sequence[str]) -> LastingChange | None:
    """The prompts must bear a step out too: a few that flip for good make a very clean step."""
    if (contrast := series.contrast(step.before, step.after)) is None:
        return None
    before, after, p = contrast.baseline, contrast.candidate, max(step.p, prompts_p(contrast))
    # The step's own test has allowed for the noise between runs already.
    finding = finding_of(series.metric, before, after, p, RATE_LEVEL, floor=None)
    rise = after - before
    if finding == "none" and (rise < _NOTABLE_RISE or rise * contrast.prompts < _NOTABLE_PROMPTS):
        return None
    own = series.builds
    return LastingChange(
        *(series.metric, series.category, own[step.after[0]], before, after, p, finding),
        last_before=own[step.before[-1]],
        # It may also have entered in an unmeasured build just before.
        earliest=builds[builds.index(own[step.earliest - 1]) + 1],
        latest=own[step.latest],
        prompts=contrast.prompts,
        noise_floor=float(abs(rise) * step.least),
        since=own[step.before[0]],
        until=own[step.after[-1]],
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
    sizes: Mapping[tuple[str, str | None], float],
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
