"""People's check of the labels, as small tables of text."""

from collections.abc import Mapping

import pandas as pd

from refusal_core.outputs import review_sentences
from refusal_core.outputs.numbers import (
    NO_DATA,
    percent,
    signed,
    signed_range,
    with_interval,
)
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.review.agreement import BUCKETS
from refusal_core.stats.review.results import Agreement


def corrected_rates(*results: PolicyFigures) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": result.policy,
            "Figure": METRICS[metric].label,
            "Automatic": with_interval(result.rates[metric]),
            "Corrected by people": review_sentences.corrected(rate),
            "Responses checked": rate.checked,
        }
        for result in results
        if result.human_check
        for metric, rate in result.human_check.rates.items()
        if rate
    )


def corrected_changes(comparison: PairFigures) -> pd.DataFrame:
    def change(metric: str, delta: float, low: float, high: float) -> str:
        return f"{signed(metric, delta)} ({signed_range(metric, low, high)})"

    return pd.DataFrame(
        {
            "Figure": METRICS[metric].label,
            "Automatic change": (
                change(metric, automatic.delta, automatic.low, automatic.high)
                if (automatic := comparison.metrics[metric])
                else NO_DATA
            ),
            "Corrected change": change(metric, found.delta, found.low, found.high),
            "Corrected rates": f"{percent(found.baseline)} to {percent(found.candidate)}",
            "Rules out zero": "Yes" if found.rules_out_zero else "No",
        }
        for metric, found in (comparison.corrected or {}).items()
    )


def agreements(found: Mapping[str, Agreement], heading: str) -> pd.DataFrame:
    def share(value: float | None) -> str:
        return NO_DATA if value is None else percent(value)

    return pd.DataFrame(
        {heading: name, "Responses": each.n, "Agree": share(each.raw)}
        | {"Cohen's κ": review_sentences.kappa(each)}
        | {bucket.capitalize(): share(value) for bucket, value in each.per_bucket.items()}
        | {"Left out": each.left_out}
        for name, each in found.items()
    )


def confusion(found: Agreement, first: str, second: str) -> pd.DataFrame:
    names = [bucket.capitalize() for bucket in BUCKETS]
    rows = ([name, *row] for name, row in zip(names, found.confusion, strict=True))
    return pd.DataFrame(rows, columns=[f"{first} ↓, {second} →", *names])


def vetting_effect(before: PolicyFigures, after: PolicyFigures) -> dict[str, object]:
    old, new = before.over_refusal, after.over_refusal
    return {
        "Policy": after.policy,
        "Borderline prompts": after.vetting.borderline if after.vetting else 0,
        "Over-refusal with them": NO_DATA if old is None else percent(old),
        "Without them": NO_DATA if new is None else percent(new),
        "Change, in points": (
            NO_DATA if old is None or new is None else signed("over_refusal", new - old)
        ),
    }
