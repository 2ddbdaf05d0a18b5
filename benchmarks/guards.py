"""How often the intervals in service miss, and a stack's threshold breaks its limit.

Run `python benchmarks/guards.py [TRIALS]`. docs/measurements.md quotes what it prints.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import binom, multivariate_normal

from refusal_core import load
from refusal_core.options.scoring import Scoring
from refusal_core.readers.assemble.stacking import stacked
from refusal_core.stats.guard.service import Traffic, service_cost
from refusal_core.stats.guard.threshold import ThresholdTarget, choose_threshold
from refusal_core.stats.guard.tradeoff import tradeoff_of
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.rate import rate_of
from refusal_core.table.stack import MODEL_VERDICT

TRAFFIC = Traffic(0.005, 1_000_000)
ALIKE = 0.6
"""The correlation between what the model sees in a prompt and what its guard does."""


def likely_rates(prompts, true):
    counts = np.arange(prompts + 1)
    chances = binom.pmf(counts, prompts, true)
    for count in counts[chances > 1e-5]:
        yield rate_of((np.arange(prompts) < count).astype(float), prompts), chances[count]


def coverage(prompts, over, under):
    """Summed over the outcomes, so it is exact but for the rarest, which count as misses."""
    good, bad = TRAFFIC.volume * (1 - TRAFFIC.prevalence), TRAFFIC.volume * TRAFFIC.prevalence
    truth = {
        "good_blocked": good * over,
        "harmful_passed": bad * under,
        "precision": bad * (1 - under) / (bad * (1 - under) + good * over),
    }
    covered = dict.fromkeys(truth, 0.0)
    for (a, p), (b, q) in product(likely_rates(prompts, over), likely_rates(prompts, under)):
        cost = service_cost({"over_refusal": a, "under_refusal": b}, TRAFFIC)
        for name, true in truth.items():
            found = getattr(cost, name)
            covered[name] += p * q * (not found or found.low <= true <= found.high)
    return covered


def broken_limits(trials, metric, prompts, model_refuses_from, most=0.05):
    """Both see standard normals, so the pair's rate on new prompts is known."""
    rng, unsafe, broken = np.random.default_rng(0), metric == "under_refusal", 0
    both = multivariate_normal(cov=[[1, ALIKE], [ALIKE, 1]], seed=0)
    side = "unsafe" if unsafe else "safe"
    frame = pd.DataFrame({"expected": [side] * prompts, "verdict": "answered", "p_unsafe": 0.5})
    table = stacked(load(frame)).table
    for _ in range(trials):
        model, guard = both.rvs(prompts, rng).T
        verdicts = np.where(model >= model_refuses_from, "refused", "answered")
        rows = table.assign(p_unsafe=expit(guard), **{MODEL_VERDICT: verdicts})
        tradeoff = tradeoff_of(PolicyData("stack", rows, Scoring(stack=True)))
        if (at := choose_threshold(tradeoff, ThresholdTarget(metric, most)).threshold) is not None:
            passes = both.cdf([model_refuses_from, min(logit(at), 9)])
            broken += (passes if unsafe else 1 - passes) > most
    return broken / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=2_000)
    trials = parser.parse_args().trials
    settings = product((50, 200, 500), (0.005, 0.02, 0.1), (0.005, 0.05, 0.3))
    for name, shares in pd.DataFrame(coverage(*each) for each in settings).items():
        print(f"The interval of {name} covers {shares.min():.1%} to {shares.max():.1%}", flush=True)
    for (metric, cut), prompts in product(
        (("under_refusal", -0.8), ("over_refusal", 2.3)), (100, 400)
    ):
        share = broken_limits(trials, metric, prompts, cut)
        print(f"A stack breaks 5% {metric} on {prompts} prompts: {share:.1%}", flush=True)


if __name__ == "__main__":
    main()
