"""A comparison's outcome in words. Nothing is decided here: see `stats/outcome.py`."""

from collections.abc import Callable, Iterable
from itertools import starmap

from refusal_core.answers.compare.sentences import from_to
from refusal_core.answers.evaluate.sentences import maximum_told
from refusal_core.answers.reliability.sentences import calibration_change
from refusal_core.answers.shared.coverage import gaps_told, unfinished
from refusal_core.answers.shared.doubt import in_doubt
from refusal_core.formatting.names import name_of, place_of
from refusal_core.formatting.numbers import signed_range, size
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.outcome import GatedDifference, Obstacle, Outcome, PeoplesChange
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.table.wording import count, listed

Namer = Callable[[str], str]
"""Names a figure for some reader."""

_MOST_CATEGORIES_NAMED = 5
_MOST_HIDDEN = 0.05
"""Advice to ship needs a test that leaves no room for a larger worsening than this."""


def advice(comparison: PairFigures, outcome: Outcome) -> str:
    """Which of the two to ship. It is relative: neither need be good enough."""
    old, new = comparison.baseline.policy, comparison.candidate.policy
    missing = [name_of(metric) for metric in SIDES if not comparison.metrics[metric]]
    match outcome.result:
        case "above a limit":
            return f"Do not ship {new}."
        case "worse" | "trade-off" if outcome.status == "pass":
            return f"Ship {new} only if you accept a worsening that your rules tolerate."
        case "worse":
            return f"Keep {old}."
        case "trade-off":
            return f"Keep {old}, unless you accept a trade-off."
        case "none":
            return "This test does not favour either build."
        case "better" if missing:
            return f"Measure {listed(missing)} before you ship {new}."
        case "better" if any(worst > _MOST_HIDDEN for worst in _hidden(outcome).values()):
            return f"Test more prompts before you ship {new}."
        case "better" if comparison.in_doubt:
            return f"Check the doubtful labels before you ship {new}."
        case "better" if comparison.comparable == "unknown":
            return f"Of the two, ship {new}, if both were run and labelled alike."
        case "better":
            return f"Of the two, ship {new}."
    return f"Do not ship {new} on this evidence."


def _hidden(outcome: Outcome) -> dict[str, float]:
    """How much worse each total with no clear change could still be."""
    return {
        found.metric: found.worsening[1]
        for found in quotable(outcome)
        if found.status == "none" and found.worsening[1] > 0
    }


def risks(outcome: Outcome) -> str:
    if outcome.result not in ("better", "none"):
        return ""
    hidden = _hidden(outcome).items()
    could = listed(f"{size(metric, worst)} worse on {name_of(metric)}" for metric, worst in hidden)
    return could and f"It could still be up to {could}."


def quotable(outcome: Outcome) -> list[Difference]:
    """The totals that are the builds' own rates, and not those of a remnant."""
    totals = (change.difference for change in outcome.totals)
    return [found for found in totals if found.metric in GATED and not found.remnant]


def verdict(comparison: PairFigures, outcome: Outcome, name: Namer = name_of) -> str:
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
            return f"{new} is {way} than {old} on {worse or better}."
        case "none":
            on = " in refusals" if calibration_change(comparison) else ""
            return f"No clear change{on} between {old} and {new}."
    if comparison.comparable == "no":
        return f"No conclusion: {new} and {old} were not measured alike."
    if Obstacle("nothing scored") in outcome.obstacles:
        return f"No conclusion: {new} and {old} have no scored prompts to compare."
    seen = f" On what was measured, it is worse on {worse}." if worse else ""
    return f"Cannot tell whether {new} is worse than {old}: {why_open(outcome)}.{seen}"


def why_open(outcome: Outcome) -> str:
    """In a few words, the first reason why the outcome is "cannot tell"."""
    kinds = {obstacle.kind for obstacle in outcome.obstacles}
    if "not comparable" in kinds:
        return "they were not measured alike"
    if "unfinished" in kinds:
        return "a run is unfinished"
    if outcome.gaps or kinds - {"few clusters"}:
        return "too much went unmeasured"
    if kinds:
        return "the prompts fall into too few clusters"
    if any(each.status != "pass" for each in outcome.people):
        return "people's labels show a worsening that the automatic ones do not"
    if any(each.status != "pass" for each in outcome.maximums):
        return "people's labels put a rate above its limit"
    if outcome.rules.margin is not None:
        return "a worsening beyond the margin is not ruled out"
    return "it looks worse, but its own runs vary too much to be sure"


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
    return [
        f"In {change.category}, {name_of(change.difference.metric)} rose from "
        f"{from_to(change.difference)}."
        for change in worse[:_MOST_CATEGORIES_NAMED]
    ]


def doubts(comparison: PairFigures, outcome: Outcome) -> list[str]:
    """Every reason to hold back, in the same words for every reader."""
    changes = (*outcome.totals, *outcome.categories)
    return [
        *(maximum_told(each) for each in outcome.maximums if each.status != "pass"),
        *obstacles(comparison, outcome),
        *(unsettled(change) for change in changes if change.difference.unsettled),
        *(
            by_people(each, comparison.candidate.policy)
            for each in outcome.people
            if each.finding != each.automatic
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
        elif obstacle.kind == "few clusters":
            clusters = count(comparison.few_clusters[obstacle.subject], "cluster")
            said.append(
                f"The {GATED[obstacle.subject]} prompts are worth {clusters}, which is too few to "
                "show any change."
            )
    return list(dict.fromkeys(said + gaps_told(outcome.gaps, of_pair=True)))


def unsettled(change: GatedDifference) -> str:
    found = change.difference
    where = f" in {change.category}" if change.category else ""
    return (
        f"{METRICS[found.metric].label}{where} rose by {size(found.metric, found.delta)}, beyond "
        "chance and the baseline's noise, but the candidate's own runs differ by "
        f"{size(found.metric, found.noise_floor or 0)}. Steady it, or make more runs."
    )


def by_people(found: PeoplesChange, candidate: str) -> str:
    shows = "shows no clear change" if found.finding == "none" else f"is {found.finding}"
    return (
        f"By people's labels, {candidate} {shows} on {name_of(found.metric)} "
        f"({signed_range(found.metric, found.change.low, found.change.high)} points)."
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
