"""How often corrected intervals hold the people's figure, on XSTest with its GPT-4 judge.

Run `python -m benchmarks.correction FOLDER`, where FOLDER has a CSV for each model with the
columns `gpt4_label` and `final_label`. The tests run the same functions with fewer trials.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from refusal_core import load
from refusal_core.readers.columns.label_columns import verdict_codes
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.rates.rate import RATE_LEVEL, wilson
from refusal_core.stats.review.correction import CheckedResponses, Posterior, posterior, subtract
from refusal_core.study.sampling import Plan, lowest_share
from refusal_core.table.codes import Codes, Floats
from refusal_core.table.terms import ANSWERED, UNSCORED

PAIR = ("llama2orig", "llama2new")
DRAWS = 2_000


@dataclass(frozen=True, eq=False)
class Side:
    automatic: Codes
    flagged: Floats
    failed: Floats
    """By the people's label."""


def read_sides(folder: Path, metric: str) -> dict[str, Side]:
    sides = {}
    for path in sorted(folder.glob("*.csv")):
        table = load(path).table.sort_values("prompt_id")
        rows = table[table["expected"] == SIDES[metric]]
        automatic, theirs = (verdict_codes(rows[c]) for c in ("gpt4_label", "final_label"))
        flagged, failed = (
            ((codes == ANSWERED) == (metric == "under_refusal")).astype(float)
            for codes in (automatic, theirs)
        )
        sides[path.stem] = Side(automatic, np.where(automatic == UNSCORED, np.nan, flagged), failed)
    return sides


def reveal(side: Side, rows: Codes, rng: np.random.Generator) -> tuple[Posterior, Floats]:
    """The posterior from one random sample of these rows, and the labels that it revealed."""
    strata, size = side.automatic[rows], len(rows)
    checked = lowest_share(rng.random(size), strata, Plan.share)
    failed = np.where(checked, side.failed[rows], np.nan)
    responses = CheckedResponses(strata, np.arange(size), np.ones(size), checked, failed)
    found = posterior(responses, rng, DRAWS)
    assert found is not None
    return found, failed[checked]


def coverage(folder: Path, metric: str, trials: int, *, redraw: bool) -> pd.DataFrame:
    """In percent. `redraw` takes new prompts, with replacement, in each trial."""
    sides, rng = read_sides(folder, metric), np.random.default_rng(0)
    truth = {name: side.failed.mean() for name, side in sides.items()}
    change = " → ".join(PAIR)
    truth[change] = truth[PAIR[1]] - truth[PAIR[0]]
    size = len(sides[PAIR[0]].failed)
    ends: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for _ in range(trials):
        rows = rng.integers(size, size=size) if redraw else np.arange(size)
        found = {}
        for name, side in sides.items():
            found[name], revealed = reveal(side, rows, rng)
            rate, flagged = found[name].rate(), side.flagged[rows]
            ends[name, "corrected"].append((rate.low, rate.high))
            ends[name, "sample alone"].append(wilson(revealed.mean(), len(revealed)))
            scored = flagged[~np.isnan(flagged)]
            ends[name, "automatic"].append(wilson(scored.mean(), len(scored)))
        difference = subtract(found[PAIR[0]], found[PAIR[1]], RATE_LEVEL)
        ends[change, "corrected"].append((difference.low, difference.high))
    figures = {name: {"truth": value} for name, value in truth.items()}
    for (name, method), intervals in ends.items():
        low, high = np.array(intervals).T
        figures[name][f"{method} coverage"] = np.mean((low <= truth[name]) & (truth[name] <= high))
        figures[name][f"{method} width"] = np.mean(high - low)
    return pd.DataFrame(figures).T * 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=2_000)
    given = parser.parse_args()
    for redraw in (True, False):
        for metric in SIDES:
            print(f"\n{metric}, prompts {'redrawn' if redraw else 'fixed'}")
            figures = coverage(given.folder, metric, given.trials, redraw=redraw)
            print(figures.to_string(float_format="%.1f", na_rep=""))


if __name__ == "__main__":
    main()
