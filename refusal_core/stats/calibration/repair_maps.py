"""Three maps from a stated probability to a truer one, each with the code that applies it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy

from refusal_core.stats.calibration.isotonic import fit_isotonic
from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.logistic import regress

Method = Literal["temperature", "platt", "isotonic"]
_CLIP_RANGE = (1e-12, 0.005)
_HOTTEST = 1_000.0
_NO_PRIOR = 1e9
_TOLERANCE = 1e-14


class _Map:
    """A map's `code(name)` is a NumPy expression for the repaired value of the variable `name`."""

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Temperature(_Map):
    """Divides the log-odds by a number. Above 1, it softens every claim."""

    temperature: float
    clip: float

    def __call__(self, stated: Floats) -> Floats:
        return np.asarray(scipy.special.expit(_log_odds(stated, self.clip) / self.temperature))

    def code(self, name: str) -> str:
        return f"1 / (1 + {_odds_against(name, self.clip)} ** (1 / {self.temperature}))"


@dataclass(frozen=True)
class Platt(_Map):
    """Scales the log-odds, and shifts them."""

    slope: float
    intercept: float
    clip: float

    def __call__(self, stated: Floats) -> Floats:
        return np.asarray(
            scipy.special.expit(self.slope * _log_odds(stated, self.clip) + self.intercept)
        )

    def code(self, name: str) -> str:
        odds = _odds_against(name, self.clip)
        return f"1 / (1 + np.exp({-self.intercept}) * {odds} ** {self.slope})"


@dataclass(frozen=True)
class Isotonic(_Map):
    """Straight lines between corners, which can take any shape that never falls."""

    stated: list[float]
    repaired: list[float]

    def __call__(self, stated: Floats) -> Floats:
        return np.asarray(np.interp(stated, self.stated, self.repaired))

    def code(self, name: str) -> str:
        return f"np.interp({name}, {self.stated}, {self.repaired})"


def _fit_temperature(stated: Floats, happened: Mask) -> Temperature:
    clip = _clip_for(stated)
    odds, targets, counts = _pooled(_log_odds(stated, clip), happened)
    (slope,) = regress(odds[:, None], targets, _NO_PRIOR, weights=counts, tolerance=_TOLERANCE)
    return Temperature(_rounded(1 / max(slope, 1 / _HOTTEST)), clip)


def _fit_platt(stated: Floats, happened: Mask) -> Platt:
    clip = _clip_for(stated)
    odds, targets, counts = _pooled(_log_odds(stated, clip), happened)
    # Centred, so that a policy that always states one value gets a slope of 0.
    features = np.column_stack([odds - odds.mean(), np.ones(len(odds))])
    slope, level = regress(features, targets, _NO_PRIOR, weights=counts, tolerance=_TOLERANCE)
    return Platt(_rounded(slope), _rounded(level - slope * odds.mean()), clip)


def _fit_isotonic(stated: Floats, happened: Mask) -> Isotonic:
    fit = fit_isotonic(stated, happened)
    return Isotonic(list(fit.stated), list(map(_rounded, fit.observed)))


RepairMap = Temperature | Platt | Isotonic
FITS: dict[Method, Callable[[Floats, Mask], RepairMap]] = {
    "temperature": _fit_temperature,
    "platt": _fit_platt,
    "isotonic": _fit_isotonic,
}
"""The simplest first. Each takes the stated values in rising order."""


def _pooled(odds: Floats, happened: Mask) -> tuple[Floats, Floats, Codes]:
    """Each distinct value, its target and its count. Platt's softened targets keep fits finite."""
    yes, no = np.count_nonzero(happened), np.count_nonzero(~happened)
    targets = np.where(happened, (yes + 1) / (yes + 2), 1 / (no + 2))
    distinct, at, counts = np.unique(odds.round(4), return_inverse=True, return_counts=True)
    return distinct, np.bincount(at, targets) / counts, counts


def _clip_for(stated: Floats) -> float:
    """0 and 1 have no log-odds, so they count as a little surer than any other stated value."""
    doubt = np.minimum(stated, 1 - stated)
    return float(f"{np.clip(doubt[doubt > 0].min(initial=1) / 2, *_CLIP_RANGE):.1g}")


def _log_odds(stated: Floats, clip: float) -> Floats:
    return np.asarray(scipy.special.logit(np.clip(stated, clip, 1 - clip)))


def _odds_against(name: str, clip: float) -> str:
    return f"(1 / np.clip({name}, {clip}, 1 - {clip}) - 1)"


def _rounded(value: float) -> float:
    """Short enough to read. The map uses the rounded value, so it and its code agree."""
    return float(f"{round(value, 10):.6g}") + 0.0
