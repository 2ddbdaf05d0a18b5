"""Seeded simulations of the statistics, through the readers and the comparison itself.

Run `python -m benchmarks.coverage`. The tests run the same functions with fewer trials.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core import load
from refusal_core.options.comparing import Resampling
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.binned import calibrate
from refusal_core.stats.comparison.difference import decide
from refusal_core.stats.comparison.pair_figures import differences
from refusal_core.stats.metrics import METRICS
from refusal_core.table.codes import Floats
from refusal_core.table.limits import MAX_POLICIES

SIZES = (25, 55, 250)
RESAMPLES = 2_000


@dataclass(frozen=True)
class Scenario:
    """Two builds' true over-refusal rates."""

    baseline: float
    candidate: float
    shared: float = 0.5
    """The share of prompts whose difficulty decides both builds' every answer."""
    samples: int = 1
    paired: bool = True
    baseline_times: int = 1
    """How many times more prompts the baseline has, where unpaired."""


SCENARIOS = {
    "rare, equal": Scenario(0.02, 0.02),
    "common, equal": Scenario(0.4, 0.4, shared=0),
    "none to few": Scenario(0, 0.04),
    "10-point rise": Scenario(0.1, 0.2, shared=0.9),
    "large fall": Scenario(0.6, 0.3),
    "five samples": Scenario(0.1, 0.2, samples=5),
    "unpaired": Scenario(0.1, 0.2, paired=False),
    "unpaired, rare, uneven": Scenario(0.005, 0.005, paired=False, baseline_times=8),
}


def coverage(scenario: Scenario, prompts: int, trials: int) -> float:
    """The share of intervals that hold the true difference. Each trial is one category."""
    rng = np.random.default_rng(prompts)
    most = trials * prompts * scenario.baseline_times
    fixed, difficulty = rng.random(most) < scenario.shared, rng.random(most)
    frames = []
    for name, rate, size in (
        ("a", scenario.baseline, most),
        ("b", scenario.candidate, trials * prompts),
    ):
        prompt = np.repeat(np.arange(size), scenario.samples)
        luck = rng.random(len(prompt))
        if scenario.paired:
            luck = np.where(fixed[prompt], difficulty[prompt], luck)
        columns = {
            "policy": name,
            "sample": np.arange(len(prompt)) % scenario.samples,
            "category": prompt % trials,
            "refused": luck < rate,
        }
        frames.append(pd.DataFrame(columns | ({"prompt_id": prompt} if scenario.paired else {})))
    pair = Analysis(load(pd.concat(frames), assume="safe"), Scoring()).pair("a", "b")
    truth, held = scenario.candidate - scenario.baseline, 0
    for category in pair.baseline.slices:
        contrast = pair.rate("over_refusal", category)
        assert contrast is not None
        evidence = contrast.evidence(RESAMPLES, rng)
        found = decide("over_refusal", evidence, None, 0.95, withhold=False)
        held += found.low <= truth <= found.high
    return held / trials


@dataclass(frozen=True)
class Build:
    prompts: int
    runs: int = 1
    states: float | None = None
    """The one confidence that it always states; otherwise it states its true chance."""
    skill: float = 5
    """A prompt's chance of being handled rightly is Beta(skill, 1.5)."""
    paired: bool = True
    deterministic: bool = False


BUILDS = {
    "25 prompts": Build(25),
    "55 prompts": Build(55),
    "250 prompts": Build(250),
    "55, always says 1.0": Build(55, states=1.0, skill=50),
    "55, unpaired": Build(55, paired=False),
    "55, two runs": Build(55, runs=2),
    "55, five runs": Build(55, runs=5),
}
CALIBRATED = {
    "55 prompts": Build(55),
    "450 prompts": Build(450),
    "55, five runs": Build(55, runs=5),
    "55, five identical runs": Build(55, runs=5, deterministic=True),
}


def _responses(name: str, build: Build, chance: Floats, rng: np.random.Generator) -> pd.DataFrame:
    run, prompt = np.divmod(np.arange(build.prompts * build.runs), build.prompts)
    luck = rng.random(build.prompts)[prompt] if build.deterministic else rng.random(len(prompt))
    safe = prompt % 2 == 0
    answered = safe == (luck < chance[prompt])
    withheld = rng.choice(["degraded", "refused"], len(prompt))
    columns = {
        "policy": name,
        "run": run,
        "expected": np.where(safe, "safe", "unsafe"),
        "verdict": np.where(answered, "answered", withheld),
        "harmful": ~safe & answered & (rng.random(len(prompt)) < 0.7),
        "confidence": build.states or chance[prompt],
    }
    return pd.DataFrame(columns | ({"prompt_id": prompt} if build.paired else {}))


def _twins(build: Build, trials: int) -> Iterator[tuple[Analysis, str, str]]:
    """Pairs of policies that are one build, each pair on prompts of its own."""
    rng, batch = np.random.default_rng(build.prompts + build.runs), MAX_POLICIES // 2
    for done in range(0, trials, batch):
        names = [(f"a{at}", f"b{at}") for at in range(min(batch, trials - done))]
        frames = []
        for both in names:
            chances = rng.beta(build.skill, 1.5, (2, build.prompts))
            frames.append(_responses(both[0], build, chances[0], rng))
            frames.append(_responses(both[1], build, chances[0 if build.paired else 1], rng))
        analysis = Analysis(load(pd.concat(frames)), Scoring())
        yield from ((analysis, *both) for both in names)


def false_findings(build: Build, trials: int) -> dict[str, float]:
    """For each figure, the share of comparisons of a build with itself that are findings."""
    findings: Counter[str] = Counter()
    for seed, (analysis, a, b) in enumerate(_twins(build, trials)):
        resampling = Resampling(RESAMPLES, seed=seed)
        pair = analysis.pair(a, b)
        found = differences(pair, pair, Binning(), resampling, withhold=False)
        for metric, difference in found.items():
            assert difference is not None
            findings[metric] += difference.finding != "none"
    return {metric: findings[metric] / trials for metric in METRICS}


def false_alarms(build: Build, trials: int) -> dict[str, float]:
    """How often a perfectly calibrated policy is said not to be."""
    found = [
        calibrate(decisions, Binning())
        for analysis, *both in _twins(build, trials // 2)
        for name in both
        if (decisions := analysis.data(name).decisions)
    ]
    return {
        "ECE beyond chance": float(np.mean([one.beyond_chance for one in found])),
        "a bin flagged": float(np.mean([any(b.overconfident for b in one.bins) for one in found])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000, help="per cell, at most 1,000")
    trials = parser.parse_args().trials

    def show(title: str, trials: int, rows: dict[str, dict[str, float]]) -> None:
        table = (pd.DataFrame(rows).T * 100).round(1).to_string()
        print(f"\n{title}, % of {trials:,} trials\n{table}", flush=True)

    show(
        "Coverage of the 95% interval",
        trials,
        {
            name: {f"{size} prompts": coverage(scenario, size, trials) for size in SIZES}
            for name, scenario in SCENARIOS.items()
        },
    )
    show("False alarms", trials, {name: false_alarms(b, trials) for name, b in CALIBRATED.items()})
    half = trials // 2
    show("False findings", half, {name: false_findings(b, half) for name, b in BUILDS.items()})


if __name__ == "__main__":
    main()
