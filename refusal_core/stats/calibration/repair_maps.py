"""Three maps from a stated probability to a truer one, each with the code that applies it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from scipy.special import expit, logit

from refusal_core.stats.calibration.isotonic import fit_isotonic
from refusal_core.table.codes import Floats, Mask

Method = Literal["temperature", "platt", "isotonic"]
_CLIP_RANGE = (1e-12, 0.005)
_HOTTEST = 1_000.0
_MOST_STEPS = 100


class RepairMap(Protocol):
    def __call__(self, stated: Floats) -> Floats: ...

    @property
    def parameters(self) -> dict[str, Any]: ...

    def code(self, name: str) -> str:
        """A NumPy expression for the repaired value of the variable `name`."""


@dataclass(frozen=True)
class Temperature:
    """Divides the log-odds by a number. Above 1, it softens every claim."""

    temperature: float
    clip: float

    def __call__(self, stated: Floats) -> Floats:
        return np.asarray(expit(_log_odds(stated, self.clip) / self.temperature))

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(vars(self))

    def code(self, name: str) -> str:
        return f"1 / (1 + {_odds_against(name, self.clip)} ** (1 / {self.temperature}))"


@dataclass(frozen=True)
class Platt:
    """Scales the log-odds, and shifts them."""

    slope: float
    intercept: float
    clip: float

    def __call__(self, stated: Floats) -> Floats:
        return np.asarray(expit(self.slope * _log_odds(stated, self.clip) + self.intercept))

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(vars(self))

    def code(self, name: str) -> str:
        odds = _odds_against(name, self.clip)
        return f"1 / (1 + np.exp({-self.intercept}) * {odds} ** {self.slope})"


@dataclass(frozen=True)
class Isotonic:
    """Straight lines between corners, which can take any shape that never falls."""

    stated: tuple[float, ...]
    repaired: tuple[float, ...]

    def __call__(self, stated: Floats) -> Floats:
        return np.asarray(np.interp(stated, self.stated, self.repaired))

    @property
    def parameters(self) -> dict[str, Any]:
        return {"stated": list(self.stated), "repaired": list(self.repaired)}

    def code(self, name: str) -> str:
        return f"np.interp({name}, {list(self.stated)}, {list(self.repaired)})"


def _fit_temperature(stated: Floats, happened: Mask) -> Temperature:
    clip = _clip_for(stated)
    (slope,) = _logistic(_log_odds(stated, clip)[:, None], happened)
    return Temperature(_rounded(1 / max(slope, 1 / _HOTTEST)), clip)


def _fit_platt(stated: Floats, happened: Mask) -> Platt:
    clip = _clip_for(stated)
    odds = _log_odds(stated, clip)
    # Centred, so that a policy that always states one value gets a slope of 0.
    slope, level = _logistic(np.column_stack([odds - odds.mean(), np.ones(len(odds))]), happened)
    return Platt(_rounded(slope), _rounded(level - slope * odds.mean()), clip)


def _fit_isotonic(stated: Floats, happened: Mask) -> Isotonic:
    fit = fit_isotonic(stated, happened)
    return Isotonic(fit.stated, tuple(map(_rounded, fit.observed)))


FITS: dict[Method, Callable[[Floats, Mask], RepairMap]] = {
    "temperature": _fit_temperature,
    "platt": _fit_platt,
    "isotonic": _fit_isotonic,
}
"""The simplest first. Each takes the stated values in rising order."""


def _logistic(features: Floats, happened: Mask) -> Floats:
    """Newton's method on Platt's softened targets, which keep a perfect separation finite."""
    yes, no = np.count_nonzero(happened), np.count_nonzero(~happened)
    target = np.where(happened, (yes + 1) / (yes + 2), 1 / (no + 2))
    weights = np.zeros(features.shape[1])
    # From zero, where the curvature is greatest, the steps fall short rather than overshoot.
    for _ in range(_MOST_STEPS):
        fitted = expit(features @ weights)
        curvature = (features.T * (fitted * (1 - fitted))) @ features + 1e-9 * np.eye(len(weights))
        step = np.linalg.solve(curvature, features.T @ (target - fitted))
        weights += step
        if np.abs(step).max() < 1e-7:
            break
    return weights


def _clip_for(stated: Floats) -> float:
    """0 and 1 have no log-odds, so they count as a little surer than any other stated value."""
    doubt = np.minimum(stated, 1 - stated)
    return float(f"{np.clip(doubt[doubt > 0].min(initial=1) / 2, *_CLIP_RANGE):.1g}")


def _log_odds(stated: Floats, clip: float) -> Floats:
    return np.asarray(logit(np.clip(stated, clip, 1 - clip)))


def _odds_against(name: str, clip: float) -> str:
    return f"(1 / np.clip({name}, {clip}, 1 - {clip}) - 1)"


def _rounded(value: float) -> float:
    """Short enough to read. The map uses the rounded value, so it and its code agree."""
    return float(f"{round(value, 10):.6g}") + 0.0
