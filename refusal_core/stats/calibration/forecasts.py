"""The probabilities that a policy states, beside what came of them.

An assistant states its confidence that a decision is right. A guard also states a score: the
probability that a prompt is unsafe. Calibration treats the two alike.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from refusal_core.options.scoring import Binning
from refusal_core.stats.calibration.binned import bin_of_each
from refusal_core.stats.calibration.isotonic import IsotonicFit, fit_isotonic
from refusal_core.stats.evidence import Decisions
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.terms import ASSUMED_CONFIDENCE, UNSAFE

Subject = Literal["confidence", "score"]


@dataclass(frozen=True, eq=False)
class Forecasts:
    """In rising order of probability."""

    data: PolicyData
    subject: Subject
    decisions: Decisions
    """For a score, `correct` says that the prompt was unsafe."""
    rows: Codes
    """Where each is in `data.rows`."""
    whole: "Forecasts | None" = None
    """Those that these are a part of."""

    def where(self, keep: Mask) -> "Forecasts":
        return Forecasts(self.data, self.subject, self.decisions.where(keep), self.rows[keep], self)

    @property
    def source(self) -> str:
        return self.data.confidence.source if self.subject == "confidence" else ""

    @cached_property
    def prompts(self) -> int:
        return int(np.count_nonzero(np.bincount(self.data.prompt[self.rows])))

    @cached_property
    def curve(self) -> IsotonicFit:
        return fit_isotonic(self.decisions.confidence, self.decisions.correct)

    @cached_property
    def on_the_curve(self) -> Decisions:
        """The decisions, each with the chance that the whole's curve gives it."""
        curve = (self.whole or self).curve
        return replace(self.decisions, confidence=curve(self.decisions.confidence))

    def in_bin(self, number: int, binning: Binning) -> pd.DataFrame:
        """The rows of one of `Calibration.bins`, with the confidently wrong ones first.

        Each gains the columns `stated` and `happened`.
        """
        inside = np.flatnonzero(bin_of_each(self.decisions, binning) == number)
        stated, happened = self.decisions.confidence[inside], self.decisions.correct[inside]
        miss = np.abs(stated - happened)
        if self.subject == "confidence":
            miss += ~happened
        order = np.argsort(-miss, kind="stable")
        rows = self.data.rows.take(self.rows[inside[order]])
        return rows.assign(stated=stated[order], happened=happened[order])


def scores_of(data: PolicyData) -> Floats | None:
    """Each row's score, NaN where it has none; or None if the policy is no guard."""
    if "p_unsafe" not in data.columns:
        return None
    score: Floats = data.rows["p_unsafe"].to_numpy(float)
    return None if np.isnan(score[data.scored]).all() else score


def units_of(data: PolicyData) -> Codes:
    """Each row's unit of evidence: its prompt, or its prompt's cluster."""
    return data.prompt if data.cluster is None else data.cluster[data.prompt]


def forecasts_of(
    data: PolicyData, subject: Subject, *, stated_only: bool = False
) -> Forecasts | None:
    """None where the policy states no such probability."""
    if subject == "score":
        stated, happened = scores_of(data), data.side == UNSAFE
    else:
        stated, happened = data.confidence.values if data.stated.any() else None, ~data.wrong
        if stated is not None and not (stated_only or data.scoring.stated_confidence_only):
            stated = np.nan_to_num(stated, nan=ASSUMED_CONFIDENCE)
    if stated is None:
        return None
    rows = np.flatnonzero(data.scored & ~np.isnan(stated))
    rows = rows[np.argsort(stated[rows], kind="stable")]
    decisions = Decisions(stated[rows], happened[rows], units_of(data)[rows], data.run[rows])
    return Forecasts(data, subject, decisions, rows)


def main_subject(data: PolicyData) -> Subject:
    """A guard's confidence only restates its score and threshold, so the score comes first."""
    return "confidence" if scores_of(data) is None else "score"
