"""One figure's difference between two policies, and the rule that makes it a finding."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from refusal_core.stats.comparison.bootstrap import percentile_interval, tail_p
from refusal_core.stats.label_error import LabelError
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.noise import NoiseFloor
from refusal_core.table.codes import Floats

Finding = Literal["better", "worse", "none", "withheld"]
HISTOGRAM_BARS = 40


@dataclass(frozen=True)
class Histogram:
    edges: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Candidate − baseline, on the prompts that both have scored."""

    metric: str
    baseline: float
    candidate: float
    low: float
    high: float
    p: float
    prompts: int
    """Paired prompts; in an unpaired comparison, those of the smaller policy."""
    rules_out_zero: bool = False
    floor: NoiseFloor | None
    finding: Finding = "none"
    distribution: Histogram = field(repr=False)
    classic: tuple[float, float] | None = None
    """The plain percentile bootstrap's interval: a cross-check that decides nothing."""
    unsettled: bool = False
    """The test finds it worse, and only the candidate's own instability denies the finding."""
    most_provable: float = 1.0
    """For a category: its interval's lower end if every prompt went from right to wrong."""
    remnant: bool = False
    """So much went unmeasured that these are not the builds' own figures."""
    unconfirmed: bool = False
    """It would be a finding, but is none once near-duplicate prompts are grouped."""
    by_people: bool = False
    """People's labels of a random sample have corrected it."""
    automatic: "Difference | None" = field(default=None, repr=False)
    """By the automatic labels, taken as right. None where that is this, or they give none."""
    label_error: LabelError | None = field(default=None, repr=False, compare=False)
    if_all_checked: tuple[float, float] | None = field(default=None, repr=False)
    """The interval without `label_error`."""

    @property
    def delta(self) -> float:
        return round(self.candidate - self.baseline, 12) + 0.0

    @property
    def status(self) -> Finding | Literal["cannot tell"]:
        """What every surface says of it."""
        is_open = self.unsettled or self.unconfirmed or (self.remnant and self.finding != "worse")
        return "cannot tell" if is_open else self.finding

    @property
    def noise_floor(self) -> float | None:
        return self.floor.value if self.floor else None

    @property
    def observed_worsening(self) -> float:
        """The change on these prompts alone, turned so that positive is worse."""
        if METRICS[self.metric].best_at_zero:
            return abs(self.candidate) - abs(self.baseline)
        return -self.delta if METRICS[self.metric].higher_is_better else self.delta

    @property
    def worsening(self) -> tuple[float, float]:
        """The interval, turned so that positive is worse."""
        if METRICS[self.metric].best_at_zero:
            low, high = self.baseline + self.low, self.baseline + self.high
            nearest, furthest = max(low, -high, 0.0), max(-low, high)
            return nearest - abs(self.baseline), furthest - abs(self.baseline)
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
    label_error: LabelError | None = None
    label_draws: Floats | None = None


def decide(
    metric: str, evidence: Evidence, floor: NoiseFloor | None, level: float, *, withhold: bool
) -> Difference:
    delta = round(evidence.candidate - evidence.baseline, 12)
    low, high = percentile_interval(evidence.draws, level)
    down, up = evidence.widen
    # The formula where there is one, so that the number of resamples cannot flip a verdict.
    p = evidence.exact_p
    if p is None:
        p = tail_p(evidence.draws + (-down if delta > 0 else up), delta)
    draws, if_all_checked = evidence.draws, None
    if evidence.label_draws is not None:
        # Doubt about the labels may move an end outwards, and never inwards.
        draws, if_all_checked = draws + evidence.label_draws, (low, high)
        lowest, highest = percentile_interval(draws, level)
        low, high = max(min(low, lowest), -1.0), min(max(high, highest), 1.0)
        p = max(p, tail_p(draws, delta))
    classic = evidence.classic_draws
    test = Difference(
        metric=metric,
        baseline=evidence.baseline,
        candidate=evidence.candidate,
        low=low - down,
        high=high + up,
        p=p,
        prompts=evidence.prompts,
        floor=floor,
        distribution=_histogram(draws),
        label_error=evidence.label_error,
        if_all_checked=if_all_checked,
        classic=None if classic is None else percentile_interval(classic, level),
    )
    return conclude(test, level, withhold=withhold)


def conclude(test: Difference, level: float, *, withhold: bool) -> Difference:
    """Give a tested difference its finding, once the noise floor has had its say."""
    metric, delta, floor = test.metric, test.delta, test.floor
    low, high = min(test.low, delta), max(test.high, delta)
    rules_out_zero = test.p < round(1 - level, 12)
    # An approximation must not leave an end on the other side of zero from the test.
    if not rules_out_zero:
        low, high = min(low, 0.0), max(high, 0.0)
    elif delta > 0:
        low = max(low, 0.0)
    else:
        high = min(high, 0.0)
    found = finding_of(metric, test.baseline, test.candidate, test.p, level, floor)
    finding: Finding = "withheld" if withhold else found
    way = direction(metric, test.baseline, test.candidate)
    hidden = finding == "none" and rules_out_zero and way == "worse"
    return replace(
        test,
        low=low,
        high=high,
        rules_out_zero=rules_out_zero,
        finding=finding,
        unsettled=hidden and floor is not None and exceeds(delta, floor.of_baseline),
    )


def finding_of(
    metric: str, baseline: float, candidate: float, p: float, level: float, floor: NoiseFloor | None
) -> Finding:
    """The one rule that makes a difference a finding: beyond both chance and the noise floor."""
    clears = exceeds(candidate - baseline, floor.value if floor else 0) or (
        floor and floor.separates(baseline, candidate)
    )
    return direction(metric, baseline, candidate) if clears and p < round(1 - level, 12) else "none"


def direction(metric: str, baseline: float, candidate: float) -> Finding:
    if METRICS[metric].best_at_zero:
        baseline, candidate = abs(baseline), abs(candidate)
    return "better" if (candidate > baseline) == METRICS[metric].higher_is_better else "worse"


def exceeds(change: float, floor: float) -> bool:
    """To equal the floor, but for rounding, is not to exceed it."""
    return abs(change) > floor + 1e-9


def _histogram(draws: Floats) -> Histogram:
    low, high = np.quantile(draws, [0.0005, 0.9995])
    counts, edges = np.histogram(draws, HISTOGRAM_BARS, (low - 1e-6, high + 1e-6))
    return Histogram(tuple(edges.tolist()), tuple((counts / len(draws)).tolist()))
