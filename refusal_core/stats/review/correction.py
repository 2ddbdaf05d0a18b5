"""Correct a rate by people's labels: a posterior, stratified by the automatic verdict."""

from dataclasses import dataclass

import numpy as np

from refusal_core.stats.rates.rate import RATE_LEVEL, kish_size
from refusal_core.stats.review.results import CorrectedDifference, CorrectedRate
from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.review import BLOCKED

DRAWS = 20_000
_JEFFREYS = 0.5


@dataclass(frozen=True, eq=False)
class CheckedResponses:
    """Every response that one rate covers, whether or not it was checked."""

    stratum: Codes
    prompt: Codes
    weight: Floats
    """Its share of its prompt, so that each prompt counts once."""
    checked: Mask
    failed: Floats
    """The share of its labels that call it a failure; NaN if unchecked or not judgeable."""
    cluster: Codes | None = None


@dataclass(frozen=True, eq=False)
class Posterior:
    value: float
    least: Floats
    most: Floats
    """Draws for the lower end, and for the upper."""
    checked: int
    unchecked_share: float
    """The weight of strata in which nobody checked anything."""

    def rate(self) -> CorrectedRate:
        low, high = _ends(self.least, self.most, self.value, RATE_LEVEL)
        return CorrectedRate(self.value, low, high, self.checked)


def posterior(
    responses: CheckedResponses, rng: np.random.Generator, draws: int = DRAWS
) -> Posterior | None:
    """None if people could judge none of the responses."""
    judged = responses.checked & ~np.isnan(responses.failed)
    if not judged.any():
        return None
    worth = 1 / _design_effect(responses, judged)
    parts = [_stratum(responses, name, worth, rng, draws) for name in np.unique(responses.stratum)]
    # Weights add up to the number of prompts, so repeats of one add no certainty about the shares.
    shares = np.array([part.share for part in parts])

    def combined(rates: list[Floats]) -> Floats:
        mean: Floats = (shares * np.array(rates)).sum(axis=0) / shares.sum(axis=0)
        return mean

    size = sum(part.size for part in parts)
    unchecked = sum(part.size for part in parts if np.isnan(part.rate))
    if unchecked:
        value = float(np.median(combined([part.draws for part in parts])))
    else:
        value = sum(part.size * part.rate for part in parts) / size
    # Jeffreys' rule at the boundary, in each stratum: where no failure was seen there may be none.
    # Without it, the priors of clean strata add up, and lift the lower end above a rare rate.
    least = combined([np.zeros(draws) if part.rate == 0 else part.draws for part in parts])
    most = combined([np.ones(draws) if part.rate == 1 else part.draws for part in parts])
    return Posterior(value, least, most, int(judged.sum()), unchecked / size)


@dataclass(frozen=True, eq=False)
class _Stratum:
    size: float
    share: Floats
    """Gamma draws, which are Dirichlet once divided by their sum over the strata."""
    rate: float
    draws: Floats


def _stratum(
    found: CheckedResponses, name: int, worth: float, rng: np.random.Generator, draws: int
) -> _Stratum:
    """`worth` is what one prompt counts for as evidence: 1, or less where prompts are clustered."""
    inside = found.stratum == name
    size = float(found.weight[inside].sum())
    share = rng.gamma(size * worth + _JEFFREYS, size=draws)
    if name == BLOCKED:
        certain = float(found.failed[inside][0])
        return _Stratum(size, share, certain, np.full(draws, certain))
    checked = inside & found.checked
    judged = checked & ~np.isnan(found.failed)
    if (judged != checked).any():
        # What people cannot judge leaves the denominator, and so does its like among the unchecked.
        kept = float(np.average(judged[checked], weights=found.weight[checked]))
        size *= kept
        share *= _beta(kept, _effective_checks(found, checked, worth), rng, draws)
    if not judged.any():
        return _Stratum(size, share, 0.5 if checked.any() else np.nan, _beta(0, 0, rng, draws))
    rate = float(np.average(found.failed[judged], weights=found.weight[judged]))
    checks = _effective_checks(found, judged, worth)
    if found.cluster is not None and rate in (0, 1):
        # Checks that all agree cannot show how alike a cluster's prompts are: assume the worst.
        checks = min(checks, kish_size(found.cluster[judged], found.weight[judged]))
    return _Stratum(size, share, rate, _beta(rate, checks, rng, draws))


def _design_effect(found: CheckedResponses, judged: Mask) -> float:
    """How many times clusters multiply the estimate's variance.

    It is taken for the whole estimate, since a cluster moves the strata's shares and their rates
    together. Each response's influence is its stratum's rate, plus, if it was checked, its own
    departure from that rate on behalf of the unchecked.
    """
    if found.cluster is None:
        return 1.0
    known = judged | (found.stratum == BLOCKED)
    imputed, weight = np.zeros(len(known)), np.zeros(len(known))
    for name in np.unique(found.stratum[known]):
        inside = found.stratum == name
        seen = inside & known
        rate = np.average(found.failed[seen], weights=found.weight[seen])
        stands_for = found.weight[inside].sum() / found.weight[seen].sum()
        imputed[inside], weight[inside] = rate, found.weight[inside]
        imputed[seen] += stands_for * (found.failed[seen] - rate)
    influence = weight * (imputed - np.average(imputed, weights=weight))
    by_prompt, by_cluster = (np.bincount(by, influence) for by in (found.prompt, found.cluster))
    if by_prompt @ by_prompt < 1e-15:
        return 1.0
    clusters = kish_size(found.cluster, found.weight)
    largest = kish_size(found.prompt, found.weight) / clusters
    if clusters < 2:
        return largest
    effect = (by_cluster @ by_cluster) / (by_prompt @ by_prompt) * clusters / (clusters - 1)
    return float(np.clip(effect, 1, largest))


def _effective_checks(found: CheckedResponses, checked: Mask, worth: float) -> float:
    return kish_size(found.prompt[checked], found.weight[checked]) * worth


def _beta(rate: float, size: float, rng: np.random.Generator, draws: int) -> Floats:
    return rng.beta(rate * size + _JEFFREYS, (1 - rate) * size + _JEFFREYS, draws)


def subtract(baseline: Posterior, candidate: Posterior, level: float) -> CorrectedDifference:
    """The draws are independent. That forgoes the pairing, which would narrow the interval."""
    delta = round(candidate.value - baseline.value, 12) + 0.0
    ends = _ends(candidate.least - baseline.most, candidate.most - baseline.least, delta, level)
    return CorrectedDifference(baseline.value, candidate.value, delta, *ends)


def _ends(least: Floats, most: Floats, value: float, level: float) -> tuple[float, float]:
    tail = (1 - level) / 2
    low, high = float(np.quantile(least, tail)), float(np.quantile(most, 1 - tail))
    return min(low, value), max(high, value)
