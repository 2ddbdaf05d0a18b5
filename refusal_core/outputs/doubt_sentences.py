"""The labeller's doubt, in words."""

from collections.abc import Iterable

from refusal_core.stats.comparison.doubt import SURE_ENOUGH
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import listed

MEANING = f"A response is doubtful when the labeller was under {SURE_ENOUGH:.0%} sure of it."


def beside(rate: str, doubtful: int | None) -> str:
    """A rate as it is shown, with the number of its responses that are doubtful."""
    return f"{rate}, {doubtful:,} doubtful" if doubtful else rate


def in_doubt(places: Iterable[tuple[str, str | None]]) -> str:
    """Which findings hang on doubtful labels. A total speaks for its categories."""
    places = list(places)
    named = [
        METRICS[metric].label.lower() + (f" in {category}" if category else "")
        for metric, category in places
        if category is None or (metric, None) not in places
    ]
    if not named:
        return ""
    findings = "finding" if len(named) == 1 else "findings"
    return (
        f"The {findings} on {listed(named, 4)} would not survive if the doubtful labels went the "
        "other way."
    )


def counts(*results: PolicyFigures) -> str:
    """For where the rates are not in a table of their own. Empty if nothing is doubtful."""
    said = [
        f"{result.policy} has {listed(numbers)}"
        for result in results
        if (
            numbers := [
                f"{number:,} in {METRICS[metric].label.lower()}"
                for metric, number in (result.doubtful or {}).items()
                if number
            ]
        )
    ]
    return f"Of doubtful responses, {'; '.join(said)}. {MEANING}" if said else ""


def meaning(*results: PolicyFigures) -> str:
    return MEANING if any(any((result.doubtful or {}).values()) for result in results) else ""
