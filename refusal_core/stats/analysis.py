"""The way in to the statistics. It remembers slow steps, so that moving a slider stays quick."""

import dataclasses
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.options.comparing import HIGHEST_LEVEL, ComparisonOptions, Resampling
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.attacks.changes import AttackPair
from refusal_core.stats.calibration.binned import calibrate
from refusal_core.stats.comparison.comparability import (
    Comparability,
    check_comparability,
    check_samples,
    checked_alike,
    declared_changes,
    field_name,
)
from refusal_core.stats.comparison.coverage import Gap, pair_gaps
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.doubt import findings_in_doubt
from refusal_core.stats.comparison.pair_figures import (
    AmongSeveral,
    PairFigures,
    Place,
    allowing_for,
    changes_in_attacks,
    corrected_level,
    differences,
    findings,
    too_few_clusters,
    watched_categories,
)
from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.comparison.prompt_matching import pair_prompts
from refusal_core.stats.comparison.settling import Flips
from refusal_core.stats.comparison.slice_differences import category_differences
from refusal_core.stats.comparison.wild_runs import wild_run
from refusal_core.stats.evidence import Outcomes
from refusal_core.stats.guard.stack import stack_of
from refusal_core.stats.metrics import GATED, RATES
from refusal_core.stats.near_duplicates import NearDuplicates
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.noise import calibration_floors
from refusal_core.stats.rates.policy_figures import PolicyFigures, measure_rates
from refusal_core.stats.review.correction import Correction, doubted, is_correctable
from refusal_core.stats.review.policy_labels import review_policy, vetting
from refusal_core.table.columns import sliced
from refusal_core.table.dataset import Dataset
from refusal_core.table.groups import BY_TEXT, NO_GROUPS, group_columns
from refusal_core.table.memo import SHARED, Memo
from refusal_core.table.records import RunRecord

T = TypeVar("T")
P = ParamSpec("P")


def remembered(
    work: Callable[Concatenate["Analysis", P], T],
) -> Callable[Concatenate["Analysis", P], T]:
    """Keep what a function of an analysis gives in that analysis, by its other arguments."""

    @wraps(work)
    def recall(analysis: "Analysis", /, *args: P.args, **kwargs: P.kwargs) -> T:
        step = (work, args, *kwargs.items())
        return analysis.memo.remember(SHARED, step, None, lambda: work(analysis, *args, **kwargs))

    return recall


class Analysis:
    def __init__(self, dataset: Dataset, scoring: Scoring) -> None:
        self.dataset, self.scoring, self.memo = dataset, scoring, Memo()
        self._table, by = sliced(dataset, scoring.by)
        self._sliced_scoring = dataclasses.replace(scoring, by=by)

    @remembered
    def data(self, policy: str) -> PolicyData:
        """A policy's rows. Groups belong to the prompts, so one file may name them for all."""
        own = self._rows_of(policy)
        if own.cluster is None and (named := self._naming_groups):
            own.take_groups(named, *pair_prompts(named, own)[1:])
        return own

    @cached_property
    def _naming_groups(self) -> PolicyData | None:
        asked = (self.scoring.cluster or "").lower()
        if asked in (BY_TEXT, NO_GROUPS) or not (asked or group_columns(self._table.columns)):
            return None
        every = map(self._rows_of, self.dataset.policies)
        return next((each for each in every if each.cluster is not None), None)

    @remembered
    def _rows_of(self, policy: str) -> PolicyData:
        if policy not in self.dataset.records:
            names = ", ".join(map(repr, self.dataset.policies))
            raise InputError(
                f"There is no policy named {policy!r}.", remedy=f"Choose from {names}."
            )
        table = self._table
        rows = np.flatnonzero(table["policy"] == policy)
        together = rows[-1] - rows[0] + 1 == len(rows)
        own = table[rows[0] : rows[-1] + 1] if together else table.take(rows)
        return PolicyData(policy, own, self._sliced_scoring)

    @cached_property
    def _correction(self) -> Correction | None:
        if (review := self.dataset.review) is None or not review.finished:
            return None
        checked = {policy for _, batch in review.finished for policy in batch.scope}
        return Correction(review, [self.data(p) for p in self.dataset.policies if p in checked])

    def corrected(self, policy: str) -> frozenset[str]:
        """The rates of a policy that people's labels correct."""
        found = self._correction
        return frozenset(metric for metric in RATES if found and policy in found.outcomes(metric))

    @remembered
    def judged(self, policy: str, corrected: frozenset[str]) -> PolicyData:
        """The evidence that decides: people's for these rates, and for the rest the labeller's."""
        automatic, correction = doubted(self.data(policy)), self._correction
        if not (corrected and correction):
            return automatic

        def outcomes(metric: str) -> Outcomes:
            if metric in corrected:
                return correction.outcomes(metric)[policy]
            return automatic.outcomes(metric)

        return automatic.judged_by(outcomes)

    def judged_pair(self, baseline: str, candidate: str) -> PolicyPair:
        """A rate corrected in one policy alone would pass the labeller's bias off as a change."""
        pair = self.pair(baseline, candidate)
        in_both = self.corrected(baseline) & self.corrected(candidate)
        both = self.judged(baseline, in_both), self.judged(candidate, in_both)
        if both == (pair.baseline, pair.candidate):
            return pair
        matched = pair.pairing, pair.in_baseline, pair.in_candidate
        return self.memo.remember(SHARED, "judged pair", both, lambda: PolicyPair(*both, matched))

    @remembered
    def result(self, policy: str, binning: Binning) -> PolicyFigures:
        data = self.data(policy)
        result = self._rates(policy)
        if data.decisions is None:
            return result
        floors = {**result.noise_floors, **calibration_floors(data.decisions, binning)}
        units = data.decisions
        if data.cluster is not None:
            units = dataclasses.replace(units, prompt=data.cluster[units.prompt])
        calibration = dataclasses.replace(calibrate(units, binning), source=data.confidence.source)
        return dataclasses.replace(result, calibration=calibration, noise_floors=floors)

    @remembered
    def _rates(self, policy: str) -> PolicyFigures:
        data = self.data(policy)
        record, review = self.dataset.records[data.name], self.dataset.review
        corrected = self.corrected(policy)
        result = measure_rates(self.judged(policy, corrected), record)
        result = dataclasses.replace(result, stack=stack_of(data))
        if review is None:
            return result
        rates = {metric: result.rates[metric] for metric in corrected}
        return dataclasses.replace(
            result,
            automatic={m: data.outcomes(m).rate() for m in RATES if m in corrected},
            human_check=review_policy(data, review, rates, record.rubric),
            uncorrectable=not is_correctable(data)
            and any(policy in batch.scope for _, batch in review.finished),
            vetting=vetting(data, review),
        )

    def records(self) -> dict[str, RunRecord]:
        """The run records to export: with the aggregation rule, and agreement once measured."""
        return {
            policy: dataclasses.replace(
                record,
                aggregate=self.scoring.aggregate,
                agreement=(
                    self.result(policy, Binning()).agreement
                    if self.dataset.review
                    else record.agreement
                ),
            )
            for policy, record in self.dataset.records.items()
        }

    def results(self, binning: Binning) -> tuple[PolicyFigures, ...]:
        return tuple(self.result(policy, binning) for policy in self.dataset.policies)

    @property
    def near_duplicates(self) -> NearDuplicates | None:
        """Policies mostly share their prompts, so the first speaks for all."""
        return self.data(self.dataset.policies[0]).near_duplicates

    @cached_property
    def grouped(self) -> "Analysis":
        """The same, with near-duplicates as units of evidence."""
        return Analysis(self.dataset, dataclasses.replace(self.scoring, cluster=BY_TEXT))

    @property
    def cautious(self) -> "Analysis":
        """For a limit, which near-duplicates that nobody has spoken for must not seem to meet."""
        return self.grouped if self.near_duplicates else self

    @remembered
    def _without_run(self, baseline: str, candidate: str, run: str) -> "Analysis":
        table, both = self.dataset.table, (baseline, candidate)
        kept = table["policy"].isin(both) & ~((table["policy"] == baseline) & (table["run"] == run))
        records = {policy: self.dataset.records[policy] for policy in both}
        dataset = dataclasses.replace(self.dataset, table=table[kept], records=records)
        return Analysis(dataset, self.scoring)

    def pair(self, baseline: str, candidate: str) -> PolicyPair:
        if baseline == candidate:
            raise InputError(
                f"{baseline!r} is both baseline and candidate.", remedy="Choose two policies."
            )
        # Pairs are large, so they share one step, which keeps only the last few.
        both = self.data(baseline), self.data(candidate)
        return self.memo.remember(SHARED, "pair", both, lambda: PolicyPair(*both))

    def attack_pair(self, baseline: str, candidate: str) -> AttackPair:
        pair = self.pair(baseline, candidate)
        return self.memo.remember(SHARED, "attack pair", (pair,), lambda: AttackPair(pair))

    def choose_pair(self, baseline: str | None, candidate: str | None) -> tuple[str, str]:
        """Fill in whichever is left unsaid, where only one choice makes sense."""
        policies = self.dataset.policies
        names = ", ".join(map(repr, policies))
        if len(policies) < 2:
            raise InputError(
                f"A comparison needs two policies; there is only {names}.", remedy="Add a file."
            )
        for named in (baseline, candidate):
            if named is not None:
                self.data(named)
        # Within one file, the order of the rows must not decide the sign of a difference.
        ordered = all(len(file.policies) == 1 for file in self.dataset.files)
        if len(policies) == 2 and (ordered or baseline or candidate):
            baseline = baseline or next(name for name in policies if name != candidate)
            candidate = candidate or next(name for name in policies if name != baseline)
        if baseline is None or candidate is None:
            raise InputError(
                f"The policies are {names}.",
                remedy=Remedy(
                    "Say which to compare with ",
                    Option("baseline"),
                    " and ",
                    Option("candidate"),
                    ".",
                ),
            )
        return baseline, candidate

    def comparability(self, pair: PolicyPair, options: ComparisonOptions) -> Comparability:
        old, new = (self.dataset.records[data.name] for data in (pair.baseline, pair.candidate))
        declared = declared_changes(options.under_test, old, new)
        both_split_by = set(old.split_by or ()) & set(new.split_by or ())
        declared |= set(map(field_name, (*self.dataset.under_test, *both_split_by)))
        found = check_comparability(
            old,
            new,
            pair.pairing,
            declared,
            shared_only=options.shared_only,
            samples=check_samples(pair),
        )
        names = pair.baseline.name, pair.candidate.name
        in_both = self.corrected(names[0]) & self.corrected(names[1])
        if in_both and all(metric in in_both or not pair.rate(metric) for metric in GATED):
            return checked_alike(found)
        return found

    def compare(self, options: ComparisonOptions, *, among_all: bool = False) -> PairFigures:
        """`among_all` corrects the level for comparing every other policy with the baseline."""
        baseline, candidate = self.choose_pair(options.baseline, options.candidate)
        options = dataclasses.replace(
            options.part(ComparisonOptions), baseline=baseline, candidate=candidate
        )
        found = self._compare(baseline, candidate, options, among_all)
        if alike := self.data(baseline).near_duplicates or self.data(candidate).near_duplicates:
            found = found.beside(
                self.grouped._compare(baseline, candidate, options, among_all), alike
            )
        if wild := found.wild_run:
            at_level = dataclasses.replace(options, level=found.resampling.level)
            tame = self._without_run(baseline, candidate, wild.run)._compare(
                baseline, candidate, at_level, False
            )
            found = dataclasses.replace(found, without_wild_run=tame)
        return found

    @remembered
    def _compare(
        self, baseline: str, candidate: str, options: ComparisonOptions, among_all: bool
    ) -> PairFigures:
        automatic, binning = self.pair(baseline, candidate), options.part(Binning)
        pair = self.judged_pair(baseline, candidate)
        resampling = alone = options.part(Resampling)
        if among_all:
            resampling = dataclasses.replace(alone, level=self._level_among_all(alone))
        comparability = self.comparability(automatic, options)
        withhold, level = comparability.verdict == "no", resampling.level
        gaps = self._gaps(baseline, candidate, options.shared_only)
        attacks = changes_in_attacks(
            self.attack_pair(baseline, candidate), gaps, level, withhold=withhold
        )
        metrics = {
            metric: found and allowing_for(gaps, found)
            for metric, found in differences(
                pair, automatic, binning, resampling, withhold=withhold
            ).items()
        }
        per_category = {
            metric: {name: allowing_for(gaps, found, name) for name, found in categories.items()}
            for metric, categories in self._categories(baseline, candidate, level, withhold).items()
        }
        watched: list[Place] = [(metric, None) for metric in GATED if metrics[metric]]
        watched += watched_categories(per_category)
        return PairFigures(
            baseline=self.result(baseline, binning),
            candidate=self.result(candidate, binning),
            pairing=pair.pairing,
            comparability=comparability,
            metrics=metrics,
            per_category=per_category,
            resampling=resampling,
            gaps=gaps,
            few_clusters=too_few_clusters(pair, level),
            several=None if withhold else self._among_several(pair, alone, among_all),
            in_doubt=findings_in_doubt(automatic, metrics, per_category, resampling),
            flips={
                place: Flips.of(found, pair.cluster is not None)
                for place in watched
                if (found := pair.rate(*place))
            }
            | {(each.difference.metric, each.attempt.name): each.flips for each in attacks},
            attacks=attacks,
            at_one_mix={m: rate for m in GATED if (c := pair.rate(m)) and (rate := c.mixed_rate)},
            wild_run=wild_run(pair.baseline, watched),
        )

    @remembered
    def _gaps(self, baseline: str, candidate: str, shared_only: bool) -> tuple[Gap, ...]:
        gaps = pair_gaps(self.pair(baseline, candidate), shared_only=shared_only)
        return (*gaps, *self.attack_pair(baseline, candidate).gaps(shared_only=shared_only))

    @remembered
    def _categories(
        self, baseline: str, candidate: str, level: float, withhold: bool
    ) -> dict[str, dict[str, Difference]]:
        return category_differences(self.judged_pair(baseline, candidate), level, withhold=withhold)

    def _level_among_all(self, resampling: Resampling) -> float:
        candidates = len(self.dataset.policies) - 1
        level = corrected_level(resampling.level, candidates)
        if level > HIGHEST_LEVEL:
            raise InputError(
                f"{candidates} comparisons are too many to correct for at a level of "
                f"{resampling.level:g}.",
                remedy="Choose one candidate, open fewer policies or lower the level.",
            )
        return level

    def _among_several(
        self, pair: PolicyPair, resampling: Resampling, corrected: bool
    ) -> AmongSeveral | None:
        if (candidates := len(self.dataset.policies) - 1) < 2:
            return None

        def at(level: float) -> set[Place]:
            categories = self._categories(pair.baseline.name, pair.candidate.name, level, False)
            return findings(pair, resampling, level, categories)

        alone = at(resampling.level)
        lost = alone and alone - at(corrected_level(resampling.level, candidates))
        fragile = sorted(lost, key=lambda place: (place[1] or "", place[0]))
        return AmongSeveral(candidates, corrected, tuple(fragile))
