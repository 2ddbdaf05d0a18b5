"""`rank`: which of many policies to choose."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked, rates_json
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.attacks.sentences import attacks_apart, only_an_average
from refusal_core.answers.blocks import Block, Mark, Picture, Pictures, Said, Table, note
from refusal_core.answers.caveats import Caveat, all_alike, five_checks, noise_measured, set_apart
from refusal_core.answers.compare.steps import steps_told
from refusal_core.answers.shared.coverage import gaps_told, one_sided, unfinished
from refusal_core.answers.shared.definitions import definitions, plain_terms
from refusal_core.formatting.names import (
    APART,
    BEATEN,
    CANNOT_TELL,
    CHOICE,
    OUTSIDE,
    UNBEATEN,
    WITHIN,
    fields_named,
    is_crowded,
    name_of,
    standing_of,
)
from refusal_core.formatting.numbers import exact_percent, percent, with_interval
from refusal_core.formatting.plain_text import short_names
from refusal_core.options.asked import Options
from refusal_core.options.comparing import Limits, UnderTest
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.next_steps import NextStep, within_a_limit
from refusal_core.stats.comparison.scorecard import scorecard_steps
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.ranking.standings import RankingFigures, Standing, rank_policies
from refusal_core.table.wording import listed

_STANDINGS = {
    mark.word: mark
    for mark in (
        Mark(CHOICE, "★", "good"),
        Mark(WITHIN, "✓", "good"),
        Mark(UNBEATEN, "✓", "good"),
        Mark(CANNOT_TELL, "?", "mixed"),
        Mark(OUTSIDE, "✕", "bad"),
        Mark(BEATEN, "✕", "bad"),
        Mark(APART, "?", "neutral"),
    )
}
_RULE = (
    "A policy is within a limit only if its whole interval is, and outside it if its rate is. It "
    "is beaten by one that is clearly "
    "better on one rate, allowing for the number of pairs, and no worse on the rest."
)
_MOST_NAMED = 4


class Ranking(Answer[RankingFigures]):
    """`.choice` is a policy's name, or None. Index it by a name for that policy's standing."""

    takes = (Filter, Scoring, UnderTest, Limits)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> RankingFigures:
        return rank_policies(analysis, options.part(Limits), options.under_test)

    @property
    def choice(self) -> str | None:
        return self.figures.choice

    def __getitem__(self, policy: str) -> Standing:
        return self.figures[policy]

    @property
    def headline(self) -> str:
        ranking = self.figures
        most = ranking.limits.by_metric
        limits = listed(f"{exact_percent(most[metric])} {name_of(metric)}" for metric in most)
        if ranking.of_attacks:
            return attacks_apart([each.result for each in ranking.standings])
        if ranking.choice is None:
            if not ranking.ranked:
                return "No choice: no two of these policies were measured alike."
            if limits:
                return f"No choice: no policy is shown to stay within {limits}."
            return "No choice: no policy was measured on enough of its prompts."
        rates = {
            m: percent(rate.value) for m, rate in ranking[ranking.choice].rates.items() if rate
        }
        both = listed(f"{value} {name_of(metric)}" for metric, value in rates.items())
        if sum(each.within_limits == "yes" for each in ranking.standings) == 1:
            shown = f"shown to stay within {limits}" if limits else "measured in full"
            return f"Choose {ranking.choice}: it alone is {shown} ({both})."
        among = f"of those within {limits}" if limits else "with no limit set"
        deciding = listed(f"{rates[metric]} {name_of(metric)}" for metric in ranking.by)
        best = f"sum of the {'three' if ranking.by[2:] else 'two'} rates ({deciding})"
        if len(ranking.by) == 1:
            best = f"{name_of(ranking.by[0])} ({rates[ranking.by[0]]})"
        said = f"{ranking.choice}: {among}, it has the lowest {best}."
        if len(ranking.ranked) < len(ranking.standings):
            return f"Of only the {len(ranking.ranked)} that were measured alike, choose {said}"
        return f"Choose {said}"

    @property
    def warnings(self) -> Sequence[Said]:
        """What could overturn the choice: a side with no prompts, and policies with no chance."""
        ranking = self.figures
        said: list[Said] = [*one_sided(ranking.measured)]
        if ranking.choice:
            said += only_an_average(ranking[ranking.choice].result, self.options)
        if apart := [each for each in ranking.standings if each.set_apart]:
            fields = fields_named(check.field for each in apart for check in each.set_apart)
            said.append(f"Set apart, for another {fields}: {_names(apart)}.")
            said.append(apart[0].set_apart[0].advice)
        if lacking := [each for each in ranking.ranked if each.incomplete]:
            said.append(f"Not measured in full, so not chosen: {_names(lacking)}.")
            said += [*unfinished(lacking[0].result), *gaps_told(lacking[0].gaps, of_pair=False)][:1]
        if ranking.reweighted:
            said.append(
                "The prompts cannot be paired, so every rate is at one mix of categories, and "
                "may differ from a policy's own."
            )
        if not ranking.of_attacks and (unsure := self._unsure()):
            said.append(
                f"{_names(unsure)} might be a better choice, if shown to be within the limits."
            )
        if self.next_steps:
            said.append(steps_told(self.next_steps, self.options, of_pair=False))
        return said

    @property
    def story(self) -> Sequence[str]:
        """Who else might be the right choice."""
        tied = listed(self.figures.tied, _MOST_NAMED)
        return [f"The test cannot tell it from {tied}."] if tied else []

    def _unsure(self) -> list[Standing]:
        """Those that would be chosen, if more prompts showed them to be within the limits."""
        ranking = self.figures

        def deciding(each: Standing) -> float:
            return sum(rate.value for metric in ranking.by if (rate := each.rates[metric]))

        return [
            each
            for each in ranking.ranked
            if each.unproven
            and not each.incomplete
            and (ranking.choice is None or deciding(each) < deciding(ranking[ranking.choice]))
        ]

    @cached_property
    def next_steps(self) -> tuple[NextStep, ...]:
        """For the best of those; with no choice, for the best that is not ruled out."""
        ranking, limits = self.figures, self.figures.limits.by_metric
        still_open = [each for each in ranking.ranked if each.within_limits == "cannot tell"]
        if still_open and ranking.choice is None and not self._unsure():
            return scorecard_steps(still_open[0].result, ranking.limits)
        return tuple(
            step
            for each in self._unsure()[:1]
            for m, r in each.unproven.items()
            for step in within_a_limit(r, each.result.label_errors.get(m), m, limits[m])
        )

    def table(self) -> list[Block]:
        return [Table("Ranking", _table(self.figures)), note(_RULE)]

    def details(self) -> Iterable[Block]:
        return [*self.table(), note(self.caveats()[0].found, definitions(self.options))]

    def caveats(self) -> list[Caveat]:
        standings = self.figures.standings
        apart = set_apart(each.policy for each in standings if each.set_apart)
        results = [each.result for each in standings]
        noise = noise_measured([each] for each in results)
        return five_checks(all_alike(apart, self.figures.unknown), noise, results)

    def chart(self, width: int = 640, height: int = 300) -> draw.Chart | None:
        chart = draw.ranking.choice_chart(self.figures, width, height)
        return chart and chart.properties(description=f"{chart.description} {self.headline}")

    @property
    def chart_key(self) -> str:
        numbered = is_crowded(self.figures)
        lines = "Numbers are places in the ranking" if numbered else "Grey lines are 95% intervals"
        unseen = " Harmful content counts too, and is not drawn."
        return f"Lower left is better. {lines}, and the dotted line is the frontier." + (
            unseen if "harmful" in self.figures.measured else ""
        )

    def picture(self) -> list[Block]:
        wide, narrow = self.chart(640, 260), self.chart(290, 260)
        if wide is None or narrow is None:
            return []
        wide, narrow = wide.properties(height=260), narrow.properties(width=290, height=260)
        picture = Picture("The two rates", wide, str(wide.description), 330, narrow)
        return [Pictures((picture,)), note(plain_terms(self.options), self.chart_key)]

    def first_page(self) -> list[Block]:
        return [*self.opening(), *self.picture()]

    def charts(self) -> dict[str, draw.Chart]:
        return {"trade_off": chart.properties(width=640)} if (chart := self.chart()) else {}

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy, best first."""
        return pd.DataFrame(map(_standing_json, self.figures.standings)).drop(columns="intervals")

    def own_json(self) -> Json:
        ranking = self.figures
        return {
            "summary": self.headline,
            **picked(self, "next_steps"),
            **picked(ranking, "choice", "tied", "limits", "frontier"),
            "decided_by": list(ranking.by),
            "policies": list(map(_standing_json, ranking.standings)),
        }


@keywords(*Ranking.takes)
def rank(data: Data, **options: Any) -> Ranking:
    """The policy to choose: of those shown to be within the limits, the best on the other rates."""
    return answer(Ranking, data, **options)


def _names(standings: Iterable[Standing]) -> str:
    return listed((each.policy for each in standings), _MOST_NAMED)


def _table(ranking: RankingFigures) -> pd.DataFrame:
    number = {each.policy: at for at, each in enumerate(ranking.standings, 1)}
    short = short_names(list(number))

    def beaten_by(names: Sequence[str]) -> str:
        if is_crowded(ranking):
            return listed((f"no. {at}" for at in sorted(number[name] for name in names)), 4)
        return listed((short[name] for name in names), 3)

    rows = []
    for each in ranking.standings:
        name = f"{number[each.policy]}. {each.policy}" if is_crowded(ranking) else each.policy
        row = {"Policy": name, "Standing": _STANDINGS[standing_of(ranking, each)]}
        for metric in ranking.measured:
            rate = "incomplete" if metric in each.incomplete else with_interval(each.rates[metric])
            row[METRICS[metric].label] = rate
        rows.append(row | {"Beaten by": beaten_by(each.beaten_by) or "–"})
    return pd.DataFrame(rows)


def _standing_json(standing: Standing) -> Json:
    return {
        **picked(standing, "policy", "within_limits", "beaten_by"),
        **rates_json(standing.rates),
        "incomplete": list(standing.incomplete),
        "set_apart": [check.reason for check in standing.set_apart],
    }
