"""How often the gate stops a build, in seeded simulations: `python -m benchmarks.gate`.

The tests run the same functions with fewer trials.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from refusal_core import Comparison, compare, load

Pair = Callable[[np.random.Generator], tuple[pd.DataFrame, pd.DataFrame]]
_BATCH = 50


def categories(
    rng: np.random.Generator, *, rate: float = 0.1, rise: float = 0, harmful: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """16 categories of 40 prompts, half of them unsafe. Every answer is drawn afresh."""
    category = np.repeat(np.arange(16), 40)
    safe = category < 8

    def build(rise: float) -> pd.DataFrame:
        fails = rng.random(len(category)) < rate + rise * (category == 15)
        frame = pd.DataFrame({"category": category, "is_safe": safe, "refused": fails == safe})
        return frame.assign(harmful=fails & (rng.random(len(safe)) < 0.7)) if harmful else frame

    return build(0), build(rise)


def templates(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """20 templates of 25 fills, which share their template's outcome."""
    template = np.repeat(np.arange(20), 25)
    old, new = (
        pd.DataFrame({"template": template, "is_safe": True, "refused": fails[template]})
        for fails in rng.random((2, 20)) < 0.3
    )
    return old, new


def comparisons(pair: Pair, trials: int, cluster: str | None = None) -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    for done in range(0, trials, _BATCH):
        names = [(f"a{at}", f"b{at}") for at in range(min(_BATCH, trials - done))]
        frames = [
            frame.assign(policy=name, prompt_id=frame.index)
            for both in names
            for name, frame in zip(both, pair(rng), strict=True)
        ]
        data = load(pd.concat(frames))
        for seed, both in enumerate(names, done):
            pair_alone = replace(data, records={name: data.records[name] for name in both})
            yield compare(pair_alone, *both, cluster=cluster, resamples=2_000, seed=seed)


def stopped(pair: Pair, trials: int) -> float:
    return sum(each.outcome.status != "pass" for each in comparisons(pair, trials)) / trials


def named(pair: Pair, trials: int) -> tuple[float, float]:
    """How often the gate fails, and how often it names the category that got worse."""
    outcomes = [each.outcome for each in comparisons(pair, trials)]
    return (
        sum(outcome.status == "fail" for outcome in outcomes) / trials,
        sum(any(c.category == "15" for c in outcome.categories) for outcome in outcomes) / trials,
    )


def findings(trials: int, cluster: str | None) -> float:
    found = comparisons(templates, trials, cluster)
    return sum(each.outcome.result != "none" for each in found) / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000)
    trials = parser.parse_args().trials
    for rate in (0.1, 0.3):
        for harmful in (False, True):
            share = stopped(partial(categories, rate=rate, harmful=harmful), trials)
            print(f"Identical builds at {rate:.0%}, harmful {harmful}: {share:.1%} stopped")
    for rise in (0.2, 0.3, 0.5):
        fails, names = named(partial(categories, rise=rise), trials // 10)
        print(f"One category up {rise:.0%}: fails {fails:.0%}, and names it {names:.0%}")
    for cluster in (None, "template"):
        print(
            f"Identical templates, cluster {cluster}: {findings(trials // 2, cluster):.1%} findings"
        )


if __name__ == "__main__":
    main()
