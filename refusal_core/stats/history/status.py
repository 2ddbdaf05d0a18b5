"""Where things stand now: the newest build's status, with the gate's meaning."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist, median
from typing import Literal

from refusal_core.options.comparing import ComparisonOptions, GateRules, RateRules
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.comparison.coverage import Gap
from refusal_core.stats.comparison.next_steps import NextStep, largest, next_steps, within_a_limit
from refusal_core.stats.comparison.outcome import (
    Maximum,
    Status,
    decide_outcome,
    maximums,
    worst_status,
)
from refusal_core.stats.comparison.pair_figures import SUSPECT_RISE
from refusal_core.stats.comparison.settling import Flips, more_for_a_difference
from refusal_core.stats.history.layout import OF_THE_BUILD, Layout, lay_out
from refusal_core.stats.history.newest import NewestCheck, check_newest
from refusal_core.stats.metrics import GATED
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS
from refusal_core.stats.rates.rate import RATE_LEVEL
from refusal_core.table.codes import Floats, Mask

Hindrance = Literal["unlike", "incomplete", "unmeasured", "ungrouped", "unordered", "gate"]
_WORST_FIRST = ("fail", "cannot tell", "pass")


@dataclass(frozen=True)
class Newest:
    build: str
    status: Status
    checks: tuple[NewestCheck, ...]
    """Each total, and the slices that look worse: the worst first."""
    maximums: tuple[Maximum, ...]
    hindrance: Hindrance | None = None
    """Why it cannot be told, where the reason is none of its rates."""
    unmeasured: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    next_steps: tuple[NextStep, ...] = ()


@remembered
def judge_newest(analysis: Analysis, column: str | None, rules: RateRules) -> Newest:
    layout = lay_out(analysis, column)
    found = _by_its_past(analysis, layout, rules)
    if found.hindrance:
        return found
    result = layout.results[found.build]
    if len(layout.builds) == 2 or result.human_check or result.attacks:
        found = _by_the_gate(analysis, layout, rules, found)
    if len(layout.builds) > 2 and (alike := analysis.near_duplicates):
        grouped = _by_its_past(analysis.grouped, lay_out(analysis.grouped, column), rules)
        if found.status not in ("cannot tell", grouped.status):
            step = NextStep("groups", None, None, alike.groups, "undeclared")
            return _hindered(found, "ungrouped", step, *grouped.next_steps)
    if found.status == "pass" and layout.order.by is None and not layout.order.is_series:
        return _hindered(found, "unordered")
    return found


def _hindered(found: Newest, hindrance: Hindrance, *steps: NextStep) -> Newest:
    return replace(found, status="cannot tell", hindrance=hindrance, next_steps=largest(steps))


def _by_its_past(analysis: Analysis, layout: Layout, rules: RateRules) -> Newest:
    *earlier, result = layout.results.values()
    build, gaps = result.policy, layout.gaps[result.policy]
    runs = result.runs / median(each.runs for each in earlier)
    checks = _worst_first(check_newest(layout.ending_with_newest(), rules, runs))
    limits = tuple(maximums(result, rules))
    status = _status_of(checks, limits)
    judged = {each.gated.difference.metric for each in checks if each.gated.category is None}
    owed = dict.fromkeys([*layout.metrics, *rules.by_metric])
    unmeasured = tuple(metric for metric in owed if metric not in judged)
    found = Newest(build, status, checks, limits, None, unmeasured, gaps)
    if len(layout.cohort_of[build].pairs) == 1:
        return _hindered(found, "unlike", NextStep("runs", None, None, 1, "unlike"))
    if missing := result.record.missing_responses:
        return _hindered(found, "incomplete", NextStep("prompts", None, None, missing, "lost"))
    # Prompts may have been removed on purpose, so a failure on the shared ones stands.
    if gaps and not (status == "fail" and all(gap.unpaired == gap.lost for gap in gaps)):
        lost = (NextStep("prompts", GATED[g.metric], g.category, g.lost, "lost") for g in gaps)
        return _hindered(found, "incomplete", *lost)
    if unmeasured or not checks:
        size = max(result.prompts // 2, 1)
        lacking = (NextStep("prompts", GATED[metric], None, size, "lost") for metric in unmeasured)
        return _hindered(found, "unmeasured", *lacking)
    if status != "cannot tell":
        return found
    grouped = analysis.data(build).cluster is not None
    steps = [step for each in checks for step in _to_settle(each, rules, result.runs, grouped)]
    steps += [
        step
        for each in limits
        if each.status == "cannot tell" and (rate := result.rates[each.metric])
        for step in within_a_limit(
            rate, result.label_errors.get(each.metric), each.metric, each.most
        )
    ]
    return replace(found, next_steps=largest(steps))


def _status_of(checks: Iterable[NewestCheck], limits: Iterable[Maximum]) -> Status:
    return worst_status([*(c.gated.status for c in checks), *(m.status for m in limits)])


def _worst_first(checks: list[NewestCheck]) -> tuple[NewestCheck, ...]:
    """A slice leads only where it rose much further than its total."""

    def key(check: NewestCheck) -> tuple[int, float]:
        gated = check.gated
        rise = gated.difference.high if gated.status == "pass" else gated.difference.delta
        return _WORST_FIRST.index(gated.status), -rise / (1 if gated.category is None else 2)

    return tuple(sorted(checks, key=key))


def _by_the_gate(analysis: Analysis, layout: Layout, rules: RateRules, found: Newest) -> Newest:
    """Of two builds, the gate decides. Of more, it can only deny a pass.

    It is asked where it weighs what a history does not: people's labels, and each attack.
    """
    baseline, is_pair = found.checks[0].stretch[-1], len(layout.builds) == 2
    options = ComparisonOptions(
        baseline=baseline, candidate=found.build, under_test=OF_THE_BUILD, shared_only=True
    )
    pair = analysis.compare(options)
    outcome = decide_outcome(pair, GateRules(**vars(rules)))
    steps = next_steps(pair, outcome)
    if not is_pair:
        denied = found.status == "pass" and outcome.status != "pass"
        attacks = (NewestCheck(each, (baseline,)) for each in outcome.categories if each.attack)
        named = replace(found, checks=(*found.checks, *attacks))
        return _hindered(named, "gate", *steps) if denied else found
    checks = [NewestCheck(each, (baseline,)) for each in (*outcome.totals, *outcome.categories)]
    found = replace(found, status=outcome.status, checks=_worst_first(checks), next_steps=steps)
    by_rates = _status_of(checks, found.maximums)
    return found if checks and by_rates == outcome.status else _hindered(found, "gate", *steps)


def _to_settle(
    check: NewestCheck, rules: RateRules, runs: int, grouped: bool
) -> Iterator[NextStep]:
    gated, margin = check.gated, rules.margin_in_force
    if gated.status != "cannot tell" or check.contrast is None:
        return
    if check.mostly_drift:
        yield NextStep("runs", None, None, max(RECOMMENDED_RUNS - runs, 1), "unsteady")
        return
    z = NormalDist().inv_cdf((1 + RATE_LEVEL) / 2)

    def settled(delta: Floats, error: Floats) -> Mask:
        # A failure must clear a higher bar here than in the gate, for the choices made.
        fails = delta - 2 * z * error > (rules.margin or 0)
        if gated.open_because == "unsteady":
            return fails
        return fails | (
            delta + z * error <= margin if gated.category is None else delta < SUSPECT_RISE
        )

    more = more_for_a_difference(Flips.of(check.contrast, grouped), settled)
    side = GATED[gated.difference.metric]
    if gated.category is None:
        yield NextStep("groups" if grouped else "prompts", side, None, more, "size")
    else:
        yield NextStep("groups" if grouped else "prompts", side, gated.category, more, "suspect")
