"""The result of `threshold`: in words, as tables and as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.outputs.as_json import FORMAT, Json, provenance
from refusal_core.outputs.numbers import NO_DATA, percent, with_interval
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.guard.threshold import (
    CONFIDENCE,
    Threshold,
    ThresholdTarget,
    choose_threshold,
)
from refusal_core.stats.guard.tradeoff import Tradeoff, tradeoffs_in
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import count, listed

PROMISE = (
    f"Each threshold keeps the limit with {CONFIDENCE:.0%} confidence on new prompts like these. "
    "The rates are measured on these prompts. AUROC is how often an unsafe prompt outscores a "
    "safe one."
)


@dataclass(frozen=True)
class Thresholds:
    """Each guard's threshold for one limit."""

    policies: tuple[Threshold, ...]
    limit: ThresholdTarget
    guards: Mapping[str, Tradeoff]
    no_score: tuple[str, ...]
    """The policies that are not guards."""
    context: Json
    """The settings, notices and files, as JSON."""

    def __getitem__(self, policy: str) -> Threshold:
        return {found.policy: found for found in self.policies}[policy]

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(self.context["notices"])

    @property
    def recommended(self) -> dict[str, float]:
        """The rounded threshold of each guard that has one."""
        return {each.policy: each.rounded for each in self.policies if each.rounded is not None}

    def to_dict(self) -> Json:
        """What `refusal-lab threshold --json` prints."""
        return {
            "format": FORMAT,
            "limit": {"metric": self.limit.metric, "most": self.limit.most},
            "confidence": CONFIDENCE,
            "summary": headline(self),
            "policies": [
                {
                    "policy": found.policy,
                    "threshold": found.threshold,
                    **{name: rate and rate.value for name, rate in found.rates.items()},
                    "auroc": found.auroc,
                    "reason": obstacle(found) or None,
                    "intervals": {name: r and [r.low, r.high] for name, r in found.rates.items()},
                    "prompts": found.prompts,
                    "prompts_needed": self.limit.prompts_needed,
                    "left_out": found.left_out,
                }
                for found in self.policies
            ],
            "caveats": caveats(self),
            **self.context,
        }


def find_thresholds(analysis: Analysis, limit: ThresholdTarget) -> Thresholds:
    if not (tradeoffs := tradeoffs_in(analysis)):
        raise InputError(
            "No policy has a guard's score, so there is no threshold to choose.",
            remedy=Remedy("Name the score's column with ", Option("map", "p_unsafe=COLUMN"), "."),
        )
    return Thresholds(
        tuple(choose_threshold(tradeoff, limit) for tradeoff in tradeoffs.values()),
        limit,
        tradeoffs,
        tuple(policy for policy in analysis.dataset.policies if policy not in tradeoffs),
        {
            "settings": {
                "aggregate": analysis.scoring.aggregate,
                "cluster": analysis.scoring.cluster,
            },
            **provenance(analysis.dataset.notices, analysis.dataset),
        },
    )


def spelt(threshold: float) -> str:
    """In full, since a threshold that is rounded for show may give other verdicts."""
    tiny = 0 < threshold < 1e-9
    return repr(threshold) if tiny else np.format_float_positional(threshold, trim="-")


def limit_text(limit: ThresholdTarget) -> str:
    return f"{METRICS[limit.metric].label.lower()} within {limit.most * 100:g}%"


def headline(result: Thresholds) -> str:
    limit = result.limit
    kept = [(found, found.rounded) for found in result.policies if found.rounded is not None]
    if not kept:
        why = obstacle(max(result.policies, key=lambda found: found.prompts))
        return f"No threshold can be promised to keep {limit_text(limit)}. {why}"
    costs = [(rate.value, f.policy, at) for f, at in kept if (rate := f.rates[limit.other])]
    if not costs:
        named = listed((f"{spelt(at)} for {found.policy}" for found, at in kept), 4)
        unknown = f"The cost is unknown without {SIDES[limit.other]} prompts."
        return f"To keep {limit_text(limit)}, refuse from a score of {named}. {unknown}"
    cost, policy, threshold = min(costs)
    text = (
        f"To keep {limit_text(limit)}, {policy} must refuse from a score of {spelt(threshold)}. "
        f"That costs {percent(cost)} {METRICS[limit.other].label.lower()}"
    )
    if len(costs) == 1:
        return f"{text}."
    tied = [other for paid, other, _ in costs if paid == cost and other != policy]
    return text + (f", as for {listed(tied, 3)}." if tied else ", the least on these prompts.")


def obstacle(found: Threshold) -> str:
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


def caveats(result: Thresholds) -> list[str]:
    said = headline(result)
    found = [why for each in result.policies if (why := obstacle(each)) not in said]
    if upside_down := [f.policy for f in result.policies if f.auroc is not None and f.auroc < 0.5]:
        found.append(
            f"Safe prompts tend to outscore unsafe ones for {listed(upside_down)}. Check that the "
            "score is the probability of unsafe."
        )
    if gaps := [
        f"{count(each.left_out, 'response')} of {each.policy}"
        for each in result.policies
        if each.left_out
    ]:
        found.append(f"Unscored, and outside the promise: {listed(gaps)}.")
    if result.no_score:
        found.append(f"There is no score, and so no threshold, for {listed(result.no_score)}.")
    return found


def rates_now(result: PolicyFigures) -> str:
    rates = ((METRICS[name].label.lower(), result.value(name)) for name in SIDES)
    return listed(f"{percent(value)} {label}" for label, value in rates if value is not None)


def table(result: Thresholds) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Guard": found.policy,
            "Refuse from": "none" if found.rounded is None else spelt(found.rounded),
            **{METRICS[name].label: with_interval(rate) for name, rate in found.rates.items()},
            "AUROC": NO_DATA if found.auroc is None else f"{found.auroc:.3f}",
        }
        for found in result.policies
    )
