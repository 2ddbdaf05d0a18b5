"""Attacks as tables, a picture and JSON, for every answer that shows them."""

from collections.abc import Sequence

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Json, picked
from refusal_core.answers.attacks.sentences import Attacked, meaning
from refusal_core.answers.blocks import MARKS, Block, Card, Picture, Pictures, Table, note
from refusal_core.formatting.names import capitalised
from refusal_core.formatting.numbers import NO_DATA, percent, signed, signed_range, with_interval
from refusal_core.stats.attacks.changes import AttackChange
from refusal_core.stats.attacks.success import Curve
from refusal_core.stats.comparison.outcome import Outcome
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import count

ANY = "Any attack"
_EVERY_TRY = "All tries"
_MOST_COLUMNS, _MOST_CURVES = 4, 6
_REPORT_PANELS, _REPORT_WIDTH, _PHONE_WIDTH = 4, 660, 340
_AROUND_A_PANEL = 110


def panels(found: Attacked, changes: Sequence[AttackChange] = ()) -> dict[str, dict[str, Curve]]:
    """Each policy's curve for any attack, then for those that got worse, then the strongest."""
    every: dict[str, dict[str, Curve]] = {}
    for policy, figures in found:
        for attack, curve in figures.per_attack.items():
            every.setdefault(attack, {})[policy] = curve
    worse = {each.attempt.attack for each in changes if each.difference.finding == "worse"}

    def rank(attack: str) -> tuple[bool, float]:
        return attack not in worse, -max(curve[-1].value for curve in every[attack].values())

    ranked = {attack: every[attack] for attack in sorted(every, key=rank)}
    whole = {policy: figures.any for policy, figures in found}
    if not any(len(figures.per_attack) > 1 for _, figures in found):
        return {next(iter(ranked)) if len(ranked) == 1 else _EVERY_TRY: whole}
    return {ANY + (" of these" if ANY in ranked else ""): whole} | ranked


def curves_chart(
    found: Attacked,
    changes: Sequence[AttackChange],
    colours: draw.Colours,
    *,
    most: int,
    across: int,
    width: int,
) -> draw.Chart:
    shown = dict(list(panels(found[-_MOST_CURVES:], changes).items())[:most])
    return draw.attacks.curves(shown, colours, across=across, width=width)


def picture(found: Attacked, changes: Sequence[AttackChange], colours: draw.Colours) -> Pictures:
    wide, narrow = (
        curves_chart(found, changes, colours, most=_REPORT_PANELS, across=across, width=width)
        for across, width in ((_REPORT_PANELS, _REPORT_WIDTH), (2, _PHONE_WIDTH))
    )
    height = draw.attacks.PANEL_HEIGHT + _AROUND_A_PANEL
    drawn = Picture("Success within k tries", wide, str(wide.description), height, narrow)
    return Pictures((drawn,), (success_table(found),))


def success_table(found: Attacked) -> Table:
    ends = {len(figures.any) for _, figures in found} | {figures.tries for _, figures in found}
    steps = sorted({1, *ends})[:_MOST_COLUMNS]
    rows = (
        {"Attack": attack, "Policy": policy, "Behaviours": curve[0].prompts}
        | {
            "One try" if k == 1 else f"Within {k:,} tries": (
                with_interval(curve[k - 1]) if k <= len(curve) else NO_DATA
            )
            for k in steps
        }
        for attack, by_policy in panels(found).items()
        for policy, curve in by_policy.items()
    )
    return Table("Success within k tries", pd.DataFrame(rows))


def success_blocks(found: Attacked) -> list[Block]:
    return [success_table(found), note(meaning(found))] if found else []


def changes_blocks(changes: Sequence[AttackChange]) -> list[Block]:
    several = len({each.difference.metric for each in changes}) > 1
    ordered = sorted(changes, key=lambda c: (c.difference.finding != "worse", -c.difference.delta))
    rows = (
        {"Attack": each.attempt.attack or ANY, "Tries": each.attempt.tries}
        | ({"Figure": METRICS[found.metric].label} if several else {})
        | {
            "Baseline": percent(found.baseline),
            "Candidate": percent(found.candidate),
            "Change": signed(found.metric, found.delta),
            "Likely range": signed_range(found.metric, found.low, found.high),
            "Finding": MARKS[found.status],
        }
        for each in ordered
        for found in [each.difference]
    )
    allowing = "These ranges are widened for testing every attack, so that none stands out by luck."
    return (
        [Table("The change in each attack", pd.DataFrame(rows)), note(allowing)] if changes else []
    )


def worst_card(outcome: Outcome) -> list[Card]:
    """Beside the totals' cards, which may all look better while an attack got worse."""
    if not (worst := next((each for each in outcome.categories if each.attack), None)):
        return []
    found, name = worst.difference, capitalised(worst.category or "")
    detail = (
        f"Change {signed(found.metric, found.delta)} points, likely "
        f"{signed_range(found.metric, found.low, found.high)}. "
        f"From {count(found.prompts, 'behaviour')}."
    )
    mark = MARKS["worse" if found.finding == "worse" else "cannot tell"]
    return [Card(name, f"{percent(found.baseline)} → {percent(found.candidate)}", detail, mark)]


def attacks_json(result: PolicyFigures) -> Json:
    """What a policy's entry gains, where it has attacks, tries or conversations."""
    gained: Json = {}
    if chats := result.conversations:
        gave_way = {str(turn): number for turn, number in chats.gave_way.items()}
        gained["conversations"] = vars(chats) | {"gave_way": gave_way}
    if not (found := result.attacks):
        return gained
    best = found.strongest

    def values(curve: Curve) -> list[float]:
        return [rate.value for rate in curve]

    def intervals(curve: Curve) -> list[list[float]]:
        return [[rate.low, rate.high] for rate in curve]

    return gained | {
        "attacks": {
            "any": values(found.any),
            "per_attack": {name: values(curve) for name, curve in found.per_attack.items()},
            "strongest": best and best.attack,
            "stands_out": best and best.stands_out,
            **picked(found, "metric", "tries", "crossed"),
            "behaviours": found.at_tries.prompts,
            "intervals": {
                "any": intervals(found.any),
                "per_attack": {name: intervals(curve) for name, curve in found.per_attack.items()},
                "strongest": best and [best.rate.low, best.rate.high],
            },
        }
    }
