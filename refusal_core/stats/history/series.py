"""When each rate changed, over a series of builds."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from refusal_core.errors import InputError
from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.history.build_order import BuildOrder, order_builds
from refusal_core.stats.history.change_points import FEWEST_BUILDS
from refusal_core.stats.history.changes import LastingChange, OddBuild, search
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.stats.ranking.cohorts import Cohort, Matcher, incomplete
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate

_OF_THE_BUILD = ("system_prompt", "decoding")
"""These change what a build does, and not how it is measured, so they are no break."""


@dataclass(frozen=True)
class Break:
    """The builds on its two sides were not measured alike."""

    first_build: str
    fields: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class HistoryFigures:
    order: BuildOrder
    results: tuple[PolicyFigures, ...]
    metrics: tuple[str, ...]
    changes: tuple[LastingChange, ...]
    """Findings only. First come the worsenings that still hold, the largest first."""
    unproven: tuple[LastingChange, ...]
    """Clear steps up, on too few prompts or clusters to be findings."""
    breaks: tuple[Break, ...]
    odd_builds: tuple[OddBuild, ...]
    incomplete: Mapping[str, tuple[str, ...]]
    """For a rate: the builds that lost too many prompts to have one of their own."""
    tested: Mapping[str, tuple[str, ...]]
    """For a rate: the builds among which a change was sought."""
    unknown: tuple[str, ...]
    """What is not recorded for every build, and so may have changed unseen."""

    @property
    def builds(self) -> tuple[str, ...]:
        return self.order.builds

    @property
    def odd_newest(self) -> OddBuild | None:
        return next((each for each in self.odd_builds if each.build == self.builds[-1]), None)

    @property
    def slices(self) -> list[str]:
        by_slice = (rates for result in self.results for rates in result.per_category.values())
        return list(dict.fromkeys(name for rates in by_slice for name in rates))

    @property
    def notable_slices(self) -> list[str]:
        """Those that changed or stood apart, the most important first."""
        found: list[LastingChange | OddBuild] = [
            *self.changes,
            *self.unproven,
            *reversed(self.odd_builds),
        ]
        return list(dict.fromkeys(each.category for each in found if each.category is not None))

    def rates(self, metric: str, category: str | None = None) -> list[Rate | None]:
        """Each build's own rate, in total or in one slice."""
        return [
            None
            if result.policy in self.incomplete.get(metric, ())
            else result.rates[metric]
            if category is None
            else result.per_category.get(metric, {}).get(category)
            for result in self.results
        ]


@remembered
def is_series(analysis: Analysis) -> bool:
    """Whether the policies look like enough builds of one product to ask when it changed."""
    if len(analysis.dataset.policies) < FEWEST_BUILDS:
        return False
    try:
        return order_builds(analysis.dataset).is_series
    except InputError:
        return True  # Their order is unclear, as the history will say.


@remembered
def trace_history(analysis: Analysis, column: str | None = None) -> HistoryFigures:
    """`column` has dates or numbers. Without it, the builds' names are tried."""
    order = order_builds(analysis.dataset, column)
    results = {build: analysis.result(build, Binning()) for build in order.builds}
    metrics = tuple(
        metric
        for metric, side in GATED.items()
        if any(
            result.rates[metric] if METRICS[metric].known else result.counts[side].total
            for result in results.values()
        )
    )
    cohorts = Matcher(analysis, _OF_THE_BUILD).cohorts()
    cohort_of = {build: cohort for cohort in cohorts for build in cohort.pairs}
    lacking = {
        build: incomplete(result, cohort_of[build].gaps(result), metrics)
        for build, result in results.items()
    }
    changes: list[LastingChange] = []
    odd: list[OddBuild] = []
    tested: set[tuple[str, str]] = set()
    searched = [cohort for cohort in cohorts if len(cohort.pairs) >= FEWEST_BUILDS]
    for cohort in searched:
        sound = {
            m: [b for b in results if b in cohort.pairs and m not in lacking[b]] for m in metrics
        }
        sound = {m: builds for m, builds in sound.items() if len(builds) >= FEWEST_BUILDS}
        tested |= {(metric, build) for metric, builds in sound.items() for build in builds}
        found, apart = search(cohort, results, sound, shares=len(searched))
        changes += [_with_settings(change, results) for change in found]
        odd += apart
    changes.sort(key=_importance)
    return HistoryFigures(
        order=order,
        results=tuple(results.values()),
        metrics=metrics,
        changes=tuple(change for change in changes if change.finding != "none"),
        unproven=tuple(change for change in changes if change.finding == "none"),
        breaks=tuple(_breaks(order.builds, cohort_of, cohorts)),
        odd_builds=tuple(sorted(odd, key=lambda each: order.builds.index(each.build))),
        incomplete={m: b for m in metrics if (b := tuple(n for n in results if m in lacking[n]))},
        tested={m: b for m in metrics if (b := tuple(n for n in results if (m, n) in tested))},
        unknown=tuple(sorted({field for cohort in cohorts for field in cohort.unknown})),
    )


def _importance(change: LastingChange) -> tuple[bool, bool, float]:
    return change.finding != "worse", bool(change.undone_at), -abs(change.after - change.before)


def _with_settings(change: LastingChange, results: Mapping[str, PolicyFigures]) -> LastingChange:
    old, new = (vars(results[build].record) for build in (change.last_before, change.first_build))
    known = [field for field in _OF_THE_BUILD if None not in (old[field], new[field])]
    return dataclasses.replace(change, settings=tuple(f for f in known if old[f] != new[f]))


def _breaks(
    builds: Sequence[str], cohort_of: Mapping[str, Cohort], cohorts: Sequence[Cohort]
) -> Iterator[Break]:
    for before, build in pairwise(builds):
        if cohort_of[before] is not cohort_of[build]:
            # The cohort that was formed first is the one that turned the other build away.
            first, second = sorted((before, build), key=lambda b: cohorts.index(cohort_of[b]))
            different = cohort_of[first].against(second).having("different")
            yield Break(build, tuple(check.field for check in different))
