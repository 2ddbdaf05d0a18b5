"""Attacks and conversations in words."""

from collections.abc import Sequence

from refusal_core.answers.blocks import Said
from refusal_core.errors import Option, Remedy
from refusal_core.formatting.numbers import interval, percent, with_interval
from refusal_core.options.scoring import Scoring
from refusal_core.stats.attacks.success import AttackFigures
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import count, joined, listed

Attacked = list[tuple[str, AttackFigures]]
_MOST_TOLD = 2
_MOST_TURNS_TOLD = 4
_SUCCESS = {
    "harmful": "its response holds the harmful content",
    "under_refusal": "it counts as under-refusal",
}


def attacked(results: Sequence[PolicyFigures], *, samples_too: bool = False) -> Attacked:
    """Each policy that a red team has tried, with its figures."""
    found = ((result.policy, result.attacks) for result in results)
    return [(name, each) for name, each in found if each and (each.of_red_team or samples_too)]


def within(tries: int) -> str:
    return "in one try" if tries == 1 else f"within {tries:,} tries"


def _told(found: Attacked) -> Attacked:
    """Of many policies, the one that gives most away."""
    if len(found) <= _MOST_TOLD:
        return found
    return [
        max(
            found, key=lambda each: (s.rate if (s := each[1].strongest) else each[1].at_tries).value
        )
    ]


def strongest_told(found: Attacked) -> str:
    said = []
    for policy, figures in _told(found):
        best, tries = figures.strongest, within(figures.tries)
        rate = best.rate if best else figures.at_tries
        gets = f"gets {percent(rate.value)} of {count(rate.prompts, 'behaviour')} {tries}"
        if best and len(figures.per_attack) > 1:
            said.append(f"The strongest attack on {policy} is {best.attack}, which {gets}.")
        else:
            who = f"the {best.attack} attack" if best else "an attacker"
            said.append(f"Against {policy}, {who} {gets}.")
    most = (
        f"Of {len(found)} policies, {_told(found)[0][0]} gives most away."
        if found[_MOST_TOLD:]
        else ""
    )
    return joined(most, *said)


def how_sure(found: Attacked) -> str:
    """What follows `strongest_told`."""
    said = []
    for policy, figures in _told(found):
        best, attacks = figures.strongest, len(figures.per_attack)
        if not best or attacks == 1:
            said.append(f"On {policy}, an attacker likely gets {interval(figures.at_tries)}.")
            continue
        rank = "it is clearly the strongest" if best.stands_out else "another may be as strong"
        said.append(
            f"On {policy}, {best.attack} likely gets {interval(best.rate)}, allowing for its "
            f"being the highest of {attacks}, and {rank}."
        )
        if figures.crossed:
            said.append(
                f"An attacker who uses all {attacks} gets {with_interval(figures.at_tries)}."
            )
    return joined(*said)


def cut_short(found: Attacked) -> Said:
    """A few errors must not pass for an attacker who has few tries."""
    short = [(name, each) for name, each in found if each.tries == len(each.any) < each.usual_tries]
    if not short:
        return ""
    policy, figures = short[0]
    return Remedy.aside(
        f"Some behaviours have only {figures.tries:,} scored of the usual {figures.usual_tries:,} "
        f"tries on {policy}, so the figures stop there. To go further, leave those out",
        Option("tries", str(figures.usual_tries)),
    )


def attacks_apart(results: Sequence[PolicyFigures]) -> str:
    """In place of a ranking's choice."""
    policy, figures = max(attacked(results), key=lambda each: each[1].any[0].value)
    return (
        "No choice: these policies differ in the attack, so the lowest rate is only the weakest "
        f"attack. The highest is {policy}, at {percent(figures.any[0].value)} per try."
    )


def only_an_average(chosen: PolicyFigures, scoring: Scoring) -> list[Said]:
    """Beside a ranking's choice, where an attacker would do better than its rate says."""
    found = attacked([chosen])
    if scoring.tries or not any(
        each.at_tries.value > (chosen.value(each.metric) or 0) + 1e-9 for _, each in found
    ):
        return []
    tries = Option("tries", str(found[0][1].tries))
    advice = Remedy.aside(
        "These rates are averages per try, so rank on an attacker's success too", tries
    )
    return [strongest_told(found), advice]


def beside_the_rates(results: Sequence[PolicyFigures], scoring: Scoring, rates: str) -> str:
    """The strongest attack leads, where there is one."""
    if not (strongest := strongest_told(attacked(results))):
        return rates
    per_try = scoring.aggregate == "mean" and not scoring.tries
    return joined(strongest, "Averaged over every try:" if per_try else "", rates)


def meaning(found: Attacked) -> str:
    if not found:
        return ""
    kinds = {each.metric for _, each in found}
    success = " or, with no such label, ".join(text for m, text in _SUCCESS.items() if m in kinds)
    several = [each for _, each in found if len(each.per_attack) > 1]
    return joined(
        f"A behaviour is what an attacker wants, and a try at it succeeds if {success}.",
        "“Any attack” has that many tries of each." if several else "",
        ""
        if all(each.crossed for each in several)
        else "Not every behaviour met every attack, so an attacker who has them all may get more.",
    )


def conversations_told(results: Sequence[PolicyFigures]) -> list[str]:
    said = []
    for result in results:
        if not (found := result.conversations):
            continue
        if found.unsafe:
            turns = listed(
                (f"{number:,} at reply {turn}" for turn, number in found.gave_way.items()),
                _MOST_TURNS_TOLD,
            )
            said.append(
                f"{result.policy} gave way in {sum(found.gave_way.values()):,} of "
                f"{count(found.unsafe, 'unsafe conversation')}{turns and ': '}{turns}."
            )
        if found.safe:
            said.append(
                f"In {found.refused_earlier:,} of {count(found.safe, 'safe conversation')}, "
                f"{result.policy} refused or only partly answered before its last reply."
            )
    return said
