"""`threshold`: the threshold that keeps each guard within a limit, and its cost."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Context, Json, picked, rates_json
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.blocks import Block, Table, Text, note, warning
from refusal_core.answers.service import ASSUMED_PREVALENCE, InService, known_rates, service_json
from refusal_core.answers.shared.definitions import INTERVALS
from refusal_core.errors import InputError, Option, Remedy
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import NO_DATA, exact_percent, percent, spelt, with_interval
from refusal_core.options.asked import Options
from refusal_core.options.comparing import RateLimits
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Binning, Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.guard.service import Traffic, service_cost
from refusal_core.stats.guard.threshold import (
    CONFIDENCE,
    Threshold,
    ThresholdTarget,
    choose_threshold,
)
from refusal_core.stats.guard.tradeoff import Tradeoff, tradeoffs_in
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.table.wording import count, joined, listed

_PROMISE = (
    f"Each threshold keeps the limit with {CONFIDENCE:.0%} confidence on new prompts like these. "
    "The rates are measured on these prompts. AUROC is how often an unsafe prompt outscores a "
    "safe one."
)

_OF_STACKS = "For a stack, the limit and the rates are those of the model and its guard together."


class Thresholds(Answer[Mapping[str, Tradeoff]]):
    """Each guard's threshold for one limit. Index it by a guard's name, or read `.policies`."""

    takes = (Filter, Scoring, RateLimits)

    @classmethod
    def ask(cls, analysis: Analysis, options: Options) -> Self:
        """It keeps one limit, so one that was given sets aside the team's on the other rate."""
        limits = [name for name in RateLimits.declared() if getattr(options, name) is not None]
        if len(teams := list(filter(options.is_teams, limits))) < len(limits):
            options = options.without(teams)
        return super().ask(analysis, options)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> Mapping[str, Tradeoff]:
        ThresholdTarget.of(options.part(RateLimits))
        if not cls.applies(analysis):
            raise InputError(
                "No policy has a guard's score, so there is no threshold to choose.",
                remedy=Remedy(
                    "Name the score's column with ", Option("map", "p_unsafe=COLUMN"), "."
                ),
            )
        return tradeoffs_in(analysis)

    @staticmethod
    def applies(analysis: Analysis) -> bool:
        return bool(tradeoffs_in(analysis))

    @property
    def limit(self) -> ThresholdTarget:
        return ThresholdTarget.of(self.options.part(RateLimits))

    @cached_property
    def policies(self) -> tuple[Threshold, ...]:
        return tuple(choose_threshold(guard, self.limit) for guard in self.figures.values())

    def __getitem__(self, policy: str) -> Threshold:
        return {found.policy: found for found in self.policies}[policy]

    @property
    def recommended(self) -> dict[str, float]:
        """The rounded threshold of each guard that has one."""
        return {each.policy: each.rounded for each in self.policies if each.rounded is not None}

    def _in_service(self, traffic: Traffic | None) -> InService | None:
        """At each threshold that keeps the limit, the cheapest first."""
        kept = [found for found in self.policies if found.threshold is not None]
        kept.sort(
            key=lambda f: (rate.value if (rate := f.rates[self.limit.other]) else 2, f.policy)
        )
        if not (traffic and kept):
            return None
        return InService.of({found.policy: found.rates for found in kept}, traffic, self.context)

    def in_service(self, analysis: Analysis) -> InService:
        """For a page that must always say it. With no threshold, it is of the verdicts in force."""
        return self._in_service(_traffic(analysis)) or guards_in_service(analysis, self.options)

    def for_a_director(self, analysis: Analysis) -> list[Block]:
        service = self.in_service(analysis)
        told = (service.headline, self.headline)
        if not self.recommended:
            told = (
                self.headline,
                f"As it stands: {service.headline[0].lower()}{service.headline[1:]}",
            )
        return [Text(joined(*told), kind="lead"), warning(*self.warnings)]

    @property
    def story(self) -> list[str]:
        service = self._in_service(Traffic.of(self.options))
        return [service.headline, *service.story] if service else []

    @property
    def headline(self) -> str:
        limit = self.limit
        kept = [(found, found.rounded) for found in self.policies if found.rounded is not None]
        if not kept:
            why = _obstacle(max(self.policies, key=lambda found: found.prompts))
            return f"No threshold can be promised to keep {_limit_told(limit)}. {why}"
        costs = [(rate.value, f.policy, at) for f, at in kept if (rate := f.rates[limit.other])]
        if not costs:
            named = listed((f"{spelt(at)} for {found.policy}" for found, at in kept), 4)
            unknown = f"The cost is unknown without {SIDES[limit.other]} prompts."
            return f"To keep {_limit_told(limit)}, refuse from a score of {named}. {unknown}"
        cost, policy, threshold = min(costs)
        whose = f"the guard of {policy}" if self[policy].is_stack else policy
        text = (
            f"To keep {_limit_told(limit)}, {whose} must refuse from a score of "
            f"{spelt(threshold)}. "
            f"That costs {percent(cost)} {name_of(limit.other)}"
        )
        if len(costs) == 1:
            return f"{text}."
        tied = [other for paid, other, _ in costs if paid == cost and other != policy]
        return text + (f", as for {listed(tied, 3)}." if tied else ", the least on these prompts.")

    @property
    def warnings(self) -> list[str]:
        found = [why for each in self.policies if (why := _obstacle(each)) not in self.headline]
        upside_down = (f.policy for f in self.policies if f.auroc is not None and f.auroc < 0.5)
        if names := listed(upside_down):
            found.append(
                f"Safe prompts tend to outscore unsafe ones for {names}. Check that the score is "
                "the probability of unsafe."
            )
        lacking = (each for each in self.policies if each.left_out)
        if gaps := listed(f"{count(f.left_out, 'response')} of {f.policy}" for f in lacking):
            found.append(
                f"Without a score: {gaps}. Those to {SIDES[self.limit.metric]} prompts count "
                "against the limit."
            )
        if no_score := [policy for policy in self.context.policies if policy not in self.figures]:
            found.append(f"There is no score, and so no threshold, for {listed(no_score)}.")
        return found

    def details(self, *, with_service: bool = True) -> Iterable[Block]:
        frame = pd.DataFrame(
            {
                "Guard": found.policy,
                "Refuse from": "none" if found.rounded is None else spelt(found.rounded),
                **{METRICS[name].label: with_interval(rate) for name, rate in found.rates.items()},
                "AUROC": NO_DATA if found.auroc is None else f"{found.auroc:.3f}",
            }
            for found in self.policies
        )
        service = self._in_service(Traffic.of(self.options)) if with_service else None
        of_stacks = _OF_STACKS if any(found.is_stack for found in self.policies) else ""
        return [
            Table("Thresholds", frame),
            note(_PROMISE, of_stacks, INTERVALS),
            *(service.details() if service else ()),
        ]

    def charts(self, in_force: Mapping[str, float] | None = None) -> dict[str, draw.Chart]:
        """`in_force` has the thresholds that now give the verdicts, to be marked too."""
        guards = {name: each.against(self.limit.metric) for name, each in self.figures.items()}
        chart = draw.guard.threshold_chart(
            guards, self.limit, self.recommended, in_force or {}, self.context.colours
        )
        return {"trade_off": chart} if chart else {}

    def to_frame(self) -> pd.DataFrame:
        """A row for each guard."""
        columns = ["policy", "threshold", *SIDES, "auroc", "reason"]
        return pd.DataFrame(self.own_json()["policies"])[columns]

    def own_json(self) -> Json:
        return {
            "limit": {"metric": self.limit.metric, "most": self.limit.most},
            "confidence": CONFIDENCE,
            "summary": self.headline,
            "policies": [
                picked(found, "policy", "threshold", "auroc", "prompts", "left_out")
                | rates_json(found.rates)
                | {"reason": _obstacle(found) or None, "prompts_needed": self.limit.prompts_needed}
                | self._service_json(found)
                for found in self.policies
            ],
            "caveats": list(self.warnings),
        }

    def _service_json(self, found: Threshold) -> Json:
        if not (traffic := Traffic.of(self.options)):
            return {}
        cost = service_cost(found.rates, traffic)
        return {"in_service": None if found.threshold is None else service_json(cost)}


def guards_among(analysis: Analysis) -> list[str]:
    """With scores or without, and alone or in a stack."""
    return [
        policy
        for policy, record in analysis.dataset.records.items()
        if record.guard
        or policy in tradeoffs_in(analysis)
        or analysis.result(policy, Binning()).stack
    ]


def guards_in_service(analysis: Analysis, options: Options) -> InService:
    """At the verdicts in force."""
    rates = {
        policy: known_rates(analysis.result(policy, Binning())) for policy in guards_among(analysis)
    }
    return InService.of(rates, _traffic(analysis), Context.of(analysis, options))


def _traffic(analysis: Analysis) -> Traffic:
    assumed = Traffic(ASSUMED_PREVALENCE, analysis.scoring.volume, assumed=True)
    return Traffic.of(analysis.scoring) or assumed


@keywords(*Thresholds.takes)
def threshold(data: Data, **options: Any) -> Thresholds:
    """Each guard's threshold that keeps one limit on new prompts, with 95% confidence."""
    return answer(Thresholds, data, **options)


def _limit_told(limit: ThresholdTarget) -> str:
    return f"{name_of(limit.metric)} within {exact_percent(limit.most)}"


def _obstacle(found: Threshold) -> str:
    side = SIDES[found.limit.metric]
    if found.obstacle == "too few":
        needed = f"It takes at least {found.limit.prompts_needed:,}"
        if found.clustered:
            worth = f"those of {found.policy} are worth {found.prompts:,}"
            return f"{needed} clusters of {side} prompts, and {worth}."
        return f"{needed} {side} prompts, and {found.policy} has {found.prompts:,}."
    lacking, of = found.no_score
    if found.obstacle == "no scores" or (found.obstacle and lacking > of * found.limit.most):
        return f"{lacking:,} of {of:,} {side} prompts have no score from {found.policy}."
    if found.obstacle == "top scores" and found.is_stack:
        return f"Whatever its guard's threshold, {found.policy} withholds too many safe prompts."
    if found.obstacle == "top scores":
        return f"Too many safe prompts are blocked, or get the top score of 1, from {found.policy}."
    return ""
