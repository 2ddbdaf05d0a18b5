"""Where a series of builds stands now, and when each rate changed."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from refusal_core.errors import InputError
from refusal_core.options.comparing import RateRules
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.comparison.outcome import GatedDifference
from refusal_core.stats.history.build_order import BuildOrder, order_builds
from refusal_core.stats.history.change_points import FEWEST_BUILDS, Split
from refusal_core.stats.history.changes import (
    Erratic,
    LastingChange,
    OddBuild,
    erratic,
    find_changes,
    odd_builds,
)
from refusal_core.stats.history.layout import OF_THE_BUILD, Break, PromptChange, lay_out
from refusal_core.stats.history.status import Newest, judge_newest
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate


@dataclass(frozen=True, repr=False)
class HistoryFigures:
    order: BuildOrder
    results: tuple[PolicyFigures, ...]
    metrics: tuple[str, ...]
    newest: Newest
    changes: tuple[LastingChange, ...]
    """Findings only. First come the worsenings that still hold, the largest first."""
    unproven: tuple[LastingChange, ...]
    """Clear steps up, on too few prompts or clusters to be findings."""
    erratic: tuple[Erratic, ...]
    could_have_missed: Mapping[str, float]
    could_have_missed_in_a_slice: Mapping[str, float]
    """For a rate: the largest lasting rise that the search would miss one time in five."""
    breaks: tuple[Break, ...]
    prompt_changes: tuple[PromptChange, ...]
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
    def slices(self) -> list[str]:
        by_slice = (rates for result in self.results for rates in result.per_category.values())
        return list(dict.fromkeys(name for rates in by_slice for name in rates))

    @property
    def notable_slices(self) -> list[str]:
        """Those that changed or stood apart, the most important first."""
        found: list[GatedDifference | LastingChange | Erratic | OddBuild] = [
            *(each.gated for each in self.newest.checks[:1]),
            *self.changes,
            *self.unproven,
            *self.erratic,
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
    """Whether the policies look like builds of one product, and not like rivals."""
    try:
        return order_builds(analysis.dataset).is_series
    except InputError:
        return True  # Their order is unclear, as the history will say.


@remembered
def trace_history(analysis: Analysis, column: str | None, rules: RateRules) -> HistoryFigures:
    """`column` has dates or numbers. Without it, the builds' names are tried."""
    layout = lay_out(analysis, column)
    builds, results, splits = layout.builds, layout.results, layout.splits
    changes = [_with_settings(each, results) for each in find_changes(splits, builds)]
    changes.sort(key=_importance)
    searched = [each for each in splits if len(each.series.builds) >= FEWEST_BUILDS]
    totals = [each for each in searched if each.series.category is None]
    tested = {(each.series.metric, build) for each in totals for build in each.series.builds}
    metrics, lacking = layout.metrics, layout.lacking
    return HistoryFigures(
        order=layout.order,
        results=tuple(results.values()),
        metrics=metrics,
        newest=judge_newest(analysis, column, rules),
        changes=tuple(change for change in changes if change.finding != "none"),
        unproven=tuple(change for change in changes if change.finding == "none"),
        erratic=tuple(erratic(splits)),
        could_have_missed=_could_miss(totals),
        could_have_missed_in_a_slice=_could_miss([e for e in searched if e not in totals]),
        breaks=tuple(layout.breaks()),
        prompt_changes=tuple(layout.prompt_changes()),
        odd_builds=tuple(sorted(odd_builds(splits), key=lambda each: builds.index(each.build))),
        incomplete={m: b for m in metrics if (b := tuple(n for n in builds if m in lacking[n]))},
        tested={m: b for m in metrics if (b := tuple(n for n in builds if (m, n) in tested))},
        unknown=tuple(sorted({field for cohort in layout.cohorts for field in cohort.unknown})),
    )


def _could_miss(splits: list[Split]) -> dict[str, float]:
    largest: dict[str, float] = {}
    for each in splits:
        largest[each.series.metric] = max(each.could_miss(), largest.get(each.series.metric, 0))
    return largest


def _importance(change: LastingChange) -> tuple[bool, bool, float]:
    return change.finding != "worse", bool(change.undone_at), -abs(change.after - change.before)


def _with_settings(change: LastingChange, results: Mapping[str, PolicyFigures]) -> LastingChange:
    old, new = (vars(results[build].record) for build in (change.last_before, change.first_build))
    known = [field for field in OF_THE_BUILD if None not in (old[field], new[field])]
    return dataclasses.replace(change, settings=tuple(f for f in known if old[f] != new[f]))
