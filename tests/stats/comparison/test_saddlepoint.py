import numpy as np
import pytest
from scipy.stats import beta, hypergeom

from refusal_core.stats.comparison.bootstrap import PairedRates
from refusal_core.stats.comparison.saddlepoint import WeightedMeans
from tests.support.tables import comparison_of, rows


@pytest.mark.parametrize(("worse", "better"), [(1, 0), (6, 16), (12, 0), (40, 3), (5_000, 4_500)])
def test_far_tails_agree_with_the_beta_distribution(worse, better):
    sampler = PairedRates.of(np.repeat([1.0, -1.0, 0.0], [worse, better, 50]))
    (below,) = WeightedMeans([sampler]).cdf(0.0)
    assert below == pytest.approx(beta.cdf(0.5, worse + 1, better + 1), rel=0.05)


def test_quantiles_agree_with_resampling():
    rng = np.random.default_rng(0)
    samplers = [
        PairedRates.of(np.zeros(10)),
        PairedRates.of(rng.integers(-1, 4, 30) / 3),
        PairedRates.of(rng.integers(0, 2, 200) * 1.0, rng.integers(0, 15, 200) ** 2 // 20),
    ]
    for share in (0.005, 0.5, 0.975):
        drawn = [np.quantile(sampler.draws(100_000, rng), share) for sampler in samplers]
        assert WeightedMeans(samplers).quantiles(share)[0] == pytest.approx(drawn, abs=0.012)


def test_an_unpaired_category_has_fishers_mid_p_and_newcombes_interval():
    old = rows("R" * 48 + "A" * 32, prompt_id="", category="x")
    new = rows("R" * 56 + "A" * 14, policy="b", prompt_id="", category="x")
    found = comparison_of(old, new).per_category["over_refusal"]["x"]
    # Newcombe (1998), table II, example (a).
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    tail = hypergeom.sf(56, 150, 104, 70) + hypergeom.pmf(56, 150, 104, 70) / 2
    assert found.p == pytest.approx(2 * tail)
