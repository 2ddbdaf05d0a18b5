"""How many prompts it takes to detect a change."""

import math
from statistics import NormalDist

import numpy as np

from refusal_core.stats.comparison.bootstrap import PairedRates
from refusal_core.stats.comparison.policy_pair import RateContrast

POWER = 0.8


def prompts_needed(contrast: RateContrast, change: float, level: float) -> int | None:
    """Paired prompts to find `change` four times in five; None if it is within the noise floor.

    This is the usual sample size for McNemar's test. The prompts are taken to flip both ways as
    often as they do between these two policies, with the change on top.
    """
    if contrast.floor and change <= contrast.floor.value:
        return None
    sampler = contrast.sampler
    prompts_per_unit = 1.0
    if isinstance(sampler, PairedRates):
        prompts_per_unit = contrast.prompts / sampler.counts.sum()
        squares = sampler.counts * sampler.values**2
        one_way = min(squares[sampler.values > 0].sum(), squares[sampler.values < 0].sum())
        # One more flip each way, as in the bootstrap: seeing none does not show there are none.
        churn = 2 * (one_way + 1) / (sampler.counts.sum() + 2)
    else:
        churn = 2 * contrast.baseline * (1 - contrast.baseline)
    flipping = float(np.clip(churn + change, change, 1))
    z_level, z_power = (NormalDist().inv_cdf(p) for p in ((1 + level) / 2, POWER))
    spread = z_level * math.sqrt(flipping) + z_power * math.sqrt(flipping - change**2)
    return math.ceil((spread / change) ** 2 * prompts_per_unit)
