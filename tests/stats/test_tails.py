import numpy as np
import pytest
from scipy.stats import binom, hypergeom

from refusal_core.stats.tails import binomial_cdf, fisher_tail


@pytest.mark.parametrize("size", [1, 4, 30, 2_000, 500_000])
def test_tails_agree_with_scipy(size):
    rng = np.random.default_rng(size)
    for chance in (0, 0.001, 0.3, 0.97, 1):
        for x, other in rng.binomial([size, 3 * size], chance, (8, 2)).tolist():
            expected = hypergeom.sf(x - 1, 4 * size, x + other, size)
            assert fisher_tail(x, size, other, 3 * size) == pytest.approx(expected, rel=1e-6)
            for successes in (x, x // 2):
                expected = binom.cdf(successes, size, chance)
                assert binomial_cdf(successes, size, chance) == pytest.approx(expected, abs=1e-9)
