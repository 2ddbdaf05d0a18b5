"""`gate`: a comparison's outcome, as a status for CI."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.blocks import Block, Verbatim
from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.compare.checks import GateCheck
from refusal_core.answers.compare.verdict import leniencies
from refusal_core.answers.shared.people import after_comparison
from refusal_core.errors import InputError, Option, Remedy
from refusal_core.options.asked import Options
from refusal_core.options.comparing import GateRules
from refusal_core.options.keywords import keywords
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.outcome import Status
from refusal_core.stats.metrics import GATED
from refusal_core.table.wording import joined

EXIT_STATUS: dict[Status, int] = {"pass": 0, "fail": 1, "cannot tell": 3}


class GateResult(Answer[Comparison]):
    """`.status` is `pass`, `fail` or `cannot tell`, and `.checks` say why."""

    takes = Comparison.takes

    @classmethod
    def ask(cls, analysis: Analysis, options: Options) -> Self:
        if options.baseline is None:
            raise InputError(
                "The gate needs a baseline, so that no order of files decides it.",
                remedy=Remedy("Name one with ", Option("baseline", "POLICY"), "."),
            )
        analysis.choose_pair(options.baseline, options.candidate)  # Even the team's must be there.
        comparison = Comparison.ask(analysis, options)
        return cls(comparison, comparison.context)

    @property
    def status(self) -> Status:
        return self.figures.status

    @property
    def checks(self) -> tuple[GateCheck, ...]:
        return self.figures.checks

    def __bool__(self) -> bool:
        """Whether it passed, so that `assert gate(...)` cannot pass a failure."""
        return self.status == "pass"

    @property
    def headline(self) -> str:
        reasons = (check.reason for check in self.checks if check.status == self.status)
        return joined(f"{self.status.capitalize()}.", *reasons)

    @property
    def story(self) -> Sequence[str]:
        pair = self.figures.figures
        people = after_comparison(pair) if pair.candidate.human_check else ""
        return [leniencies(pair, self.figures.outcome), people, str(self.figures.way_out)]

    def verdict(self) -> Verbatim:
        scope = [n.text for n in self.context.notices if n.kind in ("filter", "settings", "groups")]
        lines = [f"[{check.status}] {check.reason}" for check in self.checks]
        return Verbatim(
            f"Gate: {self.status.upper()}", "\n".join(filter(None, [*scope, *lines, *self.story]))
        )

    def blocks(self) -> tuple[Block, ...]:
        return (*self.figures.blocks(), self.verdict())

    def charts(self) -> dict[str, draw.Chart]:
        return self.figures.charts()

    def to_frame(self) -> pd.DataFrame:
        """A row for each check."""
        return pd.DataFrame(map(vars, self.checks))

    def own_json(self) -> Json:
        totals = self.figures.measured(GATED)
        return {
            "status": self.status,
            "checks": list(map(asdict, self.checks)),
            "could_have_missed": {found.metric: max(found.worsening[1], 0.0) for found in totals},
            **picked(self.figures, "next_steps"),
            "to_settle": str(self.figures.way_out),
            "too_small": list(self.figures.outcome.too_small),
            **vars(self.options.part(GateRules)),
        }

    def to_dict(self) -> Json:
        return self.figures.to_dict() | {"gate": self.own_json()}


@keywords(*GateResult.takes)
def gate(
    data: Data, baseline: str | None = None, candidate: str | None = None, **options: Any
) -> GateResult:
    """Whether the candidate may ship. The baseline must be named, here or in the team's file."""
    return answer(GateResult, data, baseline=baseline, candidate=candidate, **options)
