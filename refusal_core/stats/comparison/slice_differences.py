"""Each category's difference, corrected for how many are tested."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np
import scipy

from refusal_core.stats.comparison.bootstrap import PairedRates, UnpairedRates
from refusal_core.stats.comparison.difference import HISTOGRAM_BARS, Difference, Histogram, conclude
from refusal_core.stats.comparison.policy_pair import PolicyPair, RateContrast
from refusal_core.stats.comparison.saddlepoint import WeightedMeans
from refusal_core.stats.label_error import LabelError, widened
from refusal_core.stats.metrics import GATED
from refusal_core.stats.rates.rate import wilson
from refusal_core.stats.rates.weakest import fisher_tail

_STEPS = np.linspace(-3.3, 3.3, HISTOGRAM_BARS + 1)
_NORMAL_SHARES = tuple(np.diff([NormalDist().cdf(step) for step in _STEPS]).tolist())


def category_differences(
    pair: PolicyPair, level: float, *, withhold: bool
) -> dict[str, dict[str, Difference]]:
    """Bonferroni's correction, over the categories of every gated figure together."""
    contrasts = {
        (metric, name): contrast
        for metric in GATED
        for name in pair.slices
        if (contrast := pair.rate(metric, name))
    }
    family = [(metric, contrast) for (metric, _), contrast in contrasts.items()]
    tests = family_differences(family, level, withhold=withhold)
    found: dict[str, dict[str, Difference]] = {metric: {} for metric in GATED}
    for (metric, name), test in zip(contrasts, tests, strict=True):
        found[metric][name] = test
    return found


def family_differences(
    contrasts: Sequence[tuple[str, RateContrast]], level: float, *, withhold: bool
) -> Iterator[Difference]:
    """Each figure's contrast, tested at a level that allows for all of them."""
    alpha = (1 - level) / max(len(contrasts), 1)
    # A pair's contrasts are all paired, or all unpaired.
    samplers = [contrast.sampler for _, contrast in contrasts]
    paired = [sampler for sampler in samplers if isinstance(sampler, PairedRates)]
    unpaired = [sampler for sampler in samplers if isinstance(sampler, UnpairedRates)]
    tests = _paired(paired, alpha) if paired else (_unpaired(each, alpha) for each in unpaired)
    z = float(scipy.special.ndtri(1 - alpha / 2))
    for (metric, contrast), figures in zip(contrasts, tests, strict=True):
        p, low, high, error, most = figures
        delta = contrast.candidate - contrast.baseline
        if contrast.label_error:
            p, low, high = _with_label_error(delta, (p, low, high), contrast.label_error, z)
        edges = (low + high) / 2 + _STEPS * (high - low) / (2 * z)
        test = Difference(
            metric=metric,
            baseline=contrast.baseline,
            candidate=contrast.candidate,
            low=low,
            high=high,
            p=p,
            prompts=contrast.prompts,
            floor=contrast.floor,
            distribution=Histogram(tuple(edges.tolist()), _NORMAL_SHARES),
            classic=(max(delta - z * error, -1), min(delta + z * error, 1)),
            most_provable=most,
            by_people=contrast.by_people,
        )
        yield conclude(test, 1 - alpha, withhold=withhold)


def _with_label_error(
    delta: float, test: tuple[float, float, float], error: LabelError, z: float
) -> tuple[float, float, float]:
    """The test's p and interval. Its statistic shrinks as the end that faces zero moves out."""
    p, low, high = test
    reach = z * error.deviation
    lowest, highest = widened(delta, low, high, (error.mean - reach, error.mean + reach))
    before, after = (low, lowest) if delta > 0 else (high, highest)
    shrunk = abs(before - delta) / max(abs(after - delta), 1e-12)
    p = float(2 * scipy.special.ndtr(scipy.special.ndtri(max(p / 2, 1e-300)) * shrunk))
    return p, max(lowest, -1.0), min(highest, 1.0)


_Figures = tuple[float, float, float, float, float]
"""p, the interval's ends, the plain standard error, and the most that could be proved."""


def _paired(samplers: Sequence[PairedRates], alpha: float) -> Iterator[_Figures]:
    means = WeightedMeans(samplers)
    tails = (means.cdf(0.0), *means.quantiles(alpha / 2, 1 - alpha / 2))
    for sampler, below, low, high in zip(samplers, *(t.tolist() for t in tails), strict=True):
        units, weights = float(sampler.counts.sum()), sampler.weights
        delta = float(sampler.counts @ (weights * sampler.values)) / units
        error = math.sqrt(sampler.counts @ (weights * (sampler.values - delta)) ** 2) / units
        p = sampler.exact_p
        if p is None:
            p = min(1.0, 2 * (below if delta > 0 else 1 - below)) if delta else 1.0
        yield p, low, high, error, most_provable(sampler.units, alpha)


def most_provable(units: float, alpha: float) -> float:
    """An interval's lower end, were every unit to get worse: (1 + it) / 2 is Beta(units + 1, 1)."""
    return float(2 * (alpha / 2) ** (1 / (units + 1)) - 1)


def _unpaired(sampler: UnpairedRates, alpha: float) -> _Figures:
    """Fisher's mid-p, with Newcombe's interval."""
    n, m = (round(size) for size in sampler.sizes)

    def test(old: float, new: float) -> tuple[float, float, float]:
        rise = fisher_tail(round(new * m), m, round(old * n), n, mid=True)
        old_low, old_high = wilson(old, n, 1 - alpha)
        new_low, new_high = wilson(new, m, 1 - alpha)
        low = new - old - math.hypot(new - new_low, old_high - old)
        high = new - old + math.hypot(new_high - new, old - old_low)
        return min(1.0, max(0.0, 2 * min(rise, 1 - rise))), low, high

    (old, new), (least_p, most, _) = sampler.means, test(0, 1)
    error = math.sqrt(old * (1 - old) / n + new * (1 - new) / m)
    return *test(old, new), error, most if least_p < alpha else 0.0
