"""The figures behind a summary: one policy alone, or each of several against a baseline."""

import dataclasses
import math
from dataclasses import dataclass, field

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.evaluation import Evaluation, PolicyResult
from refusal_core.stats.parameters import LEVEL_RANGE, Binning, Resampling, Scoring


@dataclass(frozen=True)
class Choices:
    """All that the figures depend on, beyond the data and its scoring."""

    baseline: str | None = None
    candidate: str | None = None
    """By default, every other policy."""
    binning: Binning = field(default_factory=Binning)
    resampling: Resampling = field(default_factory=Resampling)
    under_test: tuple[str, ...] = ()
    shared_only: bool = False


@dataclass(frozen=True)
class Figures:
    evaluation: Evaluation
    """Of the policies in the report, the baseline first."""
    comparisons: tuple[Comparison, ...]
    """Empty in a scorecard."""
    choices: Choices

    @property
    def results(self) -> tuple[PolicyResult, ...]:
        return self.evaluation.policies

    @property
    def policies(self) -> list[str]:
        return [result.policy for result in self.results]

    @property
    def scoring(self) -> Scoring:
        return self.evaluation.scoring


def measure(analysis: Analysis, choices: Choices) -> Figures:
    baseline, *candidates = _policies(analysis, choices)
    level = corrected_level(choices.resampling.level, len(candidates))
    comparisons = tuple(
        analysis.compare(
            baseline,
            candidate,
            choices.binning,
            dataclasses.replace(choices.resampling, level=level),
            choices.under_test,
            shared_only=choices.shared_only,
        )
        for candidate in candidates
    )
    results = tuple(analysis.result(name, choices.binning) for name in (baseline, *candidates))
    evaluation = Evaluation(results, analysis.scoring, choices.binning, analysis.dataset.notices)
    return Figures(evaluation, comparisons, choices)


def corrected_level(level: float, comparisons: int) -> float:
    """Bonferroni's, rounded up to a number that can be typed after `compare --level`."""
    if comparisons < 2:
        return level
    corrected = math.ceil(round((1 - (1 - level) / comparisons) * 1e6, 3)) / 1e6
    if corrected > LEVEL_RANGE[1]:
        raise InputError(
            f"{comparisons} comparisons are too many to correct for at a level of {level:g}.",
            remedy="Choose one candidate, open fewer policies or lower the level.",
        )
    return corrected


def _policies(analysis: Analysis, choices: Choices) -> tuple[str, ...]:
    dataset, baseline = analysis.dataset, choices.baseline
    policies = dataset.policies
    if choices.candidate is not None or len(policies) == 2:
        return analysis.choose_pair(baseline, choices.candidate)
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
