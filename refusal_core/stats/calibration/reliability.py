"""The way in to calibration's curves, slices and repairs. It remembers them in the analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.binned import Calibration, calibrate
from refusal_core.stats.calibration.forecasts import Forecasts, Subject, forecasts_of
from refusal_core.stats.calibration.isotonic import (
    BrierParts,
    ChanceBand,
    IsotonicFit,
    brier_parts,
    chance_band,
    fit_isotonic,
)
from refusal_core.stats.calibration.repair import Repair, repair
from refusal_core.stats.calibration.slices import SliceError, sides_of, slice_errors, split
from refusal_core.table.codes import Codes


@dataclass(frozen=True, eq=False)
class Curve:
    """One policy's reliability, on all its prompts or on one slice of them."""

    forecasts: Forecasts
    calibration: Calibration
    slice: str = ""

    @property
    def policy(self) -> str:
        return self.forecasts.data.name

    @cached_property
    def isotonic(self) -> IsotonicFit:
        return fit_isotonic(self.forecasts.decisions.confidence, self.forecasts.decisions.correct)

    @cached_property
    def band(self) -> ChanceBand:
        return chance_band(self.forecasts.decisions)

    @cached_property
    def brier_parts(self) -> BrierParts:
        return brier_parts(self.forecasts.decisions, self.isotonic)


def forecasts_in(analysis: Analysis, subject: Subject) -> dict[str, Forecasts]:
    """Those of each policy that states this probability."""
    found = {
        policy: analysis.remember(
            ("forecasts", policy, subject), partial(forecasts_of, analysis.data(policy), subject)
        )
        for policy in analysis.dataset.policies
    }
    return {policy: forecasts for policy, forecasts in found.items() if forecasts}


def repair_in(analysis: Analysis, policy: str, binning: Binning) -> Repair:
    return analysis.remember(
        ("repair", policy, binning), partial(repair, analysis.data(policy), binning)
    )


class Reliability:
    """The curves of every policy that states one kind of probability."""

    def __init__(self, analysis: Analysis, subject: Subject, binning: Binning) -> None:
        self.analysis, self.subject, self.binning = analysis, subject, binning
        self.forecasts = forecasts_in(analysis, subject)

    def curve(self, policy: str) -> Curve:
        forecasts = self.forecasts[policy]
        return self.analysis.remember(
            ("curve", policy, self.subject, self.binning),
            lambda: Curve(forecasts, calibrate(forecasts.decisions, self.binning)),
        )

    def slice_errors(self, policy: str, *, by_side: bool = False) -> tuple[SliceError, ...]:
        parts = self.analysis.remember(
            ("slice parts", policy, self.subject, by_side),
            lambda: tuple(split(self.forecasts[policy], self._slices(policy, by_side))),
        )
        return self.analysis.remember(
            ("slice errors", policy, self.subject, self.binning, by_side),
            lambda: slice_errors(self.forecasts[policy], parts, self.binning),
        )

    def worst_first(self, policies: Sequence[str], *, by_side: bool) -> list[str]:
        """The names of the slices that are large enough to judge in any of these policies."""
        errors = [each for p in policies for each in self.slice_errors(p, by_side=by_side)]
        return list(dict.fromkeys(each.name for each in sorted(errors, key=SliceError.rank)))

    def slice_curves(self, policy: str, names: Sequence[str], *, by_side: bool) -> list[Curve]:
        def measure() -> list[Curve]:
            slices = self._slices(policy, by_side)
            chosen = {name: slices[name] for name in names if name in slices}
            return [
                Curve(part, calibrate(part.decisions, self.binning, among=len(slices)), name)
                for name, part in split(self.forecasts[policy], chosen)
            ]

        key = ("slice curves", policy, self.subject, self.binning, by_side, *names)
        return self.analysis.remember(key, measure)

    def _slices(self, policy: str, by_side: bool) -> Mapping[str, Codes]:
        data = self.analysis.data(policy)
        return sides_of(data) if by_side else data.slices
