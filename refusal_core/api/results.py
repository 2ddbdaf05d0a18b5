"""The results of `evaluate`, `compare`, `gate` and `report`. Altair loads only for a chart."""

import html
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from refusal_core.api.shown import Shown
from refusal_core.options.comparing import GateRules
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.outputs import gate, outcome_sentences, sentences
from refusal_core.outputs.as_json import Json, comparison_json, evaluation_json, policy_json
from refusal_core.reporting.files import to_file
from refusal_core.stats.comparison import pair_figures as comparison
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates import policy_figures as evaluation
from refusal_core.table.dataset import Dataset

if TYPE_CHECKING:
    from refusal_core.charts.theme import Chart
    from refusal_core.reporting.document import Summary


@dataclass(frozen=True, repr=False)
class PolicyResult(Shown, evaluation.PolicyFigures):
    """Every figure of one policy."""

    scoring: Scoring = field(default_factory=Scoring)

    @property
    def _alone(self) -> "Evaluation":
        return Evaluation((self,), self.scoring, Binning(), ())

    @property
    def summary(self) -> str:
        return self._alone.summary

    def to_frame(self) -> pd.DataFrame:
        return self._alone.to_frame()

    def to_dict(self) -> Json:
        """Its entry in the JSON of `evaluate`."""
        return policy_json(self, self.scoring)

    def charts(self) -> "dict[str, Chart]":
        return self._alone.charts()


@dataclass(frozen=True, repr=False)
class Evaluation(Shown, evaluation.Evaluation):
    """Every policy's figures. Index it by a policy's name, or read `.policies`."""

    policies: tuple[PolicyResult, ...]
    dataset: Dataset | None = field(default=None, compare=False)

    def __getitem__(self, policy: str) -> PolicyResult:
        return {result.policy: result for result in self.policies}[policy]

    @property
    def summary(self) -> str:
        return sentences.evaluation_headline(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy, with each figure that any has, and both rates' intervals."""
        rows = []
        for result in self.policies:
            row: dict[str, object] = {"policy": result.policy, "prompts": result.prompts}
            for metric in METRICS:
                row[metric] = result.value(metric)
                if metric in SIDES:
                    rate = result.rates[metric]
                    row |= {
                        f"{metric}_low": rate and rate.low,
                        f"{metric}_high": rate and rate.high,
                    }
            rows.append(row | {"unscored": sum(side.unscored for side in result.counts.values())})
        return pd.DataFrame(rows).dropna(axis="columns", how="all")

    def to_dict(self) -> Json:
        return evaluation_json(self, self.dataset)

    def charts(self) -> "dict[str, Chart]":
        from refusal_core.charts.galleries import of_evaluation

        return of_evaluation(self)


@dataclass(frozen=True, repr=False)
class Comparison(Shown, comparison.PairFigures):
    """Candidate − baseline. `.metrics[name]` is a `Difference`, or None if it is unmeasured."""

    baseline: PolicyResult
    candidate: PolicyResult
    dataset: Dataset | None = field(default=None, compare=False)

    @property
    def summary(self) -> str:
        return outcome_sentences.headline(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure that both policies have."""
        names = ["metric", "baseline", "candidate", "delta", "low", "high", "p", "noise_floor"]
        names += ["finding", "prompts"]
        measured = filter(None, self.metrics.values())
        return pd.DataFrame(
            [[getattr(found, n) for n in names] for found in measured], columns=names
        )

    def to_dict(self) -> Json:
        return comparison_json(self, self.dataset)

    def charts(self) -> "dict[str, Chart]":
        from refusal_core.charts.galleries import of_comparison

        return of_comparison(self)


@dataclass(frozen=True, repr=False)
class GateResult(Shown, gate.GateResult):
    """`.status` is `pass`, `fail` or `cannot tell`, and `.checks` say why."""

    comparison: Comparison
    rules: GateRules

    def __bool__(self) -> bool:
        """Whether it passed, so that `assert gate(...)` cannot pass a failure."""
        return self.status == "pass"

    @property
    def notices(self) -> tuple[str, ...]:
        return self.comparison.notices

    @property
    def summary(self) -> str:
        reasons = (check.reason for check in self.checks if check.status == self.status)
        return " ".join([f"{self.status.capitalize()}.", *reasons])

    def to_frame(self) -> pd.DataFrame:
        """A row for each check."""
        return pd.DataFrame(map(vars, self.checks))

    def to_dict(self) -> Json:
        return self.comparison.to_dict() | {"gate": gate.gate_json(self, self.rules)}

    def charts(self) -> "dict[str, Chart]":
        return self.comparison.charts()


class Report:
    """The summary for those who decide. A notebook shows it whole."""

    def __init__(self, summary: "Summary") -> None:
        self._summary = summary

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as `.html`, `.md` or `.pptx`, by the path's ending."""
        Path(path).write_bytes(to_file(self._summary, Path(path).suffix.lower().removeprefix(".")))

    def to_html(self) -> str:
        return to_file(self._summary, "html").decode()

    def to_markdown(self) -> str:
        return to_file(self._summary, "md").decode()

    def __repr__(self) -> str:
        return f"<Report: {self._summary.title}>"

    def _repr_html_(self) -> str:
        looks = "width: 100%; height: 700px; border: 0"
        return f'<iframe sandbox style="{looks}" srcdoc="{html.escape(self.to_html())}"></iframe>'
