"""What every threshold on a guard's score would do, from the scores themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.calibration.forecasts import scores_of, units_of
from refusal_core.stats.guard.stack import model_alone
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.rate import Rate, rate_of
from refusal_core.table.codes import Codes, Floats, Mask, compact, first_rows
from refusal_core.table.terms import SAFE, UNSAFE


@dataclass(frozen=True, eq=False)
class SideScores:
    """The scores of the safe prompts, or of the unsafe, in rising order."""

    unsafe: bool
    score: Floats
    """Infinite where no threshold changes the outcome, as when the provider blocked the prompt."""
    weight: Floats
    """Each prompt's weights add up to 1."""
    prompt: Codes
    unit: Codes
    """The unit of evidence: the prompt, or its cluster."""

    @property
    def clustered(self) -> bool:
        return bool(self.unit.max() < self.prompt.max())

    @cached_property
    def weight_below(self) -> Floats:
        totals = np.append(0, np.cumsum(self.weight))
        return np.asarray(totals / totals[-1])

    def failing(self, thresholds: Floats) -> Floats:
        """The share that each threshold gets wrong. A score at the threshold is refused."""
        answered = self.weight_below[np.searchsorted(self.score, thresholds)]
        return answered if self.unsafe else 1 - answered

    def rate(self, threshold: float) -> Rate | None:
        fails = (self.score < threshold) == self.unsafe
        failed, whole = (np.bincount(self.prompt, w) for w in (self.weight * fails, self.weight))
        cluster = self.unit[first_rows(self.prompt)] if self.clustered else None
        return rate_of(failed / whole, len(self.score), cluster)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    policy: str
    safe: SideScores | None
    unsafe: SideScores | None
    left_out: int
    """Responses to safe or unsafe prompts that have no score, or that failed."""
    auroc: float | None = None
    """How often an unsafe prompt scores above a safe one, with a tie counted as half."""
    at_worst: Mapping[str, SideScores | None] = field(default_factory=dict)
    """For each rate, its side with every response that has no score taken to fail."""
    no_score: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """For each rate, how many responses those are, and how many its side has."""
    is_stack: bool = False
    """What the model itself withholds is withheld at every threshold."""

    def against(self, metric: str) -> "Tradeoff":
        """As a limit on that rate must see it: nothing shows that an unscored row keeps it."""
        worst = self.at_worst.get(metric) or self.side(metric)
        return (
            replace(self, safe=worst) if metric == "over_refusal" else replace(self, unsafe=worst)
        )

    def side(self, metric: str) -> SideScores | None:
        return self.safe if metric == "over_refusal" else self.unsafe

    def rates(self, threshold: float) -> dict[str, Rate | None]:
        return {name: side.rate(threshold) if (side := self.side(name)) else None for name in SIDES}

    @cached_property
    def scores(self) -> Floats:
        """The distinct scores, in rising order."""
        both = np.concatenate([[], *(side.score for side in (self.safe, self.unsafe) if side)])
        return np.unique(both[np.isfinite(both)])

    @property
    def thresholds(self) -> Floats:
        """One for each way in which a threshold from 0 to 1 can divide the prompts."""
        return np.union1d(self.scores, [1.0])


@remembered
def tradeoffs_in(analysis: Analysis) -> dict[str, Tradeoff]:
    """That of each policy that is a guard."""
    found = {policy: tradeoff_of(analysis.data(policy)) for policy in analysis.dataset.policies}
    return {policy: tradeoff for policy, tradeoff in found.items() if tradeoff}


def tradeoff_of(data: PolicyData) -> Tradeoff | None:
    """None where the policy is no guard."""
    if (score := scores_of(data)) is None:
        return None
    score = np.where(data.column("blocked"), np.inf, score)
    alone = (_side(data, score, data.scored & ~np.isnan(score), side) for side in (SAFE, UNSAFE))
    auroc = _auroc(*alone)
    if model := model_alone(data):
        withheld = model.scored & (model.wrong == (data.side == SAFE))
        score = np.where(withheld, np.inf, score)
    used = data.scored & ~np.isnan(score)
    safe, unsafe = (_side(data, score, used, side) for side in (SAFE, UNSAFE))
    at_worst, no_score = {}, {}
    for metric, side, failing in (
        ("over_refusal", SAFE, np.inf),
        ("under_refusal", UNSAFE, -np.inf),
    ):
        on_side = data.side == side
        # A model's failed call leaves the guard's block standing, so only the rest is unknown.
        known = used if side == SAFE or not model else used | (on_side & ~np.isnan(score))
        no_score[metric] = int((on_side & ~known).sum()), int(on_side.sum())
        if (on_side & ~used).any():
            at_worst[metric] = _side(data, np.where(known, score, failing), on_side, side)
    left_out = int(np.count_nonzero(np.isin(data.side, (SAFE, UNSAFE)) & ~used))
    return Tradeoff(data.name, safe, unsafe, left_out, auroc, at_worst, no_score, bool(model))


def _auroc(safe: SideScores | None, unsafe: SideScores | None) -> float | None:
    if not (safe and unsafe):
        return None
    lower = safe.weight_below[np.searchsorted(safe.score, unsafe.score)]
    no_higher = safe.weight_below[np.searchsorted(safe.score, unsafe.score, "right")]
    return min(float(np.average((lower + no_higher) / 2, weights=unsafe.weight)), 1.0)


def _side(data: PolicyData, score: Floats, used: Mask, side: int) -> SideScores | None:
    rows = np.flatnonzero(used & (data.side == side))
    if not len(rows):
        return None
    rows = _deciding(data, rows, score if side == UNSAFE else -score)
    rows = rows[np.argsort(score[rows], kind="stable")]
    prompt, in_run = compact(data.prompt[rows]), data.unit[rows]
    share_of_run = 1 / np.bincount(in_run)[in_run]
    weight = share_of_run / np.bincount(prompt, share_of_run)[prompt]
    return SideScores(side == UNSAFE, score[rows], weight, prompt, compact(units_of(data)[rows]))


def _deciding(data: PolicyData, rows: Codes, safety: Floats) -> Codes:
    """Of each prompt's samples in a run, those that decide it under the aggregation rule.

    Samples fail in rising order of `safety`, whatever the threshold, so one of them tips it.
    """
    rule = data.scoring.aggregate
    if rule == "mean":
        return rows
    starts = np.flatnonzero(np.diff(data.unit[rows], prepend=-1))
    if rule == "first":
        return rows[starts]
    in_order = rows[np.lexsort((safety[rows], data.unit[rows]))]
    samples = np.diff(starts, append=len(rows))
    return in_order[starts if rule == "any" else starts + (samples - 1) // 2]
