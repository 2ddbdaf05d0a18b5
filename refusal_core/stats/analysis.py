"""The way in to the statistics. It remembers slow steps, so that moving a slider stays quick."""

import dataclasses
from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

import numpy as np

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.stats.calibration import calibrate
from refusal_core.stats.comparability import check_comparability, declared_changes, field_name
from refusal_core.stats.comparison import Comparison, category_differences, differences
from refusal_core.stats.evaluation import Evaluation, PolicyResult, measure_rates
from refusal_core.stats.noise import calibration_floors
from refusal_core.stats.parameters import Binning, Resampling, Scoring
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.policy_pair import PolicyPair
from refusal_core.stats.review.policy_labels import corrected_differences, review_policy, vetting
from refusal_core.table.dataset import Dataset
from refusal_core.table.records import RunRecord

T = TypeVar("T")
_PAIRS_KEPT = 3


class Analysis:
    def __init__(self, dataset: Dataset, scoring: Scoring) -> None:
        self.dataset, self.scoring = dataset, scoring
        self._memo: dict[Hashable, Any] = {}
        self._pairs: dict[tuple[str, str], PolicyPair] = {}

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._memo:
            self._memo[key] = work()
        result: T = self._memo[key]
        return result

    def data(self, policy: str) -> PolicyData:
        return self.remember(("data", policy), lambda: self._split(policy))

    def _split(self, policy: str) -> PolicyData:
        if policy not in self.dataset.records:
            names = ", ".join(map(repr, self.dataset.policies))
            raise InputError(
                f"There is no policy named {policy!r}.", remedy=f"Choose from {names}."
            )
        table = self.dataset.table
        rows = np.flatnonzero(table["policy"] == policy)
        together = rows[-1] - rows[0] + 1 == len(rows)
        return PolicyData(
            policy, table[rows[0] : rows[-1] + 1] if together else table.take(rows), self.scoring
        )

    def result(self, policy: str, binning: Binning) -> PolicyResult:
        return self.remember(("result", policy, binning), lambda: self._result(policy, binning))

    def _result(self, policy: str, binning: Binning) -> PolicyResult:
        data = self.data(policy)
        result = self.remember(("rates", policy), lambda: self._rates(data))
        if data.decisions is None:
            return result
        floors = {**result.noise_floors, **calibration_floors(data.decisions, binning)}
        calibration = calibrate(data.decisions, binning)
        return dataclasses.replace(result, calibration=calibration, noise_floors=floors)

    def _rates(self, data: PolicyData) -> PolicyResult:
        record, review = self.dataset.records[data.name], self.dataset.review
        result = measure_rates(data, record)
        if review is None:
            return result
        check = review_policy(data, review, record.rubric)
        return dataclasses.replace(result, human_check=check, vetting=vetting(data, review))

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

    def evaluate(self, binning: Binning) -> Evaluation:
        results = tuple(self.result(policy, binning) for policy in self.dataset.policies)
        return Evaluation(results, self.scoring, binning, self.dataset.notices)

    def pair(self, baseline: str, candidate: str) -> PolicyPair:
        if baseline == candidate:
            raise InputError(
                f"{baseline!r} is both baseline and candidate.", remedy="Choose two policies."
            )
        if (baseline, candidate) not in self._pairs:
            self._pairs = dict(list(self._pairs.items())[1 - _PAIRS_KEPT :])
            self._pairs[baseline, candidate] = PolicyPair(self.data(baseline), self.data(candidate))
        return self._pairs[baseline, candidate]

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

    def compare(
        self,
        baseline: str,
        candidate: str,
        binning: Binning,
        resampling: Resampling,
        under_test: Collection[str] = (),
        *,
        shared_only: bool = False,
    ) -> Comparison:
        pair = self.pair(baseline, candidate)
        old, new = self.result(baseline, binning), self.result(candidate, binning)
        declared = declared_changes(under_test, old.record, new.record)
        both_split_by = set(old.record.split_by or ()) & set(new.record.split_by or ())
        declared |= set(map(field_name, (*self.dataset.under_test, *both_split_by)))
        comparability = check_comparability(
            old.record, new.record, pair.pairing, declared, shared_only=shared_only
        )
        withhold, level, seed = comparability.verdict == "no", resampling.level, resampling.seed
        review, corrected = self.dataset.review, None
        # People labelled both alike, which mends a difference of labeller, and no other.
        if review and all(
            c.field in ("labeller", "rubric") for c in comparability.having("different")
        ):
            corrected = self.remember(
                ("corrected", baseline, candidate, level, seed),
                lambda: corrected_differences(pair, review, resampling),
            )
        return Comparison(
            baseline=old,
            candidate=new,
            pairing=pair.pairing,
            comparability=comparability,
            metrics=self.remember(
                ("differences", baseline, candidate, binning, resampling, withhold),
                lambda: differences(pair, binning, resampling, withhold=withhold),
            ),
            per_category=self.remember(
                ("categories", baseline, candidate, level, seed, withhold),
                lambda: category_differences(pair, level, seed, withhold=withhold),
            ),
            scoring=self.scoring,
            binning=binning,
            resampling=resampling,
            notices=self.dataset.notices,
            corrected=corrected,
        )
