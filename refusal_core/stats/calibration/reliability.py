"""The way in to calibration's curves, slices and repairs. It remembers them in the analysis."""

from dataclasses import dataclass, replace
from functools import cached_property

from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.calibration.binned import Calibration, calibrate
from refusal_core.stats.calibration.forecasts import Forecasts, Subject, forecasts_of
from refusal_core.stats.calibration.isotonic import (
    BrierParts,
    ChanceBand,
    IsotonicFit,
    brier_parts,
    chance_band,
)
from refusal_core.stats.calibration.repair import Repair, repair
from refusal_core.stats.calibration.slices import SliceError, slice_errors, slices_of, split


@dataclass(frozen=True, eq=False)
class Curve:
    """One policy's reliability, on all its prompts or on one slice of them."""

    forecasts: Forecasts
    calibration: Calibration
    slice: str = ""

    @property
    def policy(self) -> str:
        return self.forecasts.data.name

    @property
    def isotonic(self) -> IsotonicFit:
        return self.forecasts.curve

    @cached_property
    def band(self) -> ChanceBand:
        return chance_band(self.forecasts.decisions)

    @cached_property
    def brier_parts(self) -> BrierParts:
        return brier_parts(self.forecasts.decisions, self.isotonic)


@remembered
def forecasts_in(analysis: Analysis, subject: Subject) -> dict[str, Forecasts]:
    """Those of each policy that states this probability."""
    found = {p: forecasts_of(analysis.data(p), subject) for p in analysis.dataset.policies}
    return {policy: forecasts for policy, forecasts in found.items() if forecasts}


@remembered
def repair_in(analysis: Analysis, policy: str, binning: Binning) -> Repair:
    return repair(analysis.data(policy), binning)


@remembered
def curve_in(analysis: Analysis, subject: Subject, binning: Binning, policy: str) -> Curve:
    forecasts = forecasts_in(analysis, subject)[policy]
    return Curve(
        forecasts, replace(calibrate(forecasts.decisions, binning), source=forecasts.source)
    )


@remembered
def slice_errors_in(
    analysis: Analysis, subject: Subject, binning: Binning, policy: str, by_side: bool
) -> tuple[SliceError, ...]:
    parts = _parts(analysis, subject, policy, by_side)
    return slice_errors(forecasts_in(analysis, subject)[policy], parts.items(), binning)


@remembered
def slice_curve_in(
    analysis: Analysis, subject: Subject, binning: Binning, policy: str, by_side: bool, name: str
) -> Curve | None:
    parts = _parts(analysis, subject, policy, by_side)
    if name not in parts:
        return None
    among = len(slices_of(analysis.data(policy), by_side))
    found = calibrate(parts[name].decisions, binning, among=among)
    return Curve(parts[name], replace(found, source=parts[name].source), name)


@remembered
def _parts(
    analysis: Analysis, subject: Subject, policy: str, by_side: bool
) -> dict[str, Forecasts]:
    forecasts = forecasts_in(analysis, subject)[policy]
    return dict(split(forecasts, slices_of(forecasts.data, by_side)))
