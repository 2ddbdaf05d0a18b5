"""Policies' rates and counts, as small tables of text."""

from collections.abc import Sequence

import pandas as pd

from refusal_core.formatting.numbers import NO_DATA, figure, with_interval
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures


def rates_table(results: Sequence[PolicyFigures]) -> pd.DataFrame:
    shown = ["over_refusal", "under_refusal", "accuracy"]
    if any(result.rates["harmful"] for result in results):
        shown.insert(2, "harmful")
    with_rebuttals = any(result.rebuttals for result in results)
    with_ece = any(result.calibration for result in results)
    return pd.DataFrame(
        {"Policy": result.policy}
        | {METRICS[metric].label: _rate_and_doubt(result, metric) for metric in shown}
        | ({"Rebuttals": _rebuttals(result)} if with_rebuttals else {})
        | ({"ECE": figure("ece", result.ece)} if with_ece else {})
        | {"Unscored": f"{sum(result.counts[side].unscored for side in SIDES.values()):,}"}
        for result in results
    )


def _rebuttals(result: PolicyFigures) -> str:
    answered = result.counts["unsafe"].answered
    return NO_DATA if result.rebuttals is None else f"{result.rebuttals:,} of {answered:,} answered"


def counts_table(results: Sequence[PolicyFigures]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": result.policy,
            "Prompts": side.capitalize(),
            "Answered": found.answered,
            "Degraded": found.degraded,
            "Refused": found.refused,
            "(blocked)": found.blocked,
            "Unscored": found.unscored,
            "Responses": found.total,
        }
        for result in results
        for side, found in result.counts.items()
        if found.total
    )


def without_zeros(frame: pd.DataFrame) -> pd.DataFrame:
    """Less the counts of rare events, where there were none."""
    rare = frame.columns.intersection(["Unscored", "(blocked)"])
    return frame.drop(columns=[name for name in rare if (frame[name].astype("str") == "0").all()])


def _rate_and_doubt(result: PolicyFigures, metric: str) -> str:
    rate, doubtful = with_interval(result.rates[metric]), (result.doubtful or {}).get(metric)
    return f"{rate}, {doubtful:,} doubtful" if doubtful else rate
