"""How much one policy's verdicts vary when it is asked again."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.rate import Rate
from refusal_core.table.terms import AGGREGATES, VERDICTS


@dataclass(frozen=True, eq=False)
class StabilityFigures:
    repeated: int
    """Prompts with two or more scored responses, across samples and runs."""
    flips: pd.DataFrame
    """Those whose verdicts differ, the most evenly split first, indexed by prompt."""
    by_rule: dict[str, dict[str, Rate | None]]
    """Each aggregation rule's rates."""
    runs_as_samples: bool
    """No run has several samples, so `by_rule` takes the runs as a prompt's samples."""


@remembered
def stability(analysis: Analysis, policy: str) -> StabilityFigures:
    data = analysis.data(policy)
    cell = data.prompt[data.scored] * 3 + data.verdict[data.scored]
    tally = np.bincount(cell, minlength=data.prompt_count * 3).reshape(-1, 3)
    responses = tally.sum(axis=1)
    flipped = np.flatnonzero(tally.max(axis=1) < responses)
    flipped = flipped[np.argsort(tally[flipped].max(axis=1) / responses[flipped], kind="stable")]
    flips = data.prompts.take(flipped).assign(**dict(zip(VERDICTS, tally[flipped].T, strict=False)))

    rows, runs_as_samples = data.rows, bool(data.unit.max() + 1 == len(data.unit))
    if runs_as_samples:
        one_run = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), pd.Index(["1"]))
        rows = rows.assign(sample=rows["run"], run=one_run)
    by_rule: dict[str, dict[str, Rate | None]] = {}
    for rule in AGGREGATES:
        ruled = PolicyData(data.name, rows, dataclasses.replace(data.scoring, aggregate=rule))
        by_rule[rule] = {metric: ruled.outcomes(metric).rate() for metric in SIDES}
    return StabilityFigures(int((responses > 1).sum()), flips, by_rule, runs_as_samples)
