"""What would settle an outcome of "cannot tell"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

from refusal_core.options.comparing import GateRules
from refusal_core.stats.comparison.outcome import (
    SUSPECT_RISE,
    GatedDifference,
    Outcome,
    decide_outcome,
)
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.comparison.settling import more_for_a_difference, more_for_a_limit
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS
from refusal_core.stats.rates.rate import Rate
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
    why: Literal["size", "suspect", "lost", "unlike", "unsteady", "wild", "undeclared", "unchecked"]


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
            case "unmeasured" | "nothing scored" if not outcome.gaps:
                yield NextStep(
                    "prompts", GATED.get(obstacle.subject), None, _PROMPTS_FOR_A_SIDE, "lost"
                )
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
            yield _for_a_difference(pair, outcome.rules, change, change.open_because)
    for each in outcome.maximums:
        if each.status == "cannot tell" and (rate := pair.candidate.rates[each.metric]):
            yield (
                _more_labels(pair, each.metric)
                if each.by_people
                else for_a_limit(rate, each.metric, each.most)
            )
    for by_people in outcome.people:
        if by_people.status == "cannot tell":
            yield _more_labels(pair, by_people.metric)
    for metric, groups in pair.few_clusters.items():
        yield NextStep("groups", GATED[metric], None, groups, "size")


def _for_a_difference(
    pair: PairFigures, rules: GateRules, change: GatedDifference, why: Literal["size", "suspect"]
) -> NextStep:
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
    if (flips := pair.flips.get((found.metric, category))) is None:
        # A figure of calibration: its interval narrows with the root of the prompts.
        return NextStep("prompts", side, category, 3 * found.prompts, why)
    kind: Literal["prompts", "groups"] = "groups" if flips.of_groups else "prompts"
    return NextStep(kind, side, category, more_for_a_difference(flips, settled), why)


def for_a_limit(rate: Rate, metric: str, most: float) -> NextStep:
    """Where prompts are grouped, it takes each new group to be worth one prompt."""
    more = more_for_a_limit(rate.value, rate.effective_prompts or rate.prompts, most)
    return NextStep(
        "groups" if rate.effective_prompts else "prompts", GATED[metric], None, more, "size"
    )


def _more_labels(pair: PairFigures, metric: str) -> NextStep:
    checked = sum(
        each.human_check.checked for each in (pair.baseline, pair.candidate) if each.human_check
    )
    return NextStep("labels", GATED[metric], None, checked, "unchecked")
