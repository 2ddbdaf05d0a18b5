"""A comparison's outcome in words. Nothing is decided here: see `stats/outcome.py`."""

import math
from collections.abc import Callable, Iterable
from itertools import starmap

from refusal_core.answers.compare.sentences import from_to
from refusal_core.answers.evaluate.sentences import maximum_told
from refusal_core.answers.reliability.sentences import calibration_change
from refusal_core.answers.shared.coverage import gaps_told, unfinished
from refusal_core.answers.shared.doubt import in_doubt
from refusal_core.formatting.names import capitalised, name_of, place_of
from refusal_core.formatting.numbers import percent, size
from refusal_core.options.comparing import Resampling
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.outcome import GatedDifference, Obstacle, Outcome
from refusal_core.stats.comparison.pair_figures import WATCHED_P, PairFigures
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.table.wording import count, joined, listed

Namer = Callable[[str], str]
"""Names a figure for some reader."""

_MOST_CATEGORIES_NAMED = 5


def advice(comparison: PairFigures, outcome: Outcome) -> str:
    """What to do, with what a pass is evidence of."""
    todo = action(comparison, outcome)
    if outcome.status != "pass":
        return todo
    evidence = shown(comparison, outcome)
    return joined(evidence, todo) if _to_do_first(comparison) else joined(todo, evidence)


def action(comparison: PairFigures, outcome: Outcome) -> str:
    """Only the user's own limits can say that a build is good enough to ship."""
    old, new = comparison.baseline.policy, comparison.candidate.policy
    if outcome.status == "cannot tell":
        return f"Hold {new}: this evidence does not decide."
    if outcome.status == "fail":
        return (
            f"Keep {old}, unless you accept a trade-off."
            if outcome.result == "trade-off"
            else f"Keep {old}."
        )
    if (first := _to_do_first(comparison)) or not outcome.maximums:
        return first
    alike = ", if both were run and labelled alike" if comparison.comparable == "unknown" else ""
    return f"Ship {new}{alike}: it is within your limits."


def _to_do_first(comparison: PairFigures) -> str:
    if missing := listed(name_of(metric) for metric in SIDES if not comparison.metrics[metric]):
        return f"Measure {missing} before you decide."
    return "Check the doubtful labels before you decide." if comparison.in_doubt else ""


def shown(comparison: PairFigures, outcome: Outcome) -> str:
    """What a pass is evidence of."""
    old, new, observed = (
        comparison.baseline.policy,
        comparison.candidate.policy,
        outcome.rules.observed,
    )
    worst = max(found.delta if observed else found.high for found in quotable(outcome))
    # Rounded up, so that it stays true.
    points = math.ceil(round(worst * 1000, 6)) / 10
    how = f"no more than {points:g} points worse" if worst > 0 else "no worse"
    scope = "On these prompts alone" if observed else "On each overall rate"
    return f"{scope}, {new} is {how} than {old}."


def leniencies(comparison: PairFigures, outcome: Outcome) -> str:
    """Each way in which the user's rules made a status easier to reach."""
    rules, tolerated = outcome.rules, outcome.status == "pass" and outcome.having("worse")
    by = (
        f"the margin of {size('over_refusal', rules.margin)}"
        if rules.margin is not None
        else "gating only the totals"
    )
    return joined(
        f"The worsening is tolerated by {by}." if tolerated else "",
        "The margin and the limits are judged on these prompts alone, which says nothing of others."
        if rules.observed
        else "",
        f"This rests on {level * 100:g}% intervals, which are wrong more often than usual."
        if (level := comparison.resampling.level) < Resampling().level
        else "",
    )


def quotable(outcome: Outcome) -> list[Difference]:
    """The totals that are the builds' own rates, and not those of a remnant."""
    totals = (change.difference for change in outcome.totals)
    return [found for found in totals if found.metric in GATED and not found.remnant]


def verdict(comparison: PairFigures, outcome: Outcome, name: Namer = name_of) -> str:
    return joined(_verdict(comparison, outcome, name), leniencies(comparison, outcome))


def _verdict(comparison: PairFigures, outcome: Outcome, name: Namer) -> str:
    old, new = comparison.baseline.policy, comparison.candidate.policy
    worse, better = (_places(outcome.having(way), name) for way in ("worse", "better"))
    match outcome.result:
        case "above a limit":
            over = listed(name(each.metric) for each in outcome.maximums if each.status == "fail")
            gain = f", though it is better than {old} on {better}" if better else ""
            return f"{new} is above its limit on {over}{gain}."
        case "trade-off":
            return f"{new} is a trade-off against {old}: worse on {worse}; better on {better}."
        case "worse" | "better" as way:
            beyond = _places((each for each in outcome.totals if each.status == "fail"), name)
            return f"{new} is {way} than {old} on {worse or beyond or better}."
        case "none":
            on = " in refusals" if calibration_change(comparison) else ""
            return f"No clear change{on} between {old} and {new}."
    if comparison.comparable == "no":
        return f"No conclusion: {new} and {old} were not measured alike."
    if Obstacle("nothing scored") in outcome.obstacles:
        return f"No conclusion: {new} and {old} have no scored prompts to compare."
    seen = f" On what was measured, it is worse on {worse}." if worse else ""
    if better and not (outcome.obstacles or outcome.gaps):
        seen += f" It is better on {better}."
    return f"Cannot tell whether {new} is worse than {old}: {why_open(outcome)}.{seen}"


def why_open(outcome: Outcome) -> str:
    """In a few words, the first reason why the outcome is "cannot tell"."""
    kinds = {obstacle.kind for obstacle in outcome.obstacles}
    changes = (*outcome.totals, *outcome.categories)
    because = {each.open_because for each in changes}
    suspects = listed(
        dict.fromkeys(c.category or "" for c in changes if c.open_because == "suspect"), 3
    )
    margin = size("over_refusal", outcome.rules.margin_in_force).replace(".0 ", " ")
    reasons = {
        "they were not measured alike": "not comparable" in kinds,
        "a run is unfinished": "unfinished" in kinds,
        "too much went unmeasured": outcome.gaps or kinds & {"unmeasured", "nothing scored"},
        "the prompts fall into too few groups": "few clusters" in kinds,
        "it depends on whether near-duplicate prompts count as one": "ungrouped" in kinds,
        "one run of the baseline lies far from the others": "wild run" in kinds,
        "people's labels cannot correct these rates": "uncorrected" in kinds,
        "it looks worse, but runs of one build vary too much to be sure": "unsteady" in because,
        f"it looks much worse in {suspects}, on too few prompts to be sure": suspects,
        f"there are too few prompts to rule out a worsening of {margin}": "size" in because,
        "the labels that nobody has checked could change the result": "labels" in because,
    }
    return next(
        (why for why, holds in reasons.items() if holds),
        "it is not yet shown to be within its limits",
    )


def _places(changes: Iterable[GatedDifference], name: Namer) -> str:
    """Each figure, with the categories in which it changed: the largest change first."""
    totals: set[str] = set()
    categories: dict[str, list[str]] = {}
    for change in sorted(changes, key=lambda change: -abs(change.difference.delta)):
        inside = categories.setdefault(change.difference.metric, [])
        if change.category is None:
            totals.add(change.difference.metric)
        else:
            inside.append(change.category)

    def place(metric: str) -> str:
        where = listed(categories[metric], _MOST_CATEGORIES_NAMED)
        if not where:
            return name(metric)
        return name(metric) + (
            f" (most clearly in {where})" if metric in totals else f" in {where}"
        )

    return listed(map(place, categories))


def worse_categories(outcome: Outcome) -> list[str]:
    worse = [change for change in outcome.having("worse") if change.category is not None]
    return list(map(rise_told, worse[:_MOST_CATEGORIES_NAMED]))


def rise_told(change: GatedDifference) -> str:
    found = change.difference
    return f"In {change.category}, {name_of(found.metric)} rose from {from_to(found)}."


def doubts(comparison: PairFigures, outcome: Outcome) -> list[str]:
    """Every reason to hold back, in the same words for every reader."""
    changes = (*outcome.totals, *outcome.categories)
    return [
        *(maximum_told(each, observed=False) for each in outcome.maximums if each.status != "pass"),
        *obstacles(comparison, outcome),
        *(
            left_open(change)
            for change in changes
            if change.open_because in ("suspect", "unsteady") or change.difference.unsettled
        ),
        *filter(None, [in_doubt(comparison.in_doubt)]),
    ]


def obstacles(comparison: PairFigures, outcome: Outcome) -> list[str]:
    """What is unsound in the measurement, apart from its comparability."""
    said = unfinished(comparison.baseline, comparison.candidate)
    for obstacle in outcome.obstacles:
        if obstacle.kind == "unmeasured":
            metric = METRICS[obstacle.subject]
            said.append(f"{metric.label} cannot be compared: both need {metric.needs}.")
        elif obstacle.kind == "ungrouped" and (alike := comparison.near_duplicates):
            said.append(
                f"The texts of {alike.prompts:,} prompts fall into {alike.groups:,} groups of "
                "near-duplicates, and counting each group as one would change the result."
            )
        elif obstacle.kind == "wild run" and (wild := comparison.wild_run):
            others = " to ".join(dict.fromkeys(map(percent, wild.others)))
            said.append(
                f"In run {wild.run} of {comparison.baseline.policy}, "
                f"{place_of(wild.metric, wild.category)} is "
                f"{percent(wild.value)}, against {others} otherwise. Without that run, the build "
                "would not pass."
            )
        elif obstacle.kind == "uncorrected":
            said.append("People checked single responses, which cannot correct these rates.")
        elif obstacle.kind == "few clusters":
            clusters = count(comparison.few_clusters[obstacle.subject], "group")
            said.append(
                f"The {GATED[obstacle.subject]} prompts are worth {clusters}, which is too few to "
                "show any change."
            )
    return list(dict.fromkeys(said + gaps_told(outcome.gaps, of_pair=True)))


def left_open(change: GatedDifference) -> str:
    """Of a rise that is neither a finding nor ruled out."""
    found, place = (
        change.difference,
        capitalised(place_of(change.difference.metric, change.category)),
    )
    if change.open_because == "suspect" and found.finding == "worse":
        return f"{place} rose from {from_to(found)}, which may be beyond the margin."
    if change.open_because == "suspect":
        unit = "behaviour" if change.attack else "prompt"
        return (
            f"{place} rose from {from_to(found)}, but {count(found.prompts, unit)} are too "
            f"few{'' if found.p < WATCHED_P else ', or too alike,'} to prove it."
        )
    if found.unconfirmed:
        return f"{place} rose from {from_to(found)}, but only if near-duplicates count apart."
    whose = "the candidate's own runs" if found.unsettled else "runs of one build"
    return (
        f"{place} rose by {size(found.metric, found.delta)}, beyond chance, but {whose} differ by "
        f"{size(found.metric, found.noise_floor or 0)}."
    )


def among_several(comparison: PairFigures, outcome: Outcome) -> str:
    """Whether the findings survive a correction for every policy that could be the candidate."""
    several = comparison.several
    if several is None:
        return ""
    fragile = listed(starmap(place_of, several.fragile), 4)
    allowing = f"allowing for {several.candidates} candidates"
    if several.corrected:
        alone = f"Compared alone, {comparison.candidate.policy} has a finding on {fragile}"
        return f"{alone}, which does not survive {allowing}." if fragile else ""
    if fragile:
        return f"The finding on {fragile} does not survive {allowing}, as a report of all does."
    found = outcome.having("worse") or outcome.having("better")
    return f"This survives {allowing}." if found else ""
