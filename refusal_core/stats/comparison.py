"""Whether two policies really differ."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from refusal_core.stats.comparability import Comparability, Comparable
from refusal_core.stats.difference import Difference, decide
from refusal_core.stats.evaluation import PolicyResult
from refusal_core.stats.metrics import METRICS, RATES, SIDES
from refusal_core.stats.parameters import Binning, Resampling, Scoring
from refusal_core.stats.policy_pair import PolicyPair
from refusal_core.stats.prompt_matching import Pairing
from refusal_core.stats.review.results import CorrectedDifference

_CATEGORY_DRAWS = (10_000, 40_000)


@dataclass(frozen=True)
class Comparison:
    baseline: PolicyResult
    candidate: PolicyResult
    pairing: Pairing
    comparability: Comparability
    metrics: Mapping[str, Difference | None]
    """None for a figure that the two policies do not both have."""
    per_category: Mapping[str, Mapping[str, Difference]]
    """For over_refusal and under_refusal, each corrected for the number of categories."""
    scoring: Scoring
    binning: Binning
    resampling: Resampling
    notices: tuple[str, ...]
    corrected: Mapping[str, CorrectedDifference] | None = None
    """For each rate that people's labels have corrected in both policies; None if there is none."""

    @property
    def comparable(self) -> Comparable:
        return self.comparability.verdict


def differences(
    pair: PolicyPair, binning: Binning, resampling: Resampling, *, withhold: bool
) -> dict[str, Difference | None]:
    found: dict[str, Difference | None] = dict.fromkeys(METRICS)
    level = resampling.level
    # With fewer than two draws beyond each end, the interval would be narrower than its level.
    resamples = max(resampling.resamples, round(4 / (1 - level)))
    for metric in RATES:
        if contrast := pair.rate(metric):
            # A stream per figure: one figure's interval does not depend on which others exist.
            evidence = contrast.evidence(resamples, np.random.default_rng(resampling.seed))
            found[metric] = decide(metric, evidence, contrast.floor, level, withhold=withhold)
    if calibration := pair.calibration(binning):
        rng = np.random.default_rng(resampling.seed)
        for metric, evidence in calibration.evidence(resamples, rng).items():
            floor = calibration.floors[metric]
            found[metric] = decide(metric, evidence, floor, level, withhold=withhold)
    return found


def category_differences(
    pair: PolicyPair, level: float, seed: int, *, withhold: bool
) -> dict[str, dict[str, Difference]]:
    """Bonferroni's correction, over the categories of both sides together."""
    contrasts = {
        (metric, category): contrast
        for metric in SIDES
        for category in pair.baseline.slices
        if (contrast := pair.rate(metric, category))
    }
    alpha = (1 - level) / max(len(contrasts), 1)
    # Far tails need many draws, whatever number the user chose for the main figures.
    resamples = int(np.clip(40 / alpha, *_CATEGORY_DRAWS))
    rng = np.random.default_rng(seed)
    found: dict[str, dict[str, Difference]] = {metric: {} for metric in SIDES}
    for (metric, category), contrast in contrasts.items():
        evidence = contrast.evidence(resamples, rng)
        found[metric][category] = decide(
            metric, evidence, contrast.floor, 1 - alpha, withhold=withhold
        )
    return found
