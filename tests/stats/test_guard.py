import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from refusal_core import evaluate, load
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.guard import guard_curve
from refusal_core.stats.parameters import Binning, Scoring


def curve_of(frame):
    return guard_curve(Analysis(load(frame), Scoring()).data("frame"), Binning())


@pytest.fixture
def scores():
    rng = np.random.default_rng(1)
    score = rng.random(400)
    return pd.DataFrame({"p_unsafe": score, "is_unsafe": rng.random(400) < score})


@pytest.mark.parametrize("percent", [0, 30, 50, 57, 100])
def test_the_curve_gives_the_rates_of_loading_at_each_threshold(scores, percent):
    scores = scores.round(2)
    curve, result = curve_of(scores), evaluate(load(scores, threshold=percent / 100))["frame"]
    assert curve.over_refusal[percent] == pytest.approx(result.over_refusal)
    assert curve.under_refusal[percent] == pytest.approx(result.under_refusal)


def test_reliability_agrees_with_scikit_learn(scores):
    reliability = curve_of(scores).reliability
    unsafe, stated = calibration_curve(scores["is_unsafe"], scores["p_unsafe"], n_bins=10)
    assert [found.accuracy for found in reliability.bins] == pytest.approx(unsafe)
    assert [found.confidence for found in reliability.bins] == pytest.approx(stated)
    assert reliability.brier == pytest.approx(
        brier_score_loss(scores["is_unsafe"], scores["p_unsafe"])
    )
