"""The figures behind a summary: one policy alone, or each of several against a baseline."""

import dataclasses
from dataclasses import dataclass

from refusal_core.options.comparing import ComparisonOptions
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.rates.policy_figures import Evaluation, PolicyFigures
from refusal_core.stats.survey import Survey, SurveyOptions, survey


@dataclass(frozen=True)
class Figures:
    evaluation: Evaluation
    """Of the policies in the report, the baseline first."""
    comparisons: tuple[PairFigures, ...]
    """Empty in a scorecard, and for many policies with no baseline."""
    options: ComparisonOptions
    analysis: Analysis
    survey: Survey | None = None
    """Of more than two policies: which to choose, or when they changed."""

    @property
    def results(self) -> tuple[PolicyFigures, ...]:
        return self.evaluation.policies

    @property
    def policies(self) -> list[str]:
        return [result.policy for result in self.results]

    @property
    def scoring(self) -> Scoring:
        return self.evaluation.scoring


def measure(
    analysis: Analysis, options: ComparisonOptions, asked: SurveyOptions | None = None
) -> Figures:
    """Many policies are surveyed, and each is compared with the baseline if one is named."""
    baseline, *candidates = _policies(analysis, options)
    many = len(candidates) > 1
    surveyed = survey(analysis, asked or SurveyOptions(), options.under_test) if many else None
    comparisons = tuple(
        analysis.compare(
            dataclasses.replace(options, baseline=baseline, candidate=name),
            among_all=many,
        )
        for name in candidates
        if options.baseline is not None or not many
    )
    results = tuple(
        analysis.result(name, options.part(Binning)) for name in (baseline, *candidates)
    )
    evaluation = Evaluation(
        results,
        analysis.scoring,
        options.part(Binning),
        analysis.dataset.notices,
        analysis.cluster_hint,
    )
    return Figures(evaluation, comparisons, options, analysis, surveyed)


def _policies(analysis: Analysis, options: ComparisonOptions) -> tuple[str, ...]:
    policies, baseline = analysis.dataset.policies, options.baseline
    if options.candidate is not None or len(policies) == 2:
        return analysis.choose_pair(baseline, options.candidate)
    baseline = policies[0] if baseline is None else baseline
    return (baseline, *(policy for policy in policies if policy != baseline))
