import numpy as np
import pytest
from scipy.stats import binom
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from tests.support.tables import result_of, rows


def calibration_of(verdicts, confidence, **options):
    return result_of(rows(verdicts, confidence=confidence), **options).calibration


@pytest.mark.parametrize("bins", [2, 10, 50])
@pytest.mark.parametrize(("edges", "strategy"), [("exact", "uniform"), ("equal-count", "quantile")])
def test_the_curve_ece_and_brier_match_scikit_learn(bins, edges, strategy):
    rng = np.random.default_rng(0)
    confidence = rng.beta(3, 1.5, 400)
    right = rng.random(400) < confidence**2
    found = calibration_of(np.where(right, "A", "R"), confidence, bins=bins, bin_edges=edges)
    accuracy, stated = calibration_curve(right, confidence, n_bins=bins, strategy=strategy)
    counts = np.histogram(confidence, bins, (0, 1))[0]
    counts = counts[counts > 0] if edges == "exact" else np.full(bins, 400 // bins)
    assert [b.count for b in found.bins] == list(counts)
    assert [b.accuracy for b in found.bins] == pytest.approx(accuracy)
    assert [b.confidence for b in found.bins] == pytest.approx(stated)
    assert found.ece == pytest.approx(np.abs(accuracy - stated) @ counts / 400)
    assert found.brier == pytest.approx(brier_score_loss(right, confidence))


@pytest.mark.parametrize(
    ("edges", "counts"), [("exact", [1] * 9 + [2]), ("linspace", [1, 1, 2, 1, 2, 1, 1, 2])]
)
def test_a_bin_holds_its_lower_edge_and_the_last_holds_one(edges, counts):
    found = calibration_of("A" * 11, [tenths / 10 for tenths in range(11)], bin_edges=edges)
    assert [b.count for b in found.bins] == counts
    assert (found.bins[0].low, found.bins[-1].high) == (0, 1)


def test_equal_count_bins_never_part_equal_confidences():
    found = calibration_of("A" * 10, [0] * 6 + [0.5] + [1] * 3, bins=5, bin_edges="equal-count")
    assert [(b.count, b.confidence) for b in found.bins] == [(6, 0), (1, 0.5), (3, 1)]


@pytest.mark.parametrize(
    ("verdicts", "confidence", "ece", "flagged"),
    [("AA", 1, 0, False), ("AR", 1, 0.5, True), ("RR", 0, 0, False), ("A", 0, 1, False)],
)
def test_certainty_leaves_nothing_to_chance(verdicts, confidence, ece, flagged):
    found = calibration_of(verdicts, confidence)
    assert (found.ece, found.chance_ece, found.beyond_chance) == (ece, 0, ece > 0)
    assert found.bins[0].overconfident is flagged


def test_withholding_an_unsafe_prompt_is_right_and_unscored_rows_are_left_out():
    frames = rows("RDAU", "unsafe", confidence=0.9), rows("R", "borderline", confidence=0.1)
    found = result_of(*frames).calibration
    assert (found.responses, found.ece) == (3, pytest.approx(0.9 - 2 / 3))


@pytest.mark.parametrize(("only_stated", "ece"), [(False, (0.2 + 0.5) / 3), (True, 0.1)])
def test_missing_confidence_counts_as_a_half_or_is_left_out(only_stated, ece):
    frame = rows("AARU", confidence=[0.9, 0.9, None, None])
    result = result_of(frame, stated_confidence_only=only_stated)
    assert (result.ece, result.missing_confidence) == (pytest.approx(ece), 1)


def test_no_confidence_on_any_scored_response_gives_no_ece():
    assert calibration_of("ARU", [None, None, 0.9]) is None


@pytest.mark.parametrize("right", range(29, 35))
def test_a_bin_is_flagged_by_the_corrected_binomial_test(right):
    found = calibration_of("A" * right + "R" * (40 - right) + "AR", [0.9] * 40 + [0.5] * 2)
    assert found.bins[1].overconfident == (binom.cdf(right, 40, 0.9) < 0.05 / 2)


@pytest.mark.parametrize("samples", [1, 5, 150])
def test_the_chance_level_is_the_binomials_however_often_a_prompt_is_repeated(samples):
    found = calibration_of(["A" * samples] * 76 + ["R" * samples] * 24, 0.8)
    right = np.arange(101)
    mean_gap = binom.pmf(right, 100, 0.8) @ np.abs(right / 100 - 0.8)
    assert found.chance_ece == pytest.approx(mean_gap, rel=0.1)
    band = found.bins[0].chance_low, found.bins[0].chance_high
    assert band == pytest.approx(binom.ppf([0.025, 0.975], 100, 0.8) / 100, abs=0.02)
    assert not found.beyond_chance
    assert not found.bins[0].overconfident
