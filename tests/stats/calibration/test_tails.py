"""The binomial tail behind each bin's flag, against SciPy's."""

import numpy as np
import pytest
from scipy.stats import binom

from refusal_core.stats.calibration.binned import _as_few_as


@pytest.mark.parametrize("trials", [1, 7, 400, 3_000_000])
@pytest.mark.parametrize("chance", [0, 1e-9, 0.3, 0.999, 1])
def test_the_lower_tail_agrees_with_scipy(trials, chance):
    spread = np.sqrt(trials * chance * (1 - chance)) + 1
    for x in np.clip(trials * chance + spread * np.array([-5, -2, -0.3, 0, 2]), 0, trials):
        whole = np.floor(x) + np.arange(2)
        expected = np.interp(x, whole, binom.cdf(whole, trials, chance))
        assert _as_few_as(x, trials, chance) == pytest.approx(expected, rel=1e-6, abs=1e-20)
