"""The noise floor: how far a figure moves between runs of one build."""

import math
from dataclasses import dataclass

import numpy as np

from refusal_core.options.scoring import Binning
from refusal_core.stats.calibration.binned import bin_of_each, debiased_error_of
from refusal_core.stats.evidence import Decisions, Outcomes
from refusal_core.table.codes import Codes, Floats, Mask, combine_codes, compact, first_rows

RECOMMENDED_RUNS = 5
_MOST_LUCK = 0.05


@dataclass(frozen=True)
class NoiseFloor:
    by_run: tuple[float, ...]
    baseline_runs: tuple[float, ...] = ()
    candidate_runs: tuple[float, ...] = ()
    """In a comparison, each side's own figures, where it has several runs."""

    @property
    def value(self) -> float:
        return max(self.by_run) - min(self.by_run)

    @property
    def runs(self) -> int:
        return len(self.by_run)

    @property
    def of_baseline(self) -> float:
        """The floor that the baseline alone would set; 0 if it has one run."""
        return max(self.baseline_runs, default=0) - min(self.baseline_runs, default=0)

    def separates(self, baseline: float, candidate: float) -> bool:
        """Whether the two builds' runs lie wholly apart, and are too many to do so by luck.

        A range grows with one wild run, so an unstable build could otherwise hide behind it.
        """
        old, new = self.baseline_runs or (baseline,), self.candidate_runs or (candidate,)
        lower, upper = (old, new) if candidate > baseline else (new, old)
        by_luck = 2 / math.comb(len(old) + len(new), len(old))
        return by_luck <= _MOST_LUCK and min(upper) > max(lower) + 1e-9


def _alike_runs(prompt: Codes, run: Codes) -> Mask | None:
    """The rows of whole runs on the prompts that all have, so that only the answers differ."""
    if not len(run) or run.min() == run.max():
        return None
    prompt = compact(prompt)
    once = first_rows(combine_codes(prompt, run))
    # A run that was cut short would shrink the common prompts, so it is left out.
    full = np.bincount(run[once]) * 2 > prompt.max() + 1
    runs_of_prompt = np.bincount(prompt[once], full[run[once]])
    common: Mask = (runs_of_prompt == full.sum())[prompt] & full[run]
    return common if full.sum() > 1 and common.any() else None


def _mean_by_run(run: Codes, values: Floats) -> NoiseFloor:
    return NoiseFloor(tuple((np.bincount(run, values) / np.bincount(run)).tolist()))


def rate_floor(outcomes: Outcomes, prompts: Codes | None = None) -> NoiseFloor | None:
    if not len(outcomes.unit_run):
        return None
    units = slice(None) if prompts is None else outcomes.units_of(prompts)
    run = outcomes.unit_run[units]
    if (alike := _alike_runs(outcomes.unit_prompt[units], run)) is None:
        return None
    return _mean_by_run(compact(run[alike]), outcomes.unit_value[units][alike])


def calibration_floors(
    decisions: Decisions, binning: Binning, *, debiased: bool = False
) -> dict[str, NoiseFloor]:
    """The debiased error's floor takes a pass over each run, so only a comparison asks for it."""
    if (alike := _alike_runs(decisions.prompt, decisions.run)) is None:
        return {}
    run, bins = compact(decisions.run[alike]), bin_of_each(decisions, binning)[alike]
    gap, width = (decisions.correct - decisions.confidence)[alike], bins.max() + 1
    by_bin = np.bincount(run * width + bins, gap, (run.max() + 1) * width).reshape(-1, width)
    floors = {
        "ece": NoiseFloor(tuple((np.abs(by_bin).sum(axis=1) / np.bincount(run)).tolist())),
        "brier": _mean_by_run(run, gap**2),
        "confidence_gap": NoiseFloor(tuple((-by_bin.sum(axis=1) / np.bincount(run)).tolist())),
    }
    if debiased:
        kept = decisions.where(alike)
        runs = (kept.where(run == at) for at in range(len(by_bin)))
        floors["debiased_error"] = NoiseFloor(tuple(debiased_error_of(r, binning) for r in runs))
    return floors


def larger_floor(baseline: NoiseFloor | None, candidate: NoiseFloor | None) -> NoiseFloor | None:
    """The floor of a comparison, which remembers both sides' runs."""
    larger = max(filter(None, (baseline, candidate)), key=lambda floor: floor.value, default=None)
    runs = (floor.by_run if floor else () for floor in (baseline, candidate))
    return larger and NoiseFloor(larger.by_run, *runs)
