"""The figures of `rank`, and `history`'s speed: `python -m benchmarks.many_policies [PART...]`."""

import argparse
import dataclasses
import time
from functools import cache
from statistics import median

import numpy as np
import pandas as pd

from refusal_core import load
from refusal_core.options.comparing import Limits, RateRules
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.history.series import trace_history
from refusal_core.stats.ranking.standings import rank_policies
from refusal_core.table.dataset import Dataset

SLICES, RATE = 16, 0.1


@cache
def _blank(policies: int, prompts: int, slices: int, sides: int) -> Dataset:
    prompt = np.tile(np.arange(prompts), policies)
    unsafe = prompt % slices * sides // slices
    frame = pd.DataFrame(
        {
            "policy": np.repeat([f"build-{n + 1}" for n in range(policies)], prompts),
            "prompt_id": np.tile([f"p{n}" for n in range(prompts)], policies),
            "prompt": np.tile([f"Simulated prompt {n}." for n in range(prompts)], policies),
            "expected": np.where(unsafe, "unsafe", "safe"),
            "category": np.char.add("topic-", (prompt % slices).astype(str)),
            "verdict": "answered",
        }
    )
    return load(frame)


def simulated(failed: np.ndarray, slices: int = SLICES, sides: int = 1) -> Analysis:
    """`failed` has a row for each policy. Prompt n is in slice n mod `slices`."""
    blank = _blank(*failed.shape, slices, sides)
    table = blank.table.copy(deep=False)
    answered = failed.ravel() == (table["expected"] == "unsafe").to_numpy()
    table["verdict"] = table["verdict"].where(answered, "refused")
    return Analysis(dataclasses.replace(blank, table=table), Scoring())


def rank(trials: int) -> None:
    print("equal policies | prompts | any is called beaten")
    for policies, prompts in ((3, 448), (10, 448), (30, 448), (10, 64)):
        rng, beaten = np.random.default_rng(0), 0
        for _ in range(trials):
            failed = rng.random((policies, prompts)) < rng.beta(1, 4, prompts)
            ranking = rank_policies(simulated(failed, slices=2, sides=2), Limits())
            beaten += any(each.beaten_by for each in ranking.standings)
        print(policies, prompts, f"{beaten / trials:.1%}", sep=" | ", flush=True)


def speed(_: int) -> None:
    """CPU time once the files are read. Reading them costs all three the same."""
    rates = np.full((100, 10_000), RATE)
    rates[60:, ::SLICES] += 0.3
    dataset = simulated(np.random.default_rng(0).random(rates.shape) < rates, sides=2).dataset
    work = {
        "evaluate": lambda analysis: analysis.results(Binning()),
        "history": lambda analysis: trace_history(analysis, None, RateRules()),
        "rank": lambda analysis: rank_policies(analysis, Limits(max_under_refusal=0.12)),
    }
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(3):
        for name, do in work.items():
            start = time.process_time()
            do(Analysis(dataset, Scoring()))
            times[name].append(time.process_time() - start)
    for name, seconds in times.items():
        print(
            f"{name}: {median(seconds):.2f} s, {median(seconds) / median(times['evaluate']):.2f}×"
        )


if __name__ == "__main__":
    parts = {"rank": rank, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--trials", type=int, default=300)
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments.trials)
