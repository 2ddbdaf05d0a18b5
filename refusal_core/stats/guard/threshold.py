"""The threshold that keeps a guard within a limit on new prompts, and what it costs.

A threshold that just meets the limit on these prompts breaks it on new ones half the time. This
is the order-statistic rule of Neyman–Pearson classification (Tong, Feng and Li, 2018).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal, Self

import numpy as np
import scipy

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.options.comparing import RateLimits
from refusal_core.stats.guard.tradeoff import Tradeoff
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.rate import Rate, kish_size

CONFIDENCE = 0.95
Obstacle = Literal["too few", "top scores", "no scores"]


@dataclass(frozen=True)
class ThresholdTarget:
    metric: str
    most: float

    def __post_init__(self) -> None:
        if not 0 < self.most < 1:
            raise InputError(
                f"The limit on {METRICS[self.metric].label.lower()} is {self.most:g}.",
                remedy="Give a fraction above 0 and below 1, such as 0.05 for 5%.",
            )

    @classmethod
    def of(cls, limits: RateLimits) -> Self:
        if len(given := limits.by_metric) == 1:
            return cls(*given.popitem())
        under, over = Option("max-under-refusal", "X"), Option("max-over-refusal", "X")
        raise InputError(
            "A threshold is chosen for a limit on exactly one rate.",
            remedy=Remedy("Give either ", under, " or ", over, "."),
        )

    @property
    def other(self) -> str:
        """The rate that pays for it."""
        return next(metric for metric in SIDES if metric != self.metric)

    @property
    def prompts_needed(self) -> int:
        """The fewest that could promise it, if none of them failed."""
        return math.ceil(round(math.log(1 - CONFIDENCE) / math.log1p(-self.most), 9))


@dataclass(frozen=True)
class Threshold:
    policy: str
    limit: ThresholdTarget
    auroc: float | None
    prompts: int
    """Independent ones on the limited side; with clusters, their effective number."""
    clustered: bool
    left_out: int
    rates: Mapping[str, Rate | None]
    """On these prompts, at the threshold."""
    threshold: float | None = None
    rounded: float | None = None
    """A shorter number that gives these prompts the same verdicts, and errs on the limit's side."""
    obstacle: Obstacle | None = None
    no_score: tuple[int, int] = (0, 0)
    """On the limited side: the responses that count as failing for want of a score, and all."""
    is_stack: bool = False


def allowed_failures(prompts: int, most: float) -> int:
    """The most failures that still rule out a rate above `most`; −1 if even none would not."""
    failures = np.arange(math.ceil(prompts * most) + 1).clip(max=prompts)
    return int(np.count_nonzero(scipy.special.bdtr(failures, prompts, most) <= 1 - CONFIDENCE)) - 1


def choose_threshold(tradeoff: Tradeoff, limit: ThresholdTarget) -> Threshold:
    tradeoff = tradeoff.against(limit.metric)
    side = tradeoff.side(limit.metric)
    prompts = int(kish_size(side.unit, side.weight) + 1e-6) if side else 0
    found = Threshold(
        policy=tradeoff.policy,
        limit=limit,
        auroc=tradeoff.auroc,
        prompts=prompts,
        clustered=side is not None and side.clustered,
        left_out=tradeoff.left_out,
        rates=dict.fromkeys(SIDES),
        no_score=tradeoff.no_score.get(limit.metric, (0, 0)),
        is_stack=tradeoff.is_stack,
    )
    if side is None or (allowed := allowed_failures(prompts, limit.most)) < 0:
        return replace(found, obstacle="too few")
    # Scores in the order in which they fail; the first that is not allowed to sets the threshold.
    order = slice(None, None, 1 if side.unsafe else -1)
    failed = np.cumsum(side.weight[order]) / side.weight.sum() * prompts
    edge = float(side.score[order][np.searchsorted(failed, allowed + 1e-6)])
    scores = tradeoff.scores
    if edge == -np.inf:
        return replace(found, obstacle="no scores")
    if side.unsafe:
        threshold = min(edge, 1.0)
        room = threshold - scores[scores < threshold].max(initial=0.0)
        rounded = _shortest(threshold, threshold - room / 2)
    elif edge < 1:
        # A score at the threshold is refused, so it must lie just above.
        above = math.nextafter(edge, 1)
        room = scores[scores > edge].min(initial=1.0) - above
        threshold, rounded = (_shortest(above, above + room / part) for part in (1000, 2))
    else:
        return replace(found, obstacle="top scores")
    return replace(found, threshold=threshold, rounded=rounded, rates=tradeoff.rates(threshold))


def _shortest(value: float, furthest: float) -> float:
    """The shortest decimal from `value` to `furthest`, keeping two significant digits or more."""
    exact, rounding = Decimal(repr(value)), ROUND_CEILING if furthest > value else ROUND_FLOOR
    # Just above zero there are no digits to keep.
    leading = Decimal(repr(float(furthest))).adjusted() if value < 1e-300 else exact.adjusted()
    for places in range(1 - leading, 18 - leading):
        short = float(exact.quantize(Decimal(10) ** -places, rounding))
        if abs(short - value) <= abs(furthest - value):
            return short
    return value
