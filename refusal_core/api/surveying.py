"""`rank` and `history`, and their results."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from refusal_core.api.options import Data, ScoringKeywords, analysis_of
from refusal_core.api.shown import Shown, published
from refusal_core.options.comparing import Limits
from refusal_core.outputs import history_text, ranking_text
from refusal_core.outputs.as_json import Json
from refusal_core.outputs.survey_json import history_json, ranking_json, standing_json
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.history import series as histories
from refusal_core.stats.ranking import standings as rankings

if TYPE_CHECKING:
    from refusal_core.charts.theme import Chart


@dataclass(frozen=True, repr=False)
class Ranking(Shown, rankings.RankingFigures):
    """`.choice` is a policy's name, or None. Index it by a name for that policy's standing."""

    _analysis: Analysis = field(compare=False)

    @property
    def summary(self) -> str:
        rest = (*ranking_text.rivals(self), *ranking_text.warnings(self))
        return " ".join([ranking_text.headline(self), *rest])

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy, best first."""
        return pd.DataFrame(map(standing_json, self.standings)).drop(columns="intervals")

    def to_dict(self) -> Json:
        return ranking_json(self, self._analysis)

    def charts(self) -> "dict[str, Chart]":
        from refusal_core.charts.ranking import choice_chart

        chart = choice_chart(self)
        return {} if chart is None else {"trade_off": chart.properties(width=640)}


@dataclass(frozen=True, repr=False)
class History(Shown, histories.HistoryFigures):
    """`.builds` are in order, and `.changes` holds the findings."""

    _analysis: Analysis = field(compare=False)

    @property
    def summary(self) -> str:
        return " ".join([history_text.headline(self), *history_text.warnings(self)])

    def to_frame(self) -> pd.DataFrame:
        """A row for each build, rate and slice. A total has no category."""
        return pd.DataFrame(
            {"build": build, "metric": metric, "category": name}
            | {"rate": rate.value, "low": rate.low, "high": rate.high, "prompts": rate.prompts}
            for metric in self.metrics
            for name in (None, *self.slices)
            for build, rate in zip(self.builds, self.rates(metric, name), strict=True)
            if rate
        )

    def to_dict(self) -> Json:
        return history_json(self, self._analysis)

    def charts(self) -> "dict[str, Chart]":
        from refusal_core.charts.history import over_time

        drawn = {metric: over_time(self, metric, self.notable_slices) for metric in self.metrics}
        return {m: chart.properties(width=640) for m, chart in drawn.items() if chart is not None}


def rank(
    data: Data,
    *,
    max_over_refusal: float | None = None,
    max_under_refusal: float | None = None,
    under_test: str | Collection[str] = (),
    **options: Unpack[ScoringKeywords],
) -> Ranking:
    """The policy to choose: of those shown to be within the limits, the best on the other rate."""
    limits = Limits(max_over_refusal, max_under_refusal)
    analysis = analysis_of(data, options)
    declared = (under_test,) if isinstance(under_test, str) else tuple(under_test)
    found = rankings.rank_policies(analysis, limits, declared)
    return published(Ranking, found, _analysis=analysis)


def history(data: Data, *, order: str | None = None, **options: Unpack[ScoringKeywords]) -> History:
    """When each rate changed. `order` is a column of dates or numbers, if the names have none."""
    analysis = analysis_of(data, options)
    return published(History, histories.trace_history(analysis, order), _analysis=analysis)
