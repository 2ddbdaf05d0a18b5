"""Each rule of the gate, and how a comparison fared under it. `stats` has decided that already."""

from collections.abc import Iterator
from dataclasses import dataclass

from refusal_core.answers.caveats import pairs_alike
from refusal_core.answers.compare.sentences import difference_told, from_to
from refusal_core.answers.compare.verdict import left_open, obstacles
from refusal_core.answers.evaluate.sentences import maximum_told
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import signed_range, size
from refusal_core.options.comparing import GateRules
from refusal_core.stats.comparison.outcome import GatedDifference, Obstacle, Outcome, Status
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS
from refusal_core.table.wording import listed


@dataclass(frozen=True)
class GateCheck:
    status: Status
    reason: str


def gate_checks(pair: PairFigures, outcome: Outcome) -> Iterator[GateCheck]:
    unsound = obstacles(pair, outcome)
    if pair.comparable == "no":
        unsound.insert(0, str(pairs_alike({pair.candidate.policy: pair.comparability}).said))
    elif Obstacle("nothing scored") in outcome.obstacles:
        unsound = unsound or ["There is nothing to compare."]
    yield from (GateCheck("cannot tell", reason) for reason in unsound)
    yield from (
        GateCheck(each.status, maximum_told(each, observed=outcome.rules.observed))
        for each in outcome.maximums
    )
    for change in (*outcome.categories, *outcome.totals):
        if change.open_because in ("suspect", "unsteady"):
            yield GateCheck(change.status, left_open(change))
        elif change.category is not None:
            yield GateCheck(change.status, _category(change, outcome.rules))
        # A remnant's figure can show a worsening, but never that there is none.
        elif change.status == "fail" or not change.difference.remnant:
            reason = _total(change, outcome.rules, pair.resampling.level)
            yield GateCheck(change.status, reason)
    if outcome.status == "pass" and outcome.too_small:
        names = listed(outcome.too_small, 12)
        yield GateCheck("pass", f"Too small ever to fail, whatever happens in them: {names}.")


def _category(change: GatedDifference, rules: GateRules) -> str:
    found = change.difference
    said = (
        f"Worse in {change.category}: {name_of(found.metric)} rose from "
        f"{from_to(found)} ({signed_range(found.metric, found.low, found.high)} "
        f"points, allowing for the number of {'attacks' if change.attack else 'categories'})"
    )
    if rules.totals_only:
        return f"{said}, but only the totals are gated."
    if rules.margin is None:
        return f"{said}."
    if change.attack and not change.attack.under_margin:
        return f"{said}, but the margin applies to a single try unless a number of tries is set."
    beyond = "wholly" if change.status == "fail" else "but not wholly"
    return f"{said}, {beyond} beyond the margin of {size(found.metric, rules.margin)}."


def _total(change: GatedDifference, rules: GateRules, level: float) -> str:
    found = change.difference
    said = difference_told(found, level)
    if found.automatic and found.automatic.finding == "worse" and change.open_because == "labels":
        return f"{said} It is worse if the automatic labels are right."
    if rules.observed and change.status == "fail" and found.finding != "worse":
        said = f"{METRICS[found.metric].label} rose from {from_to(found)}."
    if rules.margin is None and (found.finding == "worse" or not METRICS[found.metric].is_rate):
        return said
    margin = f"the margin of {size(found.metric, rules.margin_in_force)}"
    if rules.observed:
        return (
            f"{said} On these prompts alone, it is "
            f"{'within' if change.status == 'pass' else 'beyond'} {margin}."
        )
    how = {"pass": "is within", "fail": "is wholly beyond", "cannot tell": "spans"}[change.status]
    return f"{said} Its interval {how} {margin}."
