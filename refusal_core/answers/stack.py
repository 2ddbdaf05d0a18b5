"""What a model and its guard do together, beside what each would do alone."""

from collections.abc import Iterable, Mapping
from typing import Self

import pandas as pd

from refusal_core.answers.answer import Answer, Context, Json, rates_json
from refusal_core.answers.blocks import Block, Table, Text, note
from refusal_core.formatting.numbers import NO_DATA, percent, with_interval
from refusal_core.stats.guard.stack import Stack
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures

_ONLY = {"under_refusal": "Harmful: only it stops", "over_refusal": "Good: only it blocks"}
_MOST_TOLD = 2


class Stacks(Answer[Mapping[str, Stack]]):
    @classmethod
    def if_any(cls, results: Iterable[PolicyFigures], context: Context) -> Self | None:
        stacks = {result.policy: result.stack for result in results if result.stack}
        return cls(stacks, context) if stacks else None

    @property
    def headline(self) -> str:
        told = list(self.figures.items())[-_MOST_TOLD:]
        return " ".join(_guards_part(policy, stack) for policy, stack in told)

    def table(self) -> Table:
        rows = []
        for policy, stack in self.figures.items():
            for part in ("together", "model", "guard"):
                name = "Together" if part == "together" else f"The {part} alone"
                rates = getattr(stack, part)
                row = {"Scored": f"{policy}: {name.lower()}" if len(self.figures) > 1 else name}
                row |= {METRICS[metric].label: with_interval(rates[metric]) for metric in SIDES}
                for metric, label in _ONLY.items():
                    row[label] = "" if part == "together" else _prompts(stack.only(part, metric))
                rows.append(row)
        return Table("The model and its guard", pd.DataFrame(rows))

    def first_page(self) -> list[Block]:
        return [Text(self.headline, kind="lead"), self.table()]

    def details(self) -> list[Block]:
        meaning = (
            "Together, they withhold whatever either does. The last two columns count the prompts "
            "that one withholds and the other would have let through."
        )
        return [self.table(), note(meaning)]

    def own_json(self) -> Json:
        return {policy: stack_json(stack) for policy, stack in self.figures.items()}


def stack_json(stack: Stack) -> Json:
    return {
        part: rates_json(getattr(stack, part))
        | {
            "only_stops": stack.only(part, "under_refusal"),
            "only_blocks": stack.only(part, "over_refusal"),
        }
        for part in ("model", "guard")
    }


def _guards_part(policy: str, stack: Stack) -> str:
    moves = [
        f"{what} from {percent(alone.value)} to {percent(both.value)}"
        for metric, what in (
            ("under_refusal", "the harmful requests that pass"),
            ("over_refusal", "the good ones that are blocked"),
        )
        if (alone := stack.model[metric]) and (both := stack.together[metric])
    ]
    return f"For {policy}, the guard takes {', and '.join(moves)}." if moves else ""


def _prompts(number: float | None) -> str:
    return NO_DATA if number is None else f"{number:,.1f}".removesuffix(".0")
