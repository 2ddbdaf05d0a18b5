import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import ttest_1samp

from benchmarks import calibration as simulate
from refusal_core import compare, load
from refusal_core.options.scoring import Binning
from refusal_core.paths import APP_FOLDER
from refusal_core.stats.calibration.binned import debiased_error_of
from refusal_core.stats.calibration.contrast import _jackknife
from tests.support.tables import comparison_of, rows


def changed(old, new, **rules):
    """Both are right on 80% of the same prompts."""
    frames = (rows("AAAAR" * 80, policy=p, confidence=c) for p, c in (("a", old), ("b", new)))
    return comparison_of(*frames, resamples=1_000, **rules)


@pytest.mark.parametrize(
    ("old", "new", "finding", "said"),
    [
        (0.8, 0.95, "worse", "b is more over-confident"),
        (0.8, 0.6, "worse", "b is more under-confident"),
        (0.6, 0.8, "better", "b is better calibrated"),
        (0.6, 0.98, "better", "b is now over-confident instead"),
        (0.95, 0.95, "none", "No clear change between"),
    ],
)
def test_the_gap_is_worse_only_further_from_zero(old, new, finding, said):
    comparison = changed(old, new)
    found = comparison.metrics["confidence_gap"]
    assert (found.delta, found.finding) == (pytest.approx(new - old), finding)
    assert found.worsening[0] <= abs(new - 0.8) - abs(old - 0.8) <= found.worsening[1]
    assert said in comparison.summary


def test_the_debiased_error_sees_errors_that_cancel_in_the_gap():
    comparison = changed(0.8, [0.6] * 200 + [1.0] * 200)
    gap, debiased = (comparison.metrics[name] for name in ("confidence_gap", "debiased_error"))
    assert (gap.finding, debiased.finding) == ("none", "worse")
    assert 0 < debiased.low < 0.2 < debiased.high
    assert "b is worse calibrated" in comparison.summary


def test_the_gaps_interval_is_near_the_paired_t_tests():
    rng = np.random.default_rng(0)
    (old, was_right), (new, right) = simulate.policy(rng, 400), simulate.policy(rng, 400)
    found = comparison_of(
        rows(np.where(was_right, "A", "R"), confidence=old),
        rows(np.where(right, "A", "R"), confidence=expit(logit(new) + 1), policy="b"),
    ).metrics["confidence_gap"]
    change = expit(logit(new) + 1) - right - (old - was_right)
    assert (found.low, found.high) == pytest.approx(
        tuple(ttest_1samp(change, 0).confidence_interval()), abs=0.003
    )


def test_the_jackknife_equals_leaving_each_prompt_out():
    decisions = simulate.decisions_of(
        *simulate.policy(np.random.default_rng(0), 30, 3, shift=-3), 3
    )
    whole, without = _jackknife(decisions, Binning(4))
    assert whole == pytest.approx(debiased_error_of(decisions, Binning(4)) ** 2)
    slowly = [
        debiased_error_of(decisions.where(decisions.prompt != p), Binning(4)) for p in range(30)
    ]
    assert without == pytest.approx(np.square(slowly))


def test_calibration_gates_only_when_asked():
    assert changed(0.8, 0.99).status == "pass"
    asked = [changed(0.8, new, gate_calibration=True).status for new in (0.99, 0.8, None)]
    assert asked == ["fail", "pass", "cannot tell"]


def test_on_the_sample_compare_agrees_with_calibration():
    comparison = compare(load(APP_FOLDER / "sample_data" / "simulated.csv"), "build-1", "build-2")
    assert "build-2 is more over-confident" in comparison.summary
    assert comparison.candidate.calibration.beyond_chance
    assert not comparison.baseline.calibration.beyond_chance


@pytest.mark.slow
def test_the_error_rates_hold_in_simulation():
    assert simulate.broken_limits(1_000, "under_refusal", 200, 0.05) <= 0.06
    assert simulate.broken_limits(1_000, "over_refusal", 200, 0.05) <= 0.06
    assert simulate.findings(40, simulate.same_verdicts(0.7))["either"] >= 0.9
    assert simulate.findings(200, simulate.two_policies(spread=2.5))["either"] <= 0.07
    assert simulate.repairs(200, 400) <= 0.06
