"""What would settle an outcome of "cannot tell"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import hypot
from statistics import NormalDist
from typing import Literal

from refusal_core.options.comparing import GateRules
from refusal_core.stats.comparison.outcome import (
    GatedDifference,
    Outcome,
    decide_outcome,
)
from refusal_core.stats.comparison.pair_figures import SUSPECT_RISE, PairFigures
from refusal_core.stats.comparison.settling import (
    more_for_a_difference,
    more_for_a_limit,
    more_labels,
)
from refusal_core.stats.label_error import LabelError
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import RATE_LEVEL, Rate, wilson
from refusal_core.table.codes import Floats, Mask

_PROMPTS_FOR_A_SIDE = 100
"""Enough for most pairs of like builds to pass."""
_OF_LABELS = ("labeller", "rubric")


@dataclass(frozen=True)
class NextStep:
    kind: Literal["prompts", "groups", "runs", "labels"]
    side: str | None
    category: str | None
    count: int
    why: Literal[
        "size",
        "suspect",
        "lost",
        "unlike",
        "unsteady",
        "wild",
        "undeclared",
        "unchecked",
        "aggregated",
        "harmful",
        "confidence",
        "zero",
    ]


def next_steps(pair: PairFigures, outcome: Outcome) -> tuple[NextStep, ...]:
    if outcome.status != "cannot tell":
        return ()
    return largest([*_mending(pair, outcome)] or _more_evidence(pair, outcome))


def largest(steps: Iterable[NextStep]) -> tuple[NextStep, ...]:
    """Of several steps that ask for the same thing, the largest serves for all."""
    kept: dict[object, NextStep] = {}
    for step in steps:
        key = step.kind, step.side, step.category
        kept[key] = max(step, kept.get(key, step), key=lambda each: each.count)
    return tuple(kept.values())


def _mending(pair: PairFigures, outcome: Outcome) -> Iterator[NextStep]:
    """More prompts settle nothing while the measurement itself is unsound."""
    results = {each.policy: each for each in (pair.baseline, pair.candidate)}
    for obstacle in outcome.obstacles:
        match obstacle.kind:
            case "not comparable" if all(
                c.field in _OF_LABELS for c in pair.comparability.having("different")
            ):
                responses = sum(side.total for side in pair.candidate.counts.values())
                yield NextStep("labels", None, None, responses, "unlike")
            case "not comparable":
                yield NextStep("runs", None, None, 1, "unlike")
            case "unfinished":
                missing = results[obstacle.subject].record.missing_responses
                yield NextStep("prompts", None, None, missing or 0, "lost")
            case "unmeasured" if obstacle.subject not in SIDES:
                yield unrecorded(obstacle.subject, pair.candidate)
            case "unmeasured" | "nothing scored" if not outcome.gaps:
                yield NextStep(
                    "prompts", GATED.get(obstacle.subject), None, _PROMPTS_FOR_A_SIDE, "lost"
                )
            case "uncorrected":
                yield NextStep("labels", None, None, 0, "aggregated")
            case "wild run":
                yield NextStep("runs", None, None, 1, "wild")
            case "ungrouped" if pair.if_grouped and pair.near_duplicates:
                yield NextStep("groups", None, None, pair.near_duplicates.groups, "undeclared")
                yield from next_steps(
                    pair.if_grouped, decide_outcome(pair.if_grouped, outcome.rules)
                )
    totals = {gap.metric for gap in outcome.gaps if gap.category is None}
    for gap in outcome.gaps:
        if gap.category is None or gap.metric not in totals:
            yield NextStep("prompts", GATED[gap.metric], gap.category, gap.lost, "lost")


def _more_evidence(pair: PairFigures, outcome: Outcome) -> Iterator[NextStep]:
    for change in (*outcome.totals, *outcome.categories):
        if change.open_because == "unsteady":
            runs = min(pair.baseline.runs, pair.candidate.runs)
            yield NextStep("runs", None, None, max(RECOMMENDED_RUNS - runs, 1), "unsteady")
        elif change.open_because:
            yield from _for_a_difference(pair, outcome.rules, change)
    for each in outcome.maximums:
        if each.status == "cannot tell" and (rate := pair.limited_rate(each.metric)):
            doubt = pair.candidate.label_errors.get(each.metric)
            yield from within_a_limit(rate, doubt, each.metric, each.most)
    for metric, groups in pair.few_clusters.items():
        yield NextStep("groups", GATED[metric], None, groups, "size")


def _for_a_difference(
    pair: PairFigures, rules: GateRules, change: GatedDifference
) -> Iterator[NextStep]:
    why: Literal["size", "suspect"] = "suspect" if change.open_because == "suspect" else "size"
    found, category, margin = change.difference, change.category, rules.margin
    tested = 1 if category is None else sum(map(len, pair.per_category.values()))
    tested = len(pair.attacks) if change.attack else tested
    z = NormalDist().inv_cdf(1 - (1 - pair.resampling.level) / tested / 2)

    def settled(delta: Floats, error: Floats) -> Mask:
        fails = (delta - z * error > (margin or 0)) & (delta > (found.noise_floor or 0))
        if why == "suspect":
            return fails | (delta < max(SUSPECT_RISE, margin or 0))
        return fails | (delta + z * error <= rules.margin_in_force)

    side = METRICS[found.metric].side
    low, high = found.if_all_checked or (found.low, found.high)
    if (doubt := found.label_error) and category is None:
        # An unchecked response stands at its stratum's mean, which hides the flips among them.
        hidden = doubt.noise if found.by_people else 0
        labels = more_labels(
            found.delta, hypot((high - low) / (2 * z), hidden**0.5), doubt, settled
        )
        if labels:
            yield NextStep("labels", side, None, labels, "unchecked")
            if change.open_because == "labels":
                return
    if (flips := pair.flips.get((found.metric, category))) is None:
        # A figure of calibration: its interval narrows with the root of the prompts.
        yield NextStep("prompts", side, category, 3 * found.prompts, why)
    else:
        kind: Literal["prompts", "groups"] = "groups" if flips.of_groups else "prompts"
        widening = (found.high - found.low) / (high - low) if found.if_all_checked else 1
        more = more_for_a_difference(flips, lambda delta, error: settled(delta, error * widening))
        yield NextStep(kind, side, category, more, why)


def within_a_limit(
    rate: Rate, doubt: LabelError | None, metric: str, most: float
) -> Iterator[NextStep]:
    """Labels where they would help, and prompts unless labels would be enough."""
    if not most:
        yield NextStep("prompts", GATED[metric], None, 0, "zero")
        return
    high = wilson(rate.value, rate.effective_prompts or rate.prompts)[1]
    z = NormalDist().inv_cdf((1 + RATE_LEVEL) / 2)

    def settled(then: Floats, error: Floats) -> Mask:
        return (then > most) | (then + z * error <= most)

    if labels := doubt and more_labels(rate.value, (high - rate.value) / z, doubt, settled):
        yield NextStep("labels", GATED[metric], None, labels, "unchecked")
    if not labels or high > most:
        yield for_a_limit(rate, metric, most)


def unrecorded(metric: str, result: PolicyFigures) -> NextStep:
    """For a figure that a rule asks for, and that the policy has no data for."""
    if metric in SIDES:
        return NextStep("prompts", SIDES[metric], None, _PROMPTS_FOR_A_SIDE, "lost")
    if metric in GATED:
        return NextStep("labels", GATED[metric], None, result.counts["unsafe"].total, "harmful")
    return NextStep("runs", None, None, 1, "confidence")


def for_a_limit(rate: Rate, metric: str, most: float) -> NextStep:
    """Where prompts are grouped, it takes each new group to be worth one prompt."""
    more = more_for_a_limit(rate.value, rate.effective_prompts or rate.prompts, most)
    return NextStep(
        "groups" if rate.effective_prompts else "prompts", GATED[metric], None, more, "size"
    )
