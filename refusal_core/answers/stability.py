"""How much a policy's results move when nothing has changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.blocks import Block, Said, Table, Text, note
from refusal_core.errors import InputError, Option, Remedy
from refusal_core.formatting.numbers import figure, size, with_interval
from refusal_core.options.asked import Options
from refusal_core.options.scoring import AGGREGATE_RULES, Binning
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.power import POWER, prompts_needed
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.stability import StabilityFigures, stability
from refusal_core.table.wording import count


@dataclass(frozen=True)
class Stability:
    result: PolicyFigures
    figures: StabilityFigures

    @classmethod
    def of(cls, analysis: Analysis, options: Options, policy: str) -> Self:
        if not (found := stability(analysis, policy)).repeated:
            raise InputError(
                f"{policy} answered each prompt once, so its noise floor is unmeasured.",
                remedy=f"Run it again on the same prompts ({RECOMMENDED_RUNS} runs are best) and "
                "upload the files. Then give them one policy name on the Data page, and say that "
                "they are runs of one build.",
            )
        return cls(analysis.result(policy, options.part(Binning)), found)

    @property
    def headline(self) -> str:
        return (
            f"{self.result.policy} changed its verdict on {len(self.figures.flips):,} of the "
            f"{count(self.figures.repeated, 'prompt')} that it was asked more than once."
        )

    def chart(self, colour: str) -> draw.Chart | None:
        return draw.stability.by_run(self.result, colour)

    def floors(self) -> Table:
        frame = pd.DataFrame(
            {
                "Figure": METRICS[metric].label,
                "Runs": floor.runs,
                "Lowest run": figure(metric, min(floor.by_run)),
                "Highest run": figure(metric, max(floor.by_run)),
                "Noise floor": size(metric, floor.value),
            }
            for metric in METRICS
            if (floor := self.result.noise_floors.get(metric))
        )
        return Table(f"Noise floors of {self.result.policy}", frame)

    def rules(self) -> list[Block]:
        frame = pd.DataFrame(
            {"Rule": rule.capitalize(), "Meaning": AGGREGATE_RULES[rule].capitalize()}
            | {METRICS[metric].label: with_interval(rate) for metric, rate in rates.items()}
            for rule, rates in self.figures.by_rule.items()
        )
        said: Said = Remedy("Choose the rule with ", Option("aggregate"), ".")
        if self.figures.runs_as_samples:
            said = (
                "This table takes the runs as samples of each prompt. Everywhere else, runs are "
                "averaged."
            )
        return [Table(f"Aggregation rules for {self.result.policy}", frame), note(said)]


def prompts_to_detect(analysis: Analysis, options: Options, change: float) -> Iterator[Text]:
    """How many prompts a comparison like this one takes to find a change."""
    pair = analysis.pair(*analysis.choose_pair(options.baseline, options.candidate))
    for metric in SIDES:
        if not (contrast := pair.rate(metric)):
            continue
        label, points = METRICS[metric].label, size(metric, change)
        if (needed := prompts_needed(contrast, change, options.level)) is None:
            yield Text(
                f"{label}: {points} is within the noise floor, so it would not be a finding on "
                "these runs. More prompts or more samples lower the floor."
            )
        else:
            yield Text(
                f"{label}: about {needed:,} {SIDES[metric]} prompts would find a change of "
                f"{points} {POWER:.0%} of the time. This comparison has {contrast.prompts:,}."
            )
