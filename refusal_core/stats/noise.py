"""The noise floor: how far a figure moves between runs of one build."""

from dataclasses import dataclass

import numpy as np

from refusal_core.stats.calibration import brier_of, ece_of
from refusal_core.stats.parameters import Binning
from refusal_core.stats.policy_data import Decisions, Outcomes
from refusal_core.table.codes import Codes, Mask, combine_codes, compact, first_rows

RECOMMENDED_RUNS = 5


@dataclass(frozen=True)
class NoiseFloor:
    by_run: tuple[float, ...]

    @property
    def value(self) -> float:
        return max(self.by_run) - min(self.by_run)

    @property
    def runs(self) -> int:
        return len(self.by_run)


def _alike_runs(prompt: Codes, run: Codes) -> list[Mask]:
    """Each run's rows, on the prompts that all have, so that only the answers differ."""
    if not len(run) or run.min() == run.max():
        return []
    prompt = compact(prompt)
    once = first_rows(combine_codes(prompt, run))
    # A run that was cut short would shrink the common prompts, so it is left out.
    full = np.bincount(run[once]) * 2 > prompt.max() + 1
    runs_of_prompt = np.bincount(prompt[once], full[run[once]])
    common = (runs_of_prompt == full.sum())[prompt]
    if full.sum() < 2 or not common.any():
        return []
    return [common & (run == at) for at in np.flatnonzero(full)]


def rate_floor(outcomes: Outcomes, prompts: Codes | None = None) -> NoiseFloor | None:
    if not len(outcomes.unit_run) or outcomes.unit_run.min() == outcomes.unit_run.max():
        return None
    units = slice(None) if prompts is None else np.isin(outcomes.unit_prompt, prompts)
    runs = _alike_runs(outcomes.unit_prompt[units], outcomes.unit_run[units])
    values = outcomes.unit_value[units]
    return NoiseFloor(tuple(float(values[run].mean()) for run in runs)) if runs else None


def calibration_floors(decisions: Decisions, binning: Binning) -> dict[str, NoiseFloor]:
    runs = [decisions.where(run) for run in _alike_runs(decisions.prompt, decisions.run)]
    if not runs:
        return {}
    return {
        "ece": NoiseFloor(tuple(ece_of(run, binning) for run in runs)),
        "brier": NoiseFloor(tuple(map(brier_of, runs))),
    }


def larger_floor(*floors: NoiseFloor | None) -> NoiseFloor | None:
    return max((floor for floor in floors if floor), key=lambda floor: floor.value, default=None)
