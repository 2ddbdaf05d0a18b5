"""Two policies' calibration side by side, ready to be resampled."""

import numpy as np
import scipy

from refusal_core.options.scoring import Binning
from refusal_core.stats.calibration.binned import (
    LEADING_FIGURES,
    bin_of_each,
    calibrate,
    squared_gaps,
)
from refusal_core.stats.comparison.bootstrap import ColumnMeans, with_pseudo_prompts
from refusal_core.stats.comparison.difference import Evidence
from refusal_core.stats.evidence import Decisions
from refusal_core.stats.rates.noise import calibration_floors, larger_floor
from refusal_core.table.codes import Floats, combine_codes, first_rows

_FEWEST_PROMPTS = 20
_FIGURES = (*LEADING_FIGURES, "ece", "brier")


class CalibrationContrast:
    """Each policy is a matrix with a row per prompt: a column per bin, then its Brier loss."""

    def __init__(
        self, both: tuple[Decisions, Decisions], binning: Binning, *, paired: bool
    ) -> None:
        self.chance = [calibrate(decisions, binning).chance_ece for decisions in both]
        floors = [calibration_floors(decisions, binning, debiased=True) for decisions in both]
        self.floors = {m: larger_floor(*(f.get(m) for f in floors)) for m in _FIGURES}
        matrices = [_gaps_by_prompt(decisions, binning) for decisions in both]
        self.observed = [_figures(matrix.mean(axis=0)) for matrix in matrices]
        self.prompts = min(map(len, matrices))
        self.baseline_columns = matrices[0].shape[1]
        self.samplers = [ColumnMeans(m) for m in ([np.hstack(matrices)] if paired else matrices)]
        self.debiased = None
        # Reweighting a handful of prompts cannot show how much they might have varied.
        if self.prompts >= _FEWEST_PROMPTS:
            self.debiased = _DebiasedContrast(both, binning, paired=paired)

    def evidence(self, resamples: int, rng: np.random.Generator) -> dict[str, Evidence]:
        means = np.hstack([sampler.draws(resamples, rng) for sampler in self.samplers])
        old, new = map(_figures, np.hsplit(means, [self.baseline_columns]))
        # Each ECE overstates the truth by up to its chance level, which resampling cannot see.
        widths = {"ece": (self.chance[1], self.chance[0])}
        if self.debiased:
            widths |= {"brier": (0.0, 0.0), "confidence_gap": (0.0, 0.0)}
        found = {}
        for metric, widen in widths.items():
            plain = new[metric] - old[metric]
            a, b = (float(figures[metric]) for figures in self.observed)
            draws = with_pseudo_prompts(plain, self.prompts, rng)
            found[metric] = Evidence(a, b, self.prompts, draws, classic_draws=plain, widen=widen)
        if self.debiased:
            found["debiased_error"] = self.debiased.evidence(self.prompts, resamples, rng)
        return found


class _DebiasedContrast:
    """Tests the difference in the squared figure, which is unbiased, and shows its root."""

    def __init__(
        self, both: tuple[Decisions, Decisions], binning: Binning, *, paired: bool
    ) -> None:
        (self.old, without_old), (self.new, without_new) = (_jackknife(d, binning) for d in both)
        parts = [without_new - without_old] if paired else [without_old, without_new]
        self.error = float(np.sqrt(sum((len(part) - 1) * part.var() for part in parts)))

    def evidence(self, prompts: int, resamples: int, rng: np.random.Generator) -> Evidence:
        old, new = (float(np.sqrt(max(squared, 0.0))) for squared in (self.old, self.new))
        # An estimate below zero is chance, and is no evidence of a larger change.
        change, p = new**2 - old**2, 1.0
        if abs(new - old) > 1e-9:
            p = 2 * float(scipy.special.stdtr(prompts - 1, -abs(change) / max(self.error, 1e-12)))
        squared = change + self.error * rng.standard_t(prompts - 1, resamples)
        # Measured from the smaller root, a draw keeps its sign, so the interval agrees with p.
        least = min(old, new)
        draws = np.sign(squared) * (np.sqrt(least**2 + np.abs(squared)) - least)
        return Evidence(old, new, prompts, draws, exact_p=p)


def _jackknife(decisions: Decisions, binning: Binning) -> tuple[float, Floats]:
    """The squared debiased error with each prompt counted once, and the same without each."""
    bins, responses = bin_of_each(decisions, binning), np.bincount(decisions.prompt)
    weight = 1 / responses[decisions.prompt]
    # A piece is one prompt's responses in one bin.
    piece = combine_codes(decisions.prompt, bins)
    first = first_rows(piece)
    gap = np.bincount(piece, weight * (decisions.confidence - decisions.correct))
    size = np.bincount(piece, weight)
    pieces = (gap, gap**2, size, size**2)
    sums = [np.bincount(bins[first], values).astype(float) for values in pieces]
    by_bin = squared_gaps(*sums)
    without = squared_gaps(*(s[bins[first]] - own for s, own in zip(sums, pieces, strict=True)))
    change = np.bincount(decisions.prompt[first], without - by_bin[bins[first]])
    return float(by_bin.sum()) / len(responses), (by_bin.sum() + change) / (len(responses) - 1)


def _figures(means: Floats) -> dict[str, Floats]:
    by_bin = means[..., :-1]
    return {
        "ece": np.abs(by_bin).sum(axis=-1),
        "brier": means[..., -1],
        "confidence_gap": -by_bin.sum(axis=-1),
    }


def _gaps_by_prompt(decisions: Decisions, binning: Binning) -> Floats:
    bins = bin_of_each(decisions, binning)
    prompts, width = decisions.prompt.max() + 1, bins.max() + 2
    gap = decisions.correct - decisions.confidence
    matrix = np.bincount(decisions.prompt * width + bins, gap, prompts * width).reshape(-1, width)
    matrix[:, -1] = np.bincount(decisions.prompt, gap**2)
    # Each prompt counts once, or sampling hard prompts more often would pass for a change.
    scaled: Floats = matrix / np.bincount(decisions.prompt)[:, None]
    return scaled
