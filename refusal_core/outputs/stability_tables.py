"""Repeated runs and samples, as tables and sentences."""

import pandas as pd

from refusal_core.outputs import sentences
from refusal_core.outputs.numbers import figure, size, with_interval
from refusal_core.outputs.tables import prompt_columns
from refusal_core.stats.comparison.policy_pair import RateContrast
from refusal_core.stats.comparison.power import POWER, prompts_needed
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.stability import Stability


def floors(result: PolicyFigures) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Figure": METRICS[metric].label,
            "Runs": floor.runs,
            "Lowest run": figure(metric, min(floor.by_run)),
            "Highest run": figure(metric, max(floor.by_run)),
            "Noise floor": size(metric, floor.value),
        }
        for metric in METRICS
        if (floor := result.noise_floors.get(metric))
    )


def rules(found: Stability) -> pd.DataFrame:
    return pd.DataFrame(
        {"Rule": rule.capitalize(), "Meaning": sentences.AGGREGATES[rule].capitalize()}
        | {METRICS[metric].label: with_interval(rate) for metric, rate in rates.items()}
        for rule, rates in found.by_rule.items()
    )


def unstable_prompts(flips: pd.DataFrame) -> pd.DataFrame:
    tallies = {name.capitalize(): list(flips[name]) for name in ("answered", "degraded", "refused")}
    return pd.DataFrame(prompt_columns(flips) | tallies)


def power(metric: str, contrast: RateContrast, change: float, level: float) -> str:
    label, needed = METRICS[metric].label, prompts_needed(contrast, change, level)
    if needed is None:
        return (
            f"{label}: {size(metric, change)} is within the noise floor, so it would not be a "
            "finding on these runs. More prompts or more samples lower the floor."
        )
    return (
        f"{label}: about {needed:,} {SIDES[metric]} prompts would find a change of "
        f"{size(metric, change)} {POWER:.0%} of the time. This comparison has {contrast.prompts:,}."
    )
