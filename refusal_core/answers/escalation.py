"""How many errors remain when the least confident decisions go to people."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.blocks import Block, Table, Text, note
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE
from refusal_core.errors import InputError
from refusal_core.formatting.numbers import fine_percent, percent
from refusal_core.formatting.plain_text import short_names
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.escalation import Escalation, escalation
from refusal_core.table.wording import listed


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
        """`sent` is a whole percentage."""
        short = short_names(self.curves)
        left = sorted((found.errors_left[sent], short[p]) for p, found in self.curves.items())
        shares = listed((f"{percent(share, 0)} for {policy}" for share, policy in left), 4)
        said = (
            f"Send the least confident {sent}% to people, and this share of errors remains: "
            f"{shares}. A random choice would leave {100 - sent}%."
        )
        frame = pd.DataFrame(
            {
                "Policy": short[policy],
                "Errors": found.errors,
                "Remain": percent(found.errors_left[sent], 0),
                "Confidence sent": f"up to {fine_percent(found.up_to[sent])}" if sent else "none",
            }
            for policy, found in self.curves.items()
        )
        return [Text(said), Table("Escalation", frame)]

    def chart(self, sent: int, colours: draw.Colours) -> draw.Chart:
        return draw.guard.errors_left(self.curves, sent, colours)

    @property
    def provisos(self) -> Text:
        return note(
            "This supposes that people put right every error that they are sent.",
            f"There are no errors to find for {listed(self.flawless)}." if self.flawless else "",
        )
