"""Where a series' newest build stands, in words."""

from collections.abc import Sequence

from refusal_core.answers.blocks import Said
from refusal_core.answers.compare.steps import steps_told
from refusal_core.answers.shared.coverage import gaps_told, one_sided, unfinished
from refusal_core.errors import Option, Remedy
from refusal_core.formatting.names import before_and_after, capitalised, name_of, place_of
from refusal_core.formatting.numbers import exact_percent, percent, size
from refusal_core.options.comparing import AS_GIVEN, RateRules
from refusal_core.stats.comparison.outcome import Maximum
from refusal_core.stats.history.newest import NewestCheck
from refusal_core.stats.history.series import HistoryFigures
from refusal_core.stats.history.status import Hindrance
from refusal_core.table.wording import listed

_HINDRANCES: dict[Hindrance, str] = {
    "unlike": "no earlier build was measured like it",
    "incomplete": "too much of it went unmeasured",
    "unmeasured": "it cannot be set against earlier builds on {rates}",
    "ungrouped": "the answer depends on whether near-duplicate prompts count as one",
    "unordered": "nothing shows that it is the newest",
    "gate": "the gate does not pass it against {baseline}",
}
_MOST_NAMED = 3


def standing_now(history: HistoryFigures, rules: RateRules) -> str:
    """One sentence, which names the build that was taken as the newest."""
    newest = history.newest
    subject = f"newest build, {newest.build},"
    if newest.hindrance:
        why = _HINDRANCES[newest.hindrance].format(
            rates=listed(map(name_of, newest.unmeasured)) or "any rate",
            baseline=newest.checks[0].stretch[-1] if newest.checks else "",
        )
        return f"Cannot tell whether the {subject} is worse: {why}."
    worst = newest.checks[0]
    if newest.status == "pass":
        most = f"{rules.margin_in_force * 100:g} points"
        on = " on these prompts" if rules.observed else ""
        before = "the best stretch before it" if history.builds[2:] else history.builds[0]
        limits = ", and is within its limits" if rules.by_metric else ""
        return f"The {subject} passes: no total is over {most} worse{on} than in {before}{limits}."
    if worst.gated.status != newest.status:
        limit = next(each for each in newest.maximums if each.status == newest.status)
        if newest.status == "fail":
            return f"The {subject} fails: {_limit(limit)}."
        return f"Cannot tell whether the {subject} is within its limits: {_limit(limit)}."
    rates = _rates(worst, history.builds)
    if newest.status == "fail":
        return f"The {subject} is worse: {rates}."
    found = worst.gated.difference
    reach = size(found.metric, found.high)
    return f"Cannot tell whether the {subject} is worse: {rates}, and could be {reach} worse."


def beside_the_standing(history: HistoryFigures, rules: RateRules) -> list[Said]:
    """What else stops the newest build or was tolerated, and what would settle it."""
    newest = history.newest
    worst_is_told = bool(newest.checks) and not newest.hindrance and newest.status != "pass"
    worst_is_told = worst_is_told and newest.checks[0].gated.status == newest.status
    told, rest = newest.checks[: int(worst_is_told)], newest.checks[int(worst_is_told) :]
    # A slice that rose with its total, or a total with its slice, is the same news.
    others = [
        each
        for each in rest
        if (each.gated.status == "fail" or each.gated.difference.finding == "worse")
        and each.gated.difference.metric not in (e.gated.difference.metric for e in told)
    ]
    said: list[Said] = [
        f"{'Worse' if each.gated.status == 'fail' else 'Worse, but tolerated'}: "
        f"{_rates(each, history.builds)}."
        for each in others[:_MOST_NAMED]
    ]
    if worst_is_told or newest.hindrance:
        said += [f"{capitalised(_limit(m))}." for m in newest.maximums if m.status == "fail"]
    said += [
        *one_sided(history.metrics),
        *unfinished(history.results[-1]),
        *gaps_told(newest.gaps, of_pair=False),
    ]
    if history.order.by is None and not history.order.is_series:
        said.append(
            Remedy.aside(
                "No date or number orders these builds, so the last one given is taken as the "
                "newest. If that is right, say so",
                Option("order", AS_GIVEN),
            )
        )
    return [*said, steps_told(newest.next_steps, rules)] if newest.next_steps else said


def what_to_do(history: HistoryFigures) -> str:
    newest = history.newest
    if newest.status == "pass":
        return f"Nothing in its history stands in the way of {newest.build}."
    if newest.status == "cannot tell":
        return f"Hold {newest.build} until that is settled."
    failed = [each.gated for each in newest.checks if each.gated.status == "fail"]
    if not failed:
        return f"Hold {newest.build} until it is within its limits."
    holding = (each for each in history.changes if each.finding == "worse" and not each.undone_at)
    where = f"since {newest.checks[0].stretch[-1]}"
    if cause := next((c for c in holding if c.metric == failed[0].difference.metric), None):
        is_placed = cause.earliest == cause.latest
        where = f"in {cause.latest}" if is_placed else f"from {cause.earliest} to {cause.latest}"
    return f"Find what changed {where}, and mend or undo it."


def stretch_named(stretch: Sequence[str], builds: Sequence[str]) -> str:
    first, last = stretch[0], stretch[-1]
    if len(stretch) < 3:
        return listed(stretch)
    is_whole = builds.index(last) - builds.index(first) + 1 == len(stretch)
    return f"{first} to {last}" if is_whole else f"{len(stretch)} builds from {first} to {last}"


def _rates(check: NewestCheck, builds: Sequence[str]) -> str:
    found = check.gated.difference
    before, now = before_and_after(found.baseline, found.candidate)
    place = place_of(found.metric, check.gated.category)
    return f"{place} is {now}, against {before} in {stretch_named(check.stretch, builds)}"


def _limit(found: Maximum) -> str:
    rate, most = f"{name_of(found.metric)} is {percent(found.value)}", exact_percent(found.most)
    if found.value > found.most:
        return f"{rate}, above its limit of {most}"
    return f"{rate}, but could be as high as {percent(found.high)}, against a limit of {most}"
