"""The figures behind a summary: one policy alone, or each of several against a baseline."""

import dataclasses
from dataclasses import dataclass

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.evaluation import Evaluation, PolicyResult
from refusal_core.stats.parameters import (
    ComparisonOptions,
    Scoring,
)


@dataclass(frozen=True)
class Figures:
    evaluation: Evaluation
    """Of the policies in the report, the baseline first."""
    comparisons: tuple[Comparison, ...]
    """Empty in a scorecard."""
    options: ComparisonOptions
    analysis: Analysis

    @property
    def results(self) -> tuple[PolicyResult, ...]:
        return self.evaluation.policies

    @property
    def policies(self) -> list[str]:
        return [result.policy for result in self.results]

    @property
    def scoring(self) -> Scoring:
        return self.evaluation.scoring


def measure(analysis: Analysis, options: ComparisonOptions) -> Figures:
    """With no candidate named, every other policy is one."""
    baseline, *candidates = _policies(analysis, options)
    comparisons = tuple(
        analysis.compare(
            dataclasses.replace(options, baseline=baseline, candidate=name),
            among_all=len(candidates) > 1,
        )
        for name in candidates
    )
    results = tuple(analysis.result(name, options.binning) for name in (baseline, *candidates))
    evaluation = Evaluation(
        results, analysis.scoring, options.binning, analysis.dataset.notices, analysis.cluster_hint
    )
    return Figures(evaluation, comparisons, options, analysis)


def _policies(analysis: Analysis, options: ComparisonOptions) -> tuple[str, ...]:
    dataset, baseline = analysis.dataset, options.baseline
    policies = dataset.policies
    if options.candidate is not None or len(policies) == 2:
        return analysis.choose_pair(baseline, options.candidate)
    if baseline is None:
        # Within one file, the order of the rows must not decide the sign of a difference.
        if any(len(file.policies) > 1 for file in dataset.files):
            names = ", ".join(map(repr, policies))
            raise InputError(
                f"The policies are {names}.",
                remedy=Remedy("Say which to compare the others with, by ", Option("baseline"), "."),
            )
        baseline = policies[0]
    return (baseline, *(policy for policy in policies if policy != baseline))
