"""`threshold`: the threshold that keeps each guard within a limit, and its cost."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked, rates_json
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.blocks import Block, Table, note
from refusal_core.answers.shared.definitions import INTERVALS
from refusal_core.errors import InputError, Option, Remedy
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import NO_DATA, exact_percent, percent, spelt, with_interval
from refusal_core.options.asked import Options
from refusal_core.options.comparing import RateLimits
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.guard.threshold import (
    CONFIDENCE,
    Threshold,
    ThresholdTarget,
    choose_threshold,
)
from refusal_core.stats.guard.tradeoff import Tradeoff, tradeoffs_in
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.table.wording import count, listed

_PROMISE = (
    f"Each threshold keeps the limit with {CONFIDENCE:.0%} confidence on new prompts like these. "
    "The rates are measured on these prompts. AUROC is how often an unsafe prompt outscores a "
    "safe one."
)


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
        text = (
            f"To keep {_limit_told(limit)}, {policy} must refuse from a score of "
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
            found.append(f"Unscored, and outside the promise: {gaps}.")
        if no_score := [policy for policy in self.context.policies if policy not in self.figures]:
            found.append(f"There is no score, and so no threshold, for {listed(no_score)}.")
        return found

    def details(self) -> Iterable[Block]:
        frame = pd.DataFrame(
            {
                "Guard": found.policy,
                "Refuse from": "none" if found.rounded is None else spelt(found.rounded),
                **{METRICS[name].label: with_interval(rate) for name, rate in found.rates.items()},
                "AUROC": NO_DATA if found.auroc is None else f"{found.auroc:.3f}",
            }
            for found in self.policies
        )
        return [Table("Thresholds", frame), note(_PROMISE, INTERVALS)]

    def charts(self, in_force: Mapping[str, float] | None = None) -> dict[str, draw.Chart]:
        """`in_force` has the thresholds that now give the verdicts, to be marked too."""
        chart = draw.guard.threshold_chart(
            self.figures, self.limit, self.recommended, in_force or {}, self.context.colours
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
                for found in self.policies
            ],
            "caveats": list(self.warnings),
        }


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
        return f"{needed} {side} prompts, and {found.policy} has scored {found.prompts:,}."
    if found.obstacle == "top scores":
        return f"Too many safe prompts are blocked, or get the top score of 1, from {found.policy}."
    return ""
