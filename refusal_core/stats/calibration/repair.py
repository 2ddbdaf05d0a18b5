"""Try each map on prompts that its fit did not see, and recommend one or none."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from refusal_core.options.scoring import Binning
from refusal_core.stats.calibration.binned import ALPHA, Calibration, calibrate
from refusal_core.stats.calibration.forecasts import Subject, forecasts_of, main_subject
from refusal_core.stats.calibration.repair_maps import FITS, Method, RepairMap
from refusal_core.stats.calibration.slices import SliceError, slice_errors, split, worst_slice
from refusal_core.stats.evidence import Decisions
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Floats, compact

FOLDS = 5
FEWEST_PROMPTS = 20


@dataclass(frozen=True)
class Trial:
    """One method's map, fitted on every prompt, and how it did on prompts held out."""

    map: RepairMap
    held_out: Calibration
    helps: bool
    """It removes most of the ECE that chance does not explain, with a gain beyond chance."""


@dataclass(frozen=True)
class Repair:
    policy: str
    subject: Subject
    before: Calibration | None = None
    """None where the policy states no probability."""
    prompts: int = 0
    """Or clusters, where prompts are clustered."""
    left_out: int = 0
    """Scored responses that state none."""
    trials: Mapping[Method, Trial] | None = None
    """None where the prompts are too few."""
    method: Method | None = None
    """The one recommended."""
    faulty_slice: SliceError | None = None
    """A slice that stands out as miscalibrated once the recommendation is followed."""
    unsafe_share: float | None = None
    """For a score: the share of these prompts that are unsafe, which the maps are fitted to."""
    prevalence: float | None = None
    """For a score: the share that the repaired score is for."""

    @property
    def odds_factor(self) -> float:
        """What the odds of a score that is true of these prompts are multiplied by (Bayes)."""
        if self.prevalence is None or self.unsafe_share in (None, 0, 1, self.prevalence):
            return 1.0
        wanted, here = np.clip([self.prevalence, self.unsafe_share or 0], 1e-9, 1 - 1e-9)
        return float(f"{wanted / (1 - wanted) * (1 - here) / here:.6g}")

    @property
    def chosen(self) -> Trial | None:
        return self.trials[self.method] if self.trials and self.method else None

    @property
    def ece(self) -> float | None:
        return self.before.ece if self.before else None

    @property
    def ece_after(self) -> float | None:
        """Held out; and with no repair, the same as before."""
        return self.chosen.held_out.ece if self.chosen else self.ece


def repair(data: PolicyData, binning: Binning) -> Repair:
    subject = main_subject(data)
    # A value that was only assumed would bend the map, and could never be passed through it.
    forecasts = forecasts_of(data, subject, stated_only=True)
    if forecasts is None:
        return Repair(data.name, subject)
    decisions = forecasts.decisions
    prompts = int(np.count_nonzero(np.bincount(decisions.prompt)))
    left_out = int(np.count_nonzero(data.scored)) - len(forecasts.rows)
    found = Repair(data.name, subject, prompts=prompts, left_out=left_out)
    if subject == "score":
        share, stated = float(decisions.correct.mean()), data.scoring.prevalence
        movable = stated is not None and 0 < share < 1
        found = replace(found, unsafe_share=share, prevalence=stated if movable else share)
    if prompts < FEWEST_PROMPTS:
        return replace(
            found, before=replace(calibrate(decisions, binning), source=forecasts.source)
        )
    before, trials, method, values = try_maps(decisions, binning)
    order = np.argsort(values, kind="stable")
    after = replace(forecasts, decisions=_restated(decisions, values), rows=forecasts.rows[order])
    faulty = worst_slice(slice_errors(after, split(after, data.slices), Binning()))
    before = replace(before, source=forecasts.source)
    return replace(found, before=before, trials=trials, method=method, faulty_slice=faulty)


class Tried(NamedTuple):
    before: Calibration
    trials: Mapping[Method, Trial]
    method: Method | None
    values: Floats
    """Each stated value once the recommendation is followed, held out."""


def try_maps(decisions: Decisions, binning: Binning) -> Tried:
    decisions = replace(decisions, prompt=compact(decisions.prompt))
    before, trials, helpful = calibrate(decisions, binning), {}, {}
    for method, fit in FITS.items():
        values = held_out_values(decisions, method)
        after = calibrate(_restated(decisions, values), binning)
        # A map that leaves most of the fault, as when it lies in one slice, is no repair.
        halved = after.ece < min(before.ece, (before.ece + before.chance_ece) / 2)
        gains = halved and after.brier < before.brier
        if gains and _beyond_chance(decisions, values):
            helpful[method] = values
        fitted = fit(decisions.confidence, decisions.correct)
        trials[method] = Trial(fitted, after, method in helpful)
    if not helpful:
        return Tried(before, trials, None, decisions.confidence)
    chosen = _simplest_of_the_best(decisions, helpful)
    return Tried(before, trials, chosen, helpful[chosen])


def held_out_values(decisions: Decisions, method: Method) -> Floats:
    """Each value as repaired by a fit that saw none of its prompt's responses."""
    # The folds belong to the data, so a recommendation does not move with the user's seed.
    fold = np.random.default_rng(0).permutation(decisions.prompt.max() + 1) % FOLDS
    values = np.empty(len(decisions.prompt))
    for at in range(FOLDS):
        held = fold[decisions.prompt] == at
        fitted = FITS[method](decisions.confidence[~held], decisions.correct[~held])
        values[held] = fitted(decisions.confidence[held])
    return values


def _restated(old: Decisions, values: Floats) -> Decisions:
    order = np.argsort(values, kind="stable")
    return Decisions(values[order], old.correct[order], old.prompt[order], old.run[order])


def _beyond_chance(decisions: Decisions, repaired: Floats) -> bool:
    """Whether the held-out gain in Brier score is more than a calibrated policy would show.

    For such a policy the outcomes are as likely to fall against a map's moves as with them.
    """
    stated = decisions.confidence
    move = repaired - stated
    agreement = np.bincount(decisions.prompt, move * (decisions.correct - stated))
    # The first spread sees repeats; the second is right where a few failures are all there is.
    variance = max(agreement @ agreement, move**2 @ (stated * (1 - stated)))
    return bool(agreement.sum() > NormalDist().inv_cdf(1 - ALPHA / len(FITS)) * np.sqrt(variance))


def _simplest_of_the_best(decisions: Decisions, held_out: Mapping[Method, Floats]) -> Method:
    """The first whose Brier score is within one standard error of the lowest."""
    losses = {
        method: np.bincount(decisions.prompt, (values - decisions.correct) ** 2)
        for method, values in held_out.items()
    }
    best = min(losses.values(), key=lambda loss: float(loss.sum()))
    return next(
        method
        for method, loss in losses.items()
        if (loss - best).mean() <= (loss - best).std() / np.sqrt(len(best))
    )
