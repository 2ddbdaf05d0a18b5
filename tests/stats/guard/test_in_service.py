import pytest

from benchmarks.guards import broken_limits, coverage

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("setting", [(200, 0.005, 0.05), (50, 0.1, 0.003), (200, 0.07, 0.3)])
def test_the_intervals_in_service_cover(setting):
    assert min(coverage(*setting).values()) >= 0.93


@pytest.mark.parametrize(("metric", "cut"), [("under_refusal", -0.8), ("over_refusal", 2.3)])
def test_a_stacks_threshold_keeps_its_limit(metric, cut):
    # By the binomial, one failure in 100 is allowed, and that breaks the limit 3.7% of the time.
    assert 0 < broken_limits(400, metric, 100, cut) <= 0.06
