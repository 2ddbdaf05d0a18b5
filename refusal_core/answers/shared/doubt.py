"""The labeller's doubt, in words."""

from collections.abc import Iterable

from refusal_core.formatting.names import name_of, place_of
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.terms import SURE_ENOUGH
from refusal_core.table.wording import listed

DOUBT_MEANING = f"A response is doubtful when the labeller was under {SURE_ENOUGH:.0%} sure of it."


def in_doubt(places: Iterable[tuple[str, str | None]]) -> str:
    """Which findings hang on doubtful labels. A total speaks for its categories."""
    places = list(places)
    named = [
        place_of(metric, category)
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


def doubtful_told(*results: PolicyFigures) -> str:
    """Empty if nothing is doubtful."""
    said = []
    for result in results:
        doubtful = (result.doubtful or {}).items()
        if numbers := listed(f"{n:,} in {name_of(metric)}" for metric, n in doubtful if n):
            said.append(f"{result.policy} has {numbers}")
    return f"Of doubtful responses, {'; '.join(said)}. {DOUBT_MEANING}" if said else ""
