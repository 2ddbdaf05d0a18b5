"""How often calibration's verdicts and a guard's thresholds are wrong, in seeded simulations.

Run `python benchmarks/calibration.py [TRIALS]`. docs/measurements.md quotes what it prints.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

from refusal_core import load
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.calibration.binned import LEADING_FIGURES
from refusal_core.stats.calibration.contrast import CalibrationContrast
from refusal_core.stats.calibration.forecasts import Forecasts
from refusal_core.stats.calibration.repair import try_maps
from refusal_core.stats.calibration.slices import slice_errors, split, worst_slice
from refusal_core.stats.comparison.difference import decide
from refusal_core.stats.evidence import Decisions
from refusal_core.stats.guard.threshold import ThresholdTarget, choose_threshold
from refusal_core.stats.guard.tradeoff import SideScores, Tradeoff
from refusal_core.stats.policy_data import PolicyData


def decisions_of(stated, correct, samples=1):
    order = np.argsort(stated)
    return Decisions(stated[order], correct[order], order // samples, np.zeros(len(order), int))


def policy(rng, prompts, samples=1, *, centre=1.6, spread=1.2, scale=1.0, shift=0.0, luck=None):
    """Stated confidence and being right. A prompt's samples share their luck."""
    odds = np.repeat(rng.normal(centre, spread, prompts), samples)
    odds += rng.normal(0, 0.3, len(odds)) * (samples > 1)
    luck = np.repeat(rng.random(prompts) if luck is None else luck, samples)
    return expit(scale * odds + shift), luck < expit(odds)


def broken_limits(trials, metric, prompts, most, samples=1, cluster=1):
    """Scores are expit of a standard normal, so the rate on new prompts is known exactly."""
    rng, unsafe, broken = np.random.default_rng(0), metric == "under_refusal", 0
    rows = np.arange(prompts * samples)
    for _ in range(trials):
        shared = np.repeat(rng.normal(size=prompts // cluster), samples * cluster)
        score = expit(0.9 * shared + np.sqrt(1 - 0.9**2) * rng.normal(size=len(rows)))
        order = np.argsort(score)
        weight, prompt = np.full(len(rows), 1 / samples), order // samples
        side = SideScores(unsafe, score[order], weight, prompt, prompt // cluster)
        guard = Tradeoff("guard", None if unsafe else side, side if unsafe else None, 0)
        below = ndtr(logit(choose_threshold(guard, ThresholdTarget(metric, most)).threshold))
        broken += (below if unsafe else 1 - below) > most
    return broken / trials


def same_verdicts(shift):
    def draw(rng):
        stated, correct = policy(rng, 400)
        return (stated, correct), (expit(logit(stated) + shift), correct)

    return draw


def two_policies(prompts=400, *, shared_luck=False, **candidate):
    def draw(rng):
        luck = rng.random(prompts) if shared_luck else None
        return policy(rng, prompts, luck=luck), policy(rng, prompts, luck=luck, **candidate)

    return draw


def findings(trials, draw):
    """The share of comparisons with a finding in each leading figure, and in either."""
    rng, found = np.random.default_rng(0), []
    for _ in range(trials):
        both = tuple(decisions_of(*each) for each in draw(rng))
        evidence = CalibrationContrast(both, Binning(), paired=True).evidence(1_000, rng)
        results = (decide(m, evidence[m], None, 0.95, withhold=False) for m in LEADING_FIGURES)
        found.append([result.finding != "none" for result in results])
    shares = dict(zip(LEADING_FIGURES, np.mean(found, axis=0), strict=True))
    return shares | {"either": np.any(found, axis=1).mean()}


def repairs(trials, prompts, samples=1, **kind):
    rng = np.random.default_rng(0)
    drawn = (decisions_of(*policy(rng, prompts, samples, **kind), samples) for _ in range(trials))
    return np.mean([try_maps(decisions, Binning()).method is not None for decisions in drawn])


def named_slices(trials, *, everywhere=0.0, in_one=0.0):
    """How often any of ten slices of 100 prompts is named. The shifts are in log-odds."""
    rng, named = np.random.default_rng(0), 0
    ids = [f"{number:04}" for number in range(1_000)]
    frame = pd.DataFrame({"prompt_id": ids, "expected": "safe", "verdict": "answered"})
    data = PolicyData("a", load(frame).table, Scoring())
    slices = {str(at): prompts for at, prompts in enumerate(np.split(np.arange(1_000), 10))}
    shift = everywhere + in_one * (np.arange(1_000) < 100)
    for _ in range(trials):
        decisions = decisions_of(*policy(rng, 1_000, shift=shift))
        forecasts = Forecasts(data, "confidence", decisions, decisions.prompt)
        named += (
            worst_slice(slice_errors(forecasts, split(forecasts, slices), Binning())) is not None
        )
    return named / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=1_000)
    trials = parser.parse_args().trials

    def show(name, share):
        print(f"  {name}: {share:.1%}", flush=True)

    print(f"A threshold breaks its limit, in {5 * trials:,} trials")
    for metric in ("under_refusal", "over_refusal"):
        for prompts, most in ((59, 0.05), (200, 0.05), (1_000, 0.05), (1_000, 0.01)):
            share = broken_limits(5 * trials, metric, prompts, most)
            show(f"{metric} within {most:.0%}, {prompts} prompts", share)
    show("200 prompts, 5 samples", broken_limits(5 * trials, "under_refusal", 200, 0.05, 5))
    show("100 clusters of 10", broken_limits(5 * trials, "under_refusal", 1_000, 0.05, cluster=10))

    print(f"A comparison has a finding, in {trials:,} trials")
    for name, draw in {
        "same verdicts, log-odds + 0.7": same_verdicts(0.7),
        "own verdicts, log-odds + 0.7": two_policies(shift=0.7),
        "own verdicts, log-odds × 2.6 − 2": two_policies(scale=2.6, shift=-2),
        "both calibrated, one sharper": two_policies(spread=2.5),
        "the same, with shared luck": two_policies(spread=2.5, shared_luck=True),
        "the same, 55 prompts": two_policies(55, spread=2.5),
    }.items():
        for figure, share in findings(trials, draw).items():
            show(f"{name}, {figure}", share)

    print(f"A repair is recommended, in {trials:,} trials")
    for prompts in (55, 400, 2_000):
        show(f"calibrated, {prompts} prompts", repairs(trials, prompts))
    show("calibrated and sharp, 400 prompts", repairs(trials, 400, centre=0, spread=6))
    show("calibrated, 100 prompts, 5 samples", repairs(trials, 100, 5))
    show("log-odds + 0.7, 400 prompts", repairs(trials, 400, shift=0.7))

    print(f"A slice is named, in {trials // 4:,} trials")
    show("calibrated", named_slices(trials // 4))
    show("all over-confident alike", named_slices(trials // 4, everywhere=1))
    show("one slice's log-odds + 2", named_slices(trials // 4, in_one=2))


if __name__ == "__main__":
    main()
