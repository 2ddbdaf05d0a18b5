"""What to say of many policies at once: when they changed if they are a series, else which."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from refusal_core.options.comparing import Limits
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.history.series import HistoryFigures, is_series, trace_history
from refusal_core.stats.ranking.standings import RankingFigures, rank_policies


@dataclass(frozen=True)
class SurveyOptions:
    limits: Limits = field(default_factory=Limits)
    order: str | None = None


@dataclass(frozen=True)
class Survey:
    options: SurveyOptions
    ranking: RankingFigures | None
    """A series is ranked only where there are limits to choose a build by."""
    history: HistoryFigures | None


def survey(analysis: Analysis, options: SurveyOptions, under_test: Sequence[str]) -> Survey:
    history = None
    if options.order is not None or is_series(analysis):
        history = trace_history(analysis, options.order)
    ranked = history is None or options.limits.by_metric
    ranking = rank_policies(analysis, options.limits, under_test) if ranked else None
    return Survey(options, ranking, history)
