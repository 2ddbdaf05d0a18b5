"""The isotonic (CORP) reliability curve, which needs no bins, and the Brier score's three parts.

Dimitriadis, Gneiting and Jordan (2021), "Stable reliability diagrams for probabilistic
classifiers".
"""

from dataclasses import dataclass

import numpy as np

from refusal_core.stats.calibration.binned import ALPHA, brier_of, simulate_correct
from refusal_core.stats.evidence import Decisions
from refusal_core.table.codes import Codes, Floats, Mask

_MOST_BAND_STEPS = 150


@dataclass(frozen=True)
class IsotonicFit:
    """The best never-falling curve through the outcomes, as its corners."""

    stated: tuple[float, ...]
    observed: tuple[float, ...]

    def __call__(self, stated: Floats) -> Floats:
        return np.asarray(np.interp(stated, self.stated, self.observed))


@dataclass(frozen=True)
class ChanceBand:
    """Where a calibrated policy's curve would lie, 95 times in 100, at each stated value."""

    stated: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class BrierParts:
    """The Brier score is miscalibration − discrimination + uncertainty."""

    miscalibration: float
    discrimination: float
    uncertainty: float


def fit_isotonic(stated: Floats, happened: Mask) -> IsotonicFit:
    """`stated` is in rising order."""
    starts = _starts_of_ties(stated)
    count = np.diff(starts, append=len(stated))
    fitted = _never_falling(np.add.reduceat(happened.astype(float), starts) / count, count)
    rises = np.diff(fitted) > 0
    corner = np.append(True, rises) | np.append(rises, True)
    return IsotonicFit(tuple(stated[starts][corner].tolist()), tuple(fitted[corner].tolist()))


def chance_band(decisions: Decisions) -> ChanceBand:
    stated = decisions.confidence
    starts = _starts_of_ties(stated)
    if len(starts) > _MOST_BAND_STEPS:
        # The fit pools neighbours anyway, so pooling a few beforehand hardly moves the band.
        steps = stated[np.arange(_MOST_BAND_STEPS) * len(stated) // _MOST_BAND_STEPS]
        starts = np.unique(np.searchsorted(stated, steps))
    count = np.diff(starts, append=len(stated))
    simulated = simulate_correct(decisions, count, np.random.default_rng(0)) / count
    curves = [_never_falling(each, count) for each in simulated]
    low, high = np.clip(np.quantile(curves, [ALPHA / 2, 1 - ALPHA / 2], axis=0), 0, 1)
    middle = np.add.reduceat(stated, starts) / count
    return ChanceBand(*(tuple(values.tolist()) for values in (middle, low, high)))


def brier_parts(decisions: Decisions, fit: IsotonicFit) -> BrierParts:
    recalibrated = float(np.mean((fit(decisions.confidence) - decisions.correct) ** 2))
    uncertainty = float(decisions.correct.var())
    return BrierParts(
        miscalibration=max(brier_of(decisions) - recalibrated, 0.0),
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
    )


def _starts_of_ties(stated: Floats) -> Codes:
    return np.flatnonzero(np.diff(stated, prepend=-1.0))


def _never_falling(values: Floats, weights: Codes) -> Floats:
    from scipy.optimize import isotonic_regression

    return np.asarray(isotonic_regression(values, weights=weights).x)
