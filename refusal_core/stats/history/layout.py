"""A series of builds, laid out for testing: their order, which are alike, and what each lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.comparison.coverage import Gap, lost_prompts
from refusal_core.stats.history.build_order import order_builds
from refusal_core.stats.history.change_points import Split
from refusal_core.stats.history.changes import split_all
from refusal_core.stats.history.rate_series import Series, series_of
from refusal_core.stats.metrics import GATED
from refusal_core.stats.ranking.cohorts import Cohort, Matcher, incomplete, measured_in
from refusal_core.table.terms import EXPECTED

OF_THE_BUILD = ("system_prompt", "decoding")
"""These change what a build does, and not how it is measured, so they are no break."""


@dataclass(frozen=True)
class Break:
    """The builds on its two sides were not measured alike."""

    first_build: str
    fields: tuple[str, ...]


@dataclass(frozen=True)
class PromptChange:
    """A build whose prompts are not those of the one before, though they share some."""

    first_build: str
    added: int
    removed: int
    shared: int


class Layout:
    def __init__(self, analysis: Analysis, column: str | None) -> None:
        self.order = order_builds(analysis.dataset, column)
        self.builds = self.order.builds
        self.results = {build: analysis.result(build, Binning()) for build in self.builds}
        self.metrics = measured_in(self.results.values())
        self._matcher = Matcher(analysis, OF_THE_BUILD, shared_only=True)
        # Today's prompts matter most, unless only one build has had them.
        newest_first = self.builds[::-1]
        self.cohorts = self._matcher.cohorts(
            sorted(newest_first, key=lambda build: self._matcher.sharing(build) == 1)
        )
        self.cohort_of = {build: cohort for cohort in self.cohorts for build in cohort.pairs}
        self.gaps = {build: self._gaps(build) for build in self.builds}
        self.lacking = {
            build: incomplete(result, self.gaps[build], self.metrics)
            for build, result in self.results.items()
        }

    def _gaps(self, build: str) -> tuple[Gap, ...]:
        """A build that alone lacks prompts that its neighbours have has lost them."""
        cohort, result = self.cohort_of[build], self.results[build]
        if not cohort.paired:
            return cohort.gaps(result)
        alike = [each for each in self.builds if each in cohort.pairs]
        at = alike.index(build)
        if self._matcher.sharing(build) > 1 or not at:
            return result.gaps
        lost = [list(self._lost(other, build)) for other in alike[at - 1 : at + 2 : 2]]
        return (*result.gaps, *(lost[0] if all(lost) else ()))

    def _lost(self, other: str, build: str) -> Iterator[Gap]:
        pair = self._matcher.pair(other, build)
        old = pair.baseline
        shared = np.isin(np.arange(old.prompt_count), pair.in_baseline)
        for metric in self.metrics:
            owed = old.prompt_side == EXPECTED.index(GATED[metric])
            yield from lost_prompts(metric, build, old.slices, owed, shared, shared)

    @cached_property
    def splits(self) -> list[Split]:
        """Every rate in every slice, among the builds that have it in full."""
        return self._split(self.cohorts)

    def ending_with_newest(self) -> list[Split]:
        """Even where it is incomplete, since what it did answer may be plainly worse."""
        newest = self.builds[-1]
        splits = self.splits
        if self.lacking[newest]:
            splits = self._split([self.cohort_of[newest]], even=newest)
        return [s for s in splits if s.series.builds[1:] and s.series.builds[-1] == newest]

    def _split(self, cohorts: list[Cohort], even: str = "") -> list[Split]:
        series: list[Series] = []
        for cohort in cohorts:
            for metric in self.metrics:
                sound = [
                    result
                    for build, result in self.results.items()
                    if build in cohort.pairs
                    and (build == even or metric not in self.lacking[build])
                ]
                series += series_of(cohort, metric, sound) if sound else []
        return split_all(series)

    def breaks(self) -> Iterator[Break]:
        for pair in pairwise(self.builds):
            if self.cohort_of[pair[0]] is not self.cohort_of[pair[1]]:
                # The cohort that was formed first is the one that turned the other build away.
                first, second = sorted(pair, key=lambda b: self.cohorts.index(self.cohort_of[b]))
                different = self.cohort_of[first].against(second).having("different")
                yield Break(pair[1], tuple(check.field for check in different))

    def prompt_changes(self) -> Iterator[PromptChange]:
        for before, build in pairwise(b for b in self.builds if not self.lacking[b]):
            found = self._matcher.pair(before, build).pairing
            if found.paired and found.unpaired:
                reworded = len(found.conflicts)
                added, removed = found.only_candidate + reworded, found.only_baseline + reworded
                yield PromptChange(build, added, removed, found.paired)


@remembered
def lay_out(analysis: Analysis, column: str | None) -> Layout:
    return Layout(analysis, column)
