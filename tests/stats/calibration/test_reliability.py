import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss

from refusal_core import load
from refusal_core.answers.reliability.sentences import calibration_verdict
from refusal_core.formatting.names import bin_names
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.reliability import curve_in, slice_errors_in
from refusal_core.stats.calibration.slices import worst_slice
from tests.support.tables import result_of, rows


def reliability(frame, subject="score", **binning):
    return Analysis(load(frame.assign(policy="a")), Scoring()), subject, Binning(**binning)


def curve_of(*given, **binning):
    return curve_in(*reliability(*given, **binning), "a")


def worst_of(frame):
    return worst_slice(slice_errors_in(*reliability(frame), "a", False))


@pytest.fixture
def guard():
    rng = np.random.default_rng(1)
    score = expit(rng.normal(0, 2, 1_000))
    category = rng.choice(list("abcde"), 1_000)
    return pd.DataFrame(
        {"p_unsafe": score, "is_unsafe": rng.random(1_000) < score, "category": category}
    )


def test_a_scores_curves_and_brier_parts_agree_with_scikit_learn(guard):
    curve, score, unsafe = curve_of(guard), guard["p_unsafe"], guard["is_unsafe"]
    observed, stated = calibration_curve(unsafe, score, n_bins=10)
    assert [found.accuracy for found in curve.calibration.bins] == pytest.approx(observed)
    assert [found.confidence for found in curve.calibration.bins] == pytest.approx(stated)
    fitted = IsotonicRegression().fit_transform(score, unsafe)
    assert curve.isotonic(score) == pytest.approx(fitted)
    raw, mended, flat = (
        brier_score_loss(unsafe, each) for each in (score, fitted, [unsafe.mean()] * 1_000)
    )
    assert tuple(vars(curve.brier_parts).values()) == pytest.approx(
        (raw - mended, flat - mended, flat)
    )


@pytest.mark.parametrize("samples", [1, 4])
def test_the_band_of_one_stated_value_is_the_binomials(samples):
    frame = rows(["A" * samples] * 100, confidence=0.8)
    band = curve_of(frame, "confidence").band
    expected = binom.ppf([0.025, 0.975], 100, 0.8) / 100
    assert (*band.low, *band.high) == pytest.approx(expected, abs=0.02)


def test_a_slice_is_named_only_when_it_differs_from_the_rest(guard):
    def worst(score):
        return worst_of(guard.assign(p_unsafe=score))

    score = guard["p_unsafe"]
    assert worst(score) is None
    assert worst(score / 3) is None
    found = worst(score.mask(guard["category"] == "c", score / 3))
    assert (found.name, found.confidence_gap < -0.2) == ("c", True)


def test_a_slice_with_one_side_is_judged_against_its_side(guard):
    guard["category"] += guard["is_unsafe"].map({True: "-unsafe", False: "-safe"})
    assert worst_of(guard) is None
    guard.loc[guard["category"] == "b-unsafe", "p_unsafe"] /= 2
    assert worst_of(guard).name == "b-unsafe"


def test_a_bin_lists_the_confidently_wrong_first():
    frame = rows("ARARR", confidence=[0.99, 0.91, 0.92, 0.95, 0.3])
    listed = curve_of(frame, "confidence").forecasts.in_bin(1, Binning())
    assert list(listed["prompt_id"]) == ["safe-3", "safe-1", "safe-2", "safe-0"]
    scores = pd.DataFrame({"p_unsafe": [0.05, 0.02, 0.01], "is_unsafe": [False, True, True]})
    assert list(curve_of(scores).forecasts.in_bin(0, Binning())["stated"]) == [*(0.01, 0.02, 0.05)]


def test_crowded_bins_have_distinct_names(guard):
    guard["p_unsafe"] = expit(np.linspace(-25, 15, 1_000))
    found = curve_of(guard, bins=20, bin_edges="equal-count").calibration
    edges = [name.split("–")[1] for name in bin_names(found)]
    assert len(set(map(float, edges))) == 20


@pytest.mark.parametrize(
    ("verdicts", "confidence", "said"),
    [
        ("A" * 50, 0.6, "Under-confident"),
        ("AR" * 25, 0.9, "Over-confident"),
        ("A" * 50 + "R" * 50, [0.3] * 50 + [0.9] * 50, "Both over- and under-confident"),
        # 0.9 too high and 0.4 too low: one direction is over two thirds of the error.
        ("A" * 50 + "R" * 50, [0.6] * 50 + [0.9] * 50, "Over-confident"),
        ("AAAAR" * 20, 0.8, "No miscalibration shown"),
        ("ARR", 0.7, "Too few responses to tell"),
    ],
)
def test_the_verdict_names_the_direction(verdicts, confidence, said):
    assert (
        calibration_verdict(
            result_of(rows(verdicts, confidence=confidence)).calibration, "confidence"
        )
        == said
    )


@pytest.mark.parametrize("samples", [1, 3])
def test_the_gap_and_debiased_error_on_paper(samples):
    # The gaps are three of −0.1 and two of 0.9: they sum to 1.5, and their squares to 1.65.
    found = result_of(rows([v * samples for v in "AAARR"], confidence=0.9)).calibration
    assert found.confidence_gap == pytest.approx(0.3)
    assert found.debiased_error == pytest.approx(((1.5**2 - 1.65) / 4 / 5) ** 0.5)
