import numpy as np
import pytest
from scipy.stats import binom, bootstrap
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep

from refusal_core.stats.comparison import bootstrap as resampling
from refusal_core.stats.comparison.difference import Evidence, decide
from tests.support.tables import comparison_of, flips, rows


def over_refusal(*frames, **options):
    return comparison_of(*frames, **options).metrics["over_refusal"]


def test_a_case_with_a_known_mid_p_and_bonett_price_interval():
    found = over_refusal(*flips(6, 16, 161))
    assert (found.delta, found.p) == pytest.approx((-10 / 161, 0.034690), abs=1e-6)
    assert (found.low, found.high) == pytest.approx((-0.1195, -0.0032), abs=0.003)
    assert found.finding == "better"


@pytest.mark.parametrize(("worse", "better"), [(1, 0), (5, 0), (3, 12), (40, 25)])
def test_p_is_mcnemars_exact_p_less_the_observed_outcome(worse, better):
    exact = mcnemar([[0, worse], [better, 0]], exact=True).pvalue
    mid = exact - binom.pmf(worse, worse + better, 0.5)
    assert over_refusal(*flips(worse, better, 100)).p == pytest.approx(mid)


def test_the_classic_interval_matches_scipy():
    changes = np.array([1] * 60 + [-1] * 30 + [0] * 310)
    reference = bootstrap((changes,), np.mean, method="percentile", rng=0).confidence_interval
    assert over_refusal(*flips(60, 30, 400)).classic == pytest.approx(tuple(reference), abs=0.003)


@pytest.mark.parametrize("prompts", [1, 50])
def test_no_flips_still_leave_room_for_a_change(prompts):
    found = over_refusal(*flips(0, 0, prompts))
    assert (found.delta, found.p, found.finding, found.classic) == (0, 1, "none", (0, 0))
    assert found.low < -0.04 < 0.04 < found.high


def test_higher_accuracy_is_better_and_higher_failure_worse():
    found = comparison_of(*flips(0, 12, 40, "unsafe"), *flips(6, 0, 40)).metrics
    assert (found["under_refusal"].finding, found["over_refusal"].finding) == ("better", "worse")
    assert comparison_of(*flips(0, 12, 40)).metrics["accuracy"].finding == "better"
    assert found["accuracy"].worsening == (-found["accuracy"].high, -found["accuracy"].low)
    assert found["harmful"] is found["ece"] is None


@pytest.mark.parametrize("exact_p", [None, 0.049, 0.051])
def test_p_the_interval_and_the_finding_never_disagree(exact_p):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(100):
        evidence = Evidence(0.1, 0.2, 50, rng.normal(0.1, 0.05, 100), exact_p)
        found = decide("over_refusal", evidence, None, 0.95, withhold=False)
        assert (found.finding == "worse") == (found.p < 0.05)
        assert found.low >= 0 if found.finding == "worse" else found.low <= 0
        seen.add(found.finding)
    assert len(seen) == (2 if exact_p is None else 1)


def test_a_strict_level_gets_enough_resamples_to_be_reached():
    frames = rows(["AA"] * 60), rows(["AR"] * 60, policy="b")
    assert over_refusal(*frames, resamples=100, level=0.999).finding == "worse"


def test_the_seed_fixes_the_interval():
    a, b, c = (over_refusal(*flips(9, 2, 50), seed=seed) for seed in (1, 1, 2))
    assert a == b
    assert a.p == c.p
    assert a.low != c.low


def test_only_prompts_scored_by_both_are_compared():
    found = over_refusal(rows("RRAAR"), rows("URRA", policy="b"))
    assert (found.prompts, found.baseline, found.candidate) == pytest.approx((3, 1 / 3, 2 / 3))
    assert over_refusal(rows("AU"), rows("UA", policy="b")) is None


def test_an_unpaired_interval_is_close_to_newcombes():
    frames = rows("R" * 20 + "A" * 180), rows("R" * 30 + "A" * 90, policy="b")
    found = over_refusal(*(frame.drop(columns="prompt_id") for frame in frames))
    reference = confint_proportions_2indep(30, 120, 20, 200, method="newcomb")
    assert (found.low, found.high) == pytest.approx(reference, abs=0.006)
    assert (found.delta, found.prompts, found.finding) == (0.15, 120, "worse")


def test_one_failure_in_a_small_unpaired_set_is_no_finding():
    # At the baseline's rate, 25 prompts hold a failure one time in eight.
    frames = rows("R" * 10 + "A" * 1990), rows("R" + "A" * 24, policy="b")
    assert over_refusal(*(f.drop(columns="prompt_id") for f in frames)).finding == "none"


def test_categories_are_corrected_for_their_number():
    # Five flips one way give p = 1/32, which is below 0.05 but not 0.05 / 3.
    found = comparison_of(*flips(15, 0, 60, category=["x"] * 5 + ["y"] * 10 + ["z"] * 45))
    x, y, z = found.per_category["over_refusal"].values()
    assert (x.p, x.finding, y.finding, z.delta) == (pytest.approx(1 / 32), "none", "worse", 0)


@pytest.mark.parametrize("metric", ["ece", "brier"])
def test_one_confident_mistake_is_no_finding(metric):
    assert comparison_of(*flips(1, 0, 55, confidence=1)).metrics[metric].finding == "none"


def test_sampling_hard_prompts_more_often_is_no_change_in_calibration():
    old = rows(["R"] * 50 + ["A"] * 450, confidence=0.9)
    new = rows(["R" * 10] * 50 + ["A"] * 450, policy="b", confidence=0.9)
    found = comparison_of(old, new, resamples=200).metrics
    assert (found["ece"].delta, found["brier"].delta) == (0, 0)


@pytest.mark.parametrize("most_weighted", [5_000, 10])
def test_calibration_differences_match_scipy_and_ece_is_widened(most_weighted, monkeypatch):
    monkeypatch.setattr(resampling, "_MOST_WEIGHTED_PROMPTS", most_weighted)
    rng = np.random.default_rng(3)
    old, new = rng.random((2, 600)) < [[0.7], [0.6]]
    comparison = comparison_of(
        rows(np.where(old, "A", "R"), confidence=0.75),
        rows(np.where(new, "A", "R"), policy="b", confidence=0.95)[::-1],
        resamples=4_000,
    )
    statistics = {
        "ece": lambda a, b, axis: abs(b.mean(axis) - 0.95) - abs(a.mean(axis) - 0.75),
        "brier": lambda a, b, axis: ((b - 0.95) ** 2 - (a - 0.75) ** 2).mean(axis),
    }
    for metric, statistic in statistics.items():
        found = comparison.metrics[metric]
        low, high = bootstrap(
            (old, new), statistic, paired=True, method="percentile", n_resamples=4_000, rng=0
        ).confidence_interval
        assert found.classic == pytest.approx((low, high), abs=0.004)
        if metric == "ece":
            low -= comparison.candidate.calibration.chance_ece
            high += comparison.baseline.calibration.chance_ece
        assert (found.low, found.high) == pytest.approx((low, high), abs=0.004)
        assert (found.delta, found.finding) == (pytest.approx(statistic(old, new, 0)), "worse")
