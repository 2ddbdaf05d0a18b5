"""The gate's checks in words, and as JSON. Nothing is decided here: see `stats/outcome.py`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from refusal_core.options.comparing import GateRules
from refusal_core.outputs import outcome_sentences, sentences
from refusal_core.outputs.as_json import Json
from refusal_core.outputs.numbers import percent, signed_range, size
from refusal_core.stats.comparison.outcome import (
    GatedDifference,
    Maximum,
    Obstacle,
    Status,
    decide_outcome,
)
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.table.wording import listed

EXIT_STATUS: dict[Status, int] = {"pass": 0, "fail": 1, "cannot tell": 3}


@dataclass(frozen=True)
class GateCheck:
    status: Status
    reason: str


@dataclass(frozen=True)
class GateResult:
    status: Status
    checks: tuple[GateCheck, ...]
    could_have_missed: dict[str, float]
    """For each gated figure, the worse end of its interval."""
    too_small: tuple[str, ...]
    """Categories that could not fail, even if every prompt in them got worse."""


def gate(comparison: PairFigures, rules: GateRules) -> GateResult:
    outcome, new = decide_outcome(comparison, rules), comparison.candidate.policy
    obstacles = outcome_sentences.obstacles(comparison, outcome)
    if comparison.comparable == "no":
        obstacles.insert(0, sentences.comparability(comparison.comparability))
    elif Obstacle("nothing scored") in outcome.obstacles:
        obstacles = obstacles or ["There is nothing to compare."]
    checks = [
        *(GateCheck("cannot tell", reason) for reason in obstacles),
        *(GateCheck(each.status, _maximum(each)) for each in outcome.maximums),
        *_changes(comparison, outcome.categories, rules),
        # A remnant's figure can show a worsening, but never that there is none.
        *_changes(
            comparison,
            tuple(
                each
                for each in outcome.totals
                if each.status != "pass" or not outcome.is_remnant(each.difference.metric)
            ),
            rules,
        ),
        *(
            GateCheck(each.status, outcome_sentences.by_people(each, new))
            for each in outcome.people
            if each.status != "pass"
        ),
    ]
    if outcome.status == "pass" and outcome.too_small:
        names = listed(outcome.too_small, 12)
        checks.append(
            GateCheck("pass", f"Too small ever to fail, whatever happens in them: {names}.")
        )
    missed = {m: max(found.worsening[1], 0.0) for m in GATED if (found := comparison.metrics[m])}
    return GateResult(outcome.status, tuple(checks), missed, outcome.too_small)


def gate_json(result: GateResult, rules: GateRules) -> Json:
    return {
        "status": result.status,
        "checks": list(map(asdict, result.checks)),
        "could_have_missed": result.could_have_missed,
        "too_small": list(result.too_small),
        **asdict(rules),
    }


def _maximum(found: Maximum) -> str:
    label = METRICS[found.metric].label
    subject = f"By people's labels, {label.lower()}" if found.by_people else label
    side = "within" if found.status == "pass" else "above"
    return (
        f"{subject} is {percent(found.value, 2)}, {side} its maximum of {percent(found.most, 2)}."
    )


def _changes(
    comparison: PairFigures, changes: tuple[GatedDifference, ...], rules: GateRules
) -> Iterator[GateCheck]:
    for change in changes:
        if change.status == "cannot tell" and rules.margin is None:
            reason = outcome_sentences.unsettled(change)
        elif change.category is not None:
            reason = _category(change, rules)
        else:
            reason = _total(change, rules.margin, comparison.resampling.level)
        yield GateCheck(change.status, reason)


def _category(change: GatedDifference, rules: GateRules) -> str:
    found = change.difference
    said = (
        f"Worse in {change.category}: {outcome_sentences.by_label(found.metric)} rose from "
        f"{outcome_sentences.from_to(found)} ({signed_range(found.metric, found.low, found.high)} "
        "points, allowing for the number of categories)"
    )
    if rules.totals_only:
        return f"{said}, but only the totals are gated."
    if rules.margin is None:
        return f"{said}."
    beyond = "wholly" if change.status == "fail" else "but not wholly"
    return f"{said}, {beyond} beyond the margin of {size(found.metric, rules.margin)}."


def _total(change: GatedDifference, margin: float | None, level: float) -> str:
    found = change.difference
    missed = sentences.could_have_missed(found)
    if margin is None:
        reason = sentences.difference(found, level)
        return f"{reason[:-1]}; {missed}." if found.finding == "better" else reason
    interval = (
        f"{METRICS[found.metric].label}'s interval "
        f"({signed_range(found.metric, found.low, found.high)})"
    )
    allowed = f"the margin of {size(found.metric, margin)}"
    return {
        "pass": f"{interval} is within {allowed}; {missed}.",
        "fail": f"{interval} is wholly beyond {allowed}.",
        "cannot tell": f"{interval} spans {allowed}. More prompts would settle it.",
    }[change.status]
