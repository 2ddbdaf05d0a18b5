"""How many errors remain when the least confident decisions go to people."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from refusal_core.answers.blocks import Block, Table, Text, note
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE
from refusal_core.errors import InputError
from refusal_core.formatting.numbers import fine_percent, percent
from refusal_core.formatting.plain_text import short_names
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.escalation import Escalation, escalation
from refusal_core.table.wording import listed

if TYPE_CHECKING:
    from refusal_core.charts.theme import Chart, Colours


@dataclass(frozen=True)
class Escalations:
    curves: Mapping[str, Escalation]
    flawless: Sequence[str]

    @classmethod
    def of(cls, analysis: Analysis, policies: Iterable[str]) -> Self:
        found = {p: escalation(made) for p in policies if (made := analysis.data(p).decisions)}
        if not (curves := {policy: curve for policy, curve in found.items() if curve}):
            reason = "No decision was wrong." if found else NO_CONFIDENCE
            raise InputError(f"There is nothing to escalate. {reason}")
        return cls(curves, [policy for policy in found if policy not in curves])

    def blocks(self, sent: int) -> list[Block]:
        short = short_names(self.curves)
        named = {short[policy]: curve for policy, curve in self.curves.items()}
        return [Text(_escalated(named, sent)), Table("Escalation", _escalations(named, sent))]

    def chart(self, sent: int, colours: "Colours") -> "Chart":
        from refusal_core.charts.guard import errors_left

        return errors_left(self.curves, sent, colours)

    @property
    def provisos(self) -> Text:
        return note(
            "This supposes that people put right every error that they are sent.",
            f"There are no errors to find for {listed(self.flawless)}." if self.flawless else "",
        )


def _escalated(curves: Mapping[str, Escalation], sent: int) -> str:
    """`sent` is a whole percentage."""
    left = sorted((found.errors_left[sent], policy) for policy, found in curves.items())
    shares = listed((f"{percent(share, 0)} for {policy}" for share, policy in left), 4)
    return (
        f"Send the least confident {sent}% to people, and this share of errors remains: {shares}. "
        f"A random choice would leave {100 - sent}%."
    )


def _escalations(curves: Mapping[str, Escalation], sent: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": policy,
            "Errors": found.errors,
            "Remain": percent(found.errors_left[sent], 0),
            "Confidence sent": f"up to {fine_percent(found.up_to[sent])}" if sent else "none",
        }
        for policy, found in curves.items()
    )
