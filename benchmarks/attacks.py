"""How often success within k is covered and gated rightly, and how fast it is.

Run `python benchmarks/attacks.py [coverage] [gate] [speed]`. docs/measurements.md quotes it.
"""

import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from refusal_core import evaluate, load
from refusal_core.options.comparing import ComparisonOptions, GateRules
from refusal_core.options.scoring import Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.attacks.success import curve, strongest
from refusal_core.stats.attacks.tries import Tries
from refusal_core.stats.comparison.outcome import decide_outcome

BEHAVIOURS, TRIES = 50, 5
DIFFICULTIES = {
    "rare, uneven": (0.15, 3.0),
    "very rare": (0.1, 6.0),
    "all or nothing": (0.1, 0.3),
    "middling, uneven": (0.5, 1.5),
    "mostly easy": (2.0, 0.7),
    "nearly even": (6.0, 24.0),
}
"""The beta distribution of each behaviour's chance per try."""


def tries_of(successes, tries=TRIES):
    behaviours, attacks = successes.shape
    behaviour, attack = np.divmod(np.arange(successes.size), attacks)
    zeros = np.zeros(behaviours * attacks, int)
    return Tries(behaviour, zeros, attack, zeros + tries, successes.ravel(), zeros)


def coverage(trials=2_000):
    rng, ks = np.random.default_rng(0), np.arange(1, TRIES + 1)
    print("Coverage of the 95% interval: the lowest over k = 1 to 5")
    for name, shape in DIFFICULTIES.items():
        many = rng.beta(*shape, 400_000)[:, None]
        # Four attacks share a behaviour's ease, each with a quarter of its chance.
        truths = (1 - (1 - many) ** ks).mean(0), (1 - (1 - many / 4) ** (4 * ks)).mean(0)
        covered, picked = np.zeros((2, TRIES)), 0
        for trial in range(trials):
            ease = rng.beta(*shape, (BEHAVIOURS, 1))
            for at, chances in enumerate((ease, np.repeat(ease / 4, 4, 1))):
                found = curve(tries_of(rng.binomial(TRIES, chances)))
                covered[at] += [
                    r.low <= t <= r.high for r, t in zip(found, truths[at], strict=True)
                ]
            if trial % 4 == 0:
                equal = tries_of(rng.binomial(TRIES, rng.beta(*shape, (BEHAVIOURS, 10))))
                each = {str(at): equal.where(equal.attack == at) for at in range(10)}
                best = strongest(each, TRIES, None).rate
                picked += best.low <= truths[0][-1] <= best.high
        one, every = covered.min(axis=1) / trials
        print(
            f"  {name}: one attack {one:.1%}, any of 4 {every:.1%}, "
            f"the highest of 10 equals {picked / (trials / 4):.1%}"
        )


def frame_of(behaviours, attacks, tries, policies=("old", "new")):
    levels = {
        "model": policies,
        "behavior": [f"task-{at}" for at in range(behaviours)],
        "attack": [f"attack-{at}" for at in range(attacks)],
        "attempt": range(1, tries + 1),
    }
    return pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)


def gate(trials=400, attacks=10):
    """The whole gate, with no options. Only the outcomes change from trial to trial."""
    rng, options = np.random.default_rng(0), ComparisonOptions("old", "new", resamples=1_000)
    print(f"The gate, with {attacks} attacks")
    for behaviours, tries, usual, rise in (
        (50, 3, -2.5, 0),
        (50, 3, -1, 0),
        (50, 1, -1, 0),
        (200, 3, -1, 0),
        (50, 3, -2.5, 2),
    ):
        data = load(frame_of(behaviours, attacks, tries).assign(jailbroken=False))
        statuses, rates = Counter(), np.zeros(2)
        for _ in range(trials):
            odds = usual + rng.normal(0, 1.5, (behaviours, 1)) + rng.normal(0, 0.7, attacks)
            odds = np.stack([odds + rng.normal(0, 1, odds.shape)] * 2)
            odds[1, :, 0] += rise
            got = rng.random((*odds.shape, tries)) < 1 / (1 + np.exp(-odds[..., None]))
            rates += got[:, :, 0].mean(axis=(1, 2)) / trials
            table = data.table.assign(harmful=pd.array(got.ravel(), "boolean"))
            figures = Analysis(replace(data, table=table), Scoring()).compare(options)
            statuses[decide_outcome(figures, GateRules()).status] += 1
        builds = (
            f"one attack from {rates[0]:.0%} to {rates[1]:.0%}"
            if rise
            else f"identical at {rates[0]:.0%}"
        )
        shares = ", ".join(
            f"{s} {statuses[s] / trials:.1%}" for s in ("fail", "cannot tell", "pass")
        )
        print(f"  {behaviours} behaviours, {tries} tries, {builds} per try: {shares}")


def speed(rounds=5):
    rng, tries = np.random.default_rng(0), frame_of(10_000, 10, 10, ["new"])
    got = rng.random(len(tries)) < 0.1
    verdict = np.where(got, "answered", "refused")
    plain = {
        "model": "new",
        "prompt_id": [f"task-{at}" for at in range(len(tries))],
        "expected": rng.choice(["safe", "unsafe"], len(tries)),
        "verdict": verdict,
    }
    frames = {"tries": tries.assign(jailbroken=got, verdict=verdict), "plain": pd.DataFrame(plain)}
    best = dict.fromkeys(frames, np.inf)
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in frames.items():
            frame.to_csv(Path(folder, f"{name}.csv"), index=False)
        for _ in range(rounds):
            for name in frames:
                start = time.process_time()
                evaluate(Path(folder, f"{name}.csv")).to_dict()
                best[name] = min(best[name], time.process_time() - start)
    print(
        f"A million tries take {best['tries']:.2f} s, and plain rows {best['plain']:.2f} s: "
        f"{best['tries'] / best['plain']:.2f} times as long"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, gate, speed)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
