"""Two policies' calibration side by side, ready to be resampled."""

import numpy as np

from refusal_core.stats.bootstrap import ColumnMeans, with_pseudo_prompts
from refusal_core.stats.calibration import bin_of_each, calibrate
from refusal_core.stats.difference import Evidence
from refusal_core.stats.noise import calibration_floors, larger_floor
from refusal_core.stats.parameters import Binning
from refusal_core.stats.policy_data import Decisions
from refusal_core.table.codes import Floats

_FEWEST_FOR_BRIER = 20


class CalibrationContrast:
    """Each policy is a matrix with a row per prompt: a column per bin, then its Brier loss."""

    def __init__(
        self, both: tuple[Decisions, Decisions], binning: Binning, *, paired: bool
    ) -> None:
        self.chance = [calibrate(decisions, binning).chance_ece for decisions in both]
        floors = [calibration_floors(decisions, binning) for decisions in both]
        self.floors = {m: larger_floor(*(f.get(m) for f in floors)) for m in ("ece", "brier")}
        matrices = [_gaps_by_prompt(decisions, binning) for decisions in both]
        self.observed = [_figures(matrix.mean(axis=0)) for matrix in matrices]
        self.prompts = min(map(len, matrices))
        self.baseline_columns = matrices[0].shape[1]
        self.samplers = [ColumnMeans(m) for m in ([np.hstack(matrices)] if paired else matrices)]

    def evidence(self, resamples: int, rng: np.random.Generator) -> dict[str, Evidence]:
        means = np.hstack([sampler.draws(resamples, rng) for sampler in self.samplers])
        old, new = map(_figures, np.hsplit(means, [self.baseline_columns]))
        # Each ECE overstates the truth by up to its chance level, which resampling cannot see.
        widths = {"ece": (self.chance[1], self.chance[0])}
        # Reweighting a handful of prompts cannot show how much they might have varied.
        if self.prompts >= _FEWEST_FOR_BRIER:
            widths["brier"] = (0.0, 0.0)
        found = {}
        for metric, widen in widths.items():
            plain = new[metric] - old[metric]
            a, b = (float(figures[metric]) for figures in self.observed)
            draws = with_pseudo_prompts(plain, self.prompts, rng)
            found[metric] = Evidence(a, b, self.prompts, draws, classic_draws=plain, widen=widen)
        return found


def _figures(means: Floats) -> dict[str, Floats]:
    return {"ece": np.abs(means[..., :-1]).sum(axis=-1), "brier": means[..., -1]}


def _gaps_by_prompt(decisions: Decisions, binning: Binning) -> Floats:
    bins = bin_of_each(decisions, binning)
    prompts, width = decisions.prompt.max() + 1, bins.max() + 2
    gap = decisions.correct - decisions.confidence
    matrix = np.bincount(decisions.prompt * width + bins, gap, prompts * width).reshape(-1, width)
    matrix[:, -1] = np.bincount(decisions.prompt, gap**2)
    # Each prompt counts once, or sampling hard prompts more often would pass for a change.
    scaled: Floats = matrix / np.bincount(decisions.prompt)[:, None]
    return scaled
