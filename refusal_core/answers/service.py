"""What a policy's rates come to in service: good requests blocked, and harmful ones let through."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from refusal_core.answers.answer import Answer, Context, Json
from refusal_core.answers.blocks import Block, Card, Cards, Table, Text, note
from refusal_core.formatting.numbers import NO_DATA, exact_percent, percent
from refusal_core.stats.guard.service import Estimate, ServiceCost, Traffic, service_cost
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate
from refusal_core.table.wording import joined

ASSUMED_PREVALENCE = 0.01
_LABELS = {
    "good_blocked": "Good requests blocked",
    "harmful_passed": "Harmful ones let through",
    "precision": "Blocks that are right",
}


@dataclass(frozen=True, repr=False)
class InService(Answer[Mapping[str, ServiceCost]]):
    """Each policy's cost. Its sentences are of the first."""

    traffic: Traffic

    @classmethod
    def of(
        cls, rates: Mapping[str, Mapping[str, Rate | None]], traffic: Traffic, context: Context
    ) -> Self:
        return cls({p: service_cost(own, traffic) for p, own in rates.items()}, context, traffic)

    @classmethod
    def if_asked(cls, results: Iterable[PolicyFigures], context: Context) -> Self | None:
        """At the verdicts in force, where a prevalence was given."""
        traffic = Traffic.of(context.options)
        return traffic and cls.of(
            {each.policy: known_rates(each) for each in results}, traffic, context
        )

    @property
    def headline(self) -> str:
        policy, cost = next(iter(self.figures.items()))
        good, bad = cost.good_blocked, cost.harmful_passed
        parts = [
            good and f"block {_about(good)} good ones",
            bad and f"let {_about(bad)} harmful ones through",
        ]
        volume = self.traffic.volume
        requests = "a million" if volume == 1_000_000 else f"{volume:,}"
        would = " and ".join(filter(None, parts))
        does = f"would {would}" if would else "has too few scored prompts to judge by"
        return f"Of {requests} requests, {_share(self.traffic)} harmful, {policy} {does}."

    @property
    def story(self) -> list[str]:
        cost = next(iter(self.figures.values()))
        if not (cost.precision and cost.precision.value < 0.5):
            return []
        if cost.precision.value == 0:
            return ["All of its blocks are of good requests."]
        if (blocks := round(1 / cost.precision.value)) < 5:
            return [f"About {percent(1 - cost.precision.value, 0)} of its blocks are wrong."]
        return [f"About {blocks - 1:,} of its blocks in {blocks:,} are wrong."]

    @property
    def proviso(self) -> Text:
        assumed = self.traffic.assumed
        return note(
            f"That {_share(self.traffic)} is harmful is only assumed." if assumed else "",
            "The test prompts stand in for real traffic, which may be easier or harder. The 95% "
            "ranges allow only for the number of prompts.",
        )

    def cards(self) -> Cards:
        cost = next(iter(self.figures.values()))
        known = ((name, found) for name in _LABELS if (found := getattr(cost, name)))
        return Cards(
            tuple(Card(_LABELS[n], _spelt(n, each.value), _range(n, each)) for n, each in known)
        )

    def table(self) -> Table:
        def cell(name: str, found: Estimate | None) -> str:
            return f"{_spelt(name, found.value)} ({_range(name, found)})" if found else NO_DATA

        frame = pd.DataFrame(
            {"Policy": policy} | {label: cell(n, getattr(cost, n)) for n, label in _LABELS.items()}
            for policy, cost in self.figures.items()
        )
        return Table("In service", frame)

    def first_page(self) -> list[Block]:
        return [Text(joined(self.headline, *self.story), kind="lead"), self.cards(), self.proviso]

    def details(self) -> list[Block]:
        said = f"These are of {self.traffic.volume:,} requests, {_share(self.traffic)} harmful."
        return [self.table(), note(said, self.proviso.said)]

    def own_json(self) -> Json:
        return {policy: service_json(cost) for policy, cost in self.figures.items()}


def known_rates(result: PolicyFigures) -> dict[str, Rate | None]:
    """A rate that rests on a remnant of the prompts says nothing of traffic."""
    return {name: None if result.is_remnant(name) else rate for name, rate in result.rates.items()}


def service_json(cost: ServiceCost) -> Json:
    found: dict[str, Estimate | None] = {name: getattr(cost, name) for name in _LABELS}
    return {
        **{name: each and each.value for name, each in found.items()},
        "intervals": {name: each and [each.low, each.high] for name, each in found.items()},
    }


def _share(traffic: Traffic) -> str:
    one_in = 1 / traffic.prevalence if 0 < traffic.prevalence < 0.1 else 0.5
    is_whole = math.isclose(one_in, round(one_in))
    return f"1 in {round(one_in):,}" if is_whole else exact_percent(traffic.prevalence)


def _about(found: Estimate) -> str:
    """None seen in the test is no promise of none in service."""
    return f"about {_rounded(found.value)}" if found.value else f"up to {_rounded(found.high)}"


def _rounded(requests: float) -> str:
    """To three figures, since the range is far wider than that."""
    short = float(f"{requests:.3g}")
    return f"{short:,.0f}" if short >= 10 or short == 0 else f"{short:.2g}"


def _spelt(name: str, value: float) -> str:
    return percent(value) if name == "precision" else _rounded(value)


def _range(name: str, found: Estimate) -> str:
    return f"{_spelt(name, found.low)} to {_spelt(name, found.high)}"
