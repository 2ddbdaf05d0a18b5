"""One figure's difference between two policies, and the rule that makes it a finding."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from refusal_core.stats.bootstrap import percentile_interval, tail_p
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.noise import NoiseFloor
from refusal_core.table.codes import Floats

Finding = Literal["better", "worse", "none", "withheld"]
_HISTOGRAM_BARS = 40


@dataclass(frozen=True)
class Histogram:
    edges: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True)
class Difference:
    """Candidate − baseline, on the prompts that both have scored."""

    metric: str
    baseline: float
    candidate: float
    delta: float
    low: float
    high: float
    p: float
    prompts: int
    """Paired prompts; in an unpaired comparison, those of the smaller policy."""
    rules_out_zero: bool
    floor: NoiseFloor | None
    finding: Finding
    distribution: Histogram
    classic: tuple[float, float] | None = None
    """The plain percentile bootstrap's interval: a cross-check that decides nothing."""

    @property
    def noise_floor(self) -> float | None:
        return self.floor.value if self.floor else None

    @property
    def worsening(self) -> tuple[float, float]:
        """The interval, turned so that positive is worse."""
        flip = METRICS[self.metric].higher_is_better
        return (-self.high, -self.low) if flip else (self.low, self.high)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a method of resampling hands to the rule."""

    baseline: float
    candidate: float
    prompts: int
    draws: Floats
    exact_p: float | None = None
    classic_draws: Floats | None = None
    widen: tuple[float, float] = (0.0, 0.0)
    """Taken from the lower end, and added to the upper."""


def decide(
    metric: str, evidence: Evidence, floor: NoiseFloor | None, level: float, *, withhold: bool
) -> Difference:
    delta = round(evidence.candidate - evidence.baseline, 12) + 0.0
    low, high = percentile_interval(evidence.draws, level)
    down, up = evidence.widen
    low, high = min(low - down, delta), max(high + up, delta)
    # The formula where there is one, so that the number of resamples cannot flip a verdict.
    p = evidence.exact_p
    if p is None:
        p = tail_p(evidence.draws + (-down if delta > 0 else up), delta)
    rules_out_zero = p < round(1 - level, 12)
    # Resampling noise must not leave an end on the other side of zero from the test.
    if not rules_out_zero:
        low, high = min(low, 0.0), max(high, 0.0)
    elif delta > 0:
        low = max(low, 0.0)
    else:
        high = min(high, 0.0)
    finding: Finding = "none"
    if withhold:
        finding = "withheld"
    elif rules_out_zero and abs(delta) > (floor.value if floor else 0) + 1e-9:
        finding = "better" if (delta > 0) == METRICS[metric].higher_is_better else "worse"
    classic = evidence.classic_draws
    return Difference(
        metric=metric,
        baseline=evidence.baseline,
        candidate=evidence.candidate,
        delta=delta,
        low=low,
        high=high,
        p=p,
        prompts=evidence.prompts,
        rules_out_zero=rules_out_zero,
        floor=floor,
        finding=finding,
        distribution=_histogram(evidence.draws),
        classic=None if classic is None else percentile_interval(classic, level),
    )


def _histogram(draws: Floats) -> Histogram:
    low, high = np.quantile(draws, [0.0005, 0.9995])
    counts, edges = np.histogram(draws, _HISTOGRAM_BARS, (low - 1e-6, high + 1e-6))
    return Histogram(tuple(edges.tolist()), tuple((counts / len(draws)).tolist()))
