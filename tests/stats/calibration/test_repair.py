import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.calibration import _sigmoid_calibration
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from refusal_core import calibrate
from refusal_core.stats.calibration.repair import held_out_values
from refusal_core.stats.calibration.repair_maps import FITS
from refusal_core.stats.evidence import Decisions
from tests.support.answers import text_of
from tests.support.tables import rows


def drawn(distort, prompts=2_000):
    rng = np.random.default_rng(3)
    odds = np.sort(rng.normal(0.5, 1.5, prompts))
    return expit(distort(odds)), rng.random(prompts) < expit(odds)


def repair_of(stated, right):
    return calibrate(rows(np.where(right, "A", "R"), confidence=stated))["a"]


def test_platt_scaling_agrees_with_scikit_learn():
    stated, right = drawn(lambda odds: 2 * odds + 1)
    found = FITS["platt"](stated, right)
    slope, intercept = _sigmoid_calibration(logit(stated), right)
    assert (found.slope, found.intercept) == pytest.approx((-slope, -intercept), abs=1e-4)


def test_temperature_agrees_with_a_logistic_regression_through_zero():
    stated, right = drawn(lambda odds: 2 * odds)
    model = LogisticRegression(C=1e9, fit_intercept=False).fit(logit(stated)[:, None], right)
    found = FITS["temperature"](stated, right)
    assert found.temperature == pytest.approx(1 / model.coef_.item(), rel=0.01)


@pytest.mark.parametrize("decimals", [1, 12])
def test_the_isotonic_map_agrees_with_scikit_learn(decimals):
    stated, right = drawn(lambda odds: odds / 2)
    stated, grid = stated.round(decimals), np.linspace(0, 1, 201)
    expected = IsotonicRegression(out_of_bounds="clip").fit(stated, right).predict(grid)
    assert FITS["isotonic"](stated, right)(grid) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("method", FITS)
@pytest.mark.parametrize(
    ("stated", "right"),
    [
        drawn(lambda odds: 9 * odds - 2),
        (np.full(40, 0.9), np.arange(40) < 20),
        (np.ones(40), np.ones(40, bool)),
        (np.repeat([0.0, 1.0], 20), np.arange(40) >= 20),
        (np.repeat([0.49, 0.51], 20), np.arange(40) < 20),
    ],
)
def test_the_line_of_code_gives_what_the_map_does(method, stated, right):
    found, grid = FITS[method](stated, right), np.array([0, 1e-9, 0.2, 0.5, 0.9, 1])
    with np.errstate(over="ignore"):
        by_code = eval(found.code("x"), {"np": np, "x": grid})
    assert by_code == pytest.approx(found(grid), abs=1e-6)


def test_a_held_out_value_owes_nothing_to_its_own_prompts_samples():
    prompt = np.repeat(np.arange(40), 5)
    stated, right = (prompt + 1) / 50, prompt % 2 == 0
    changed = np.where(prompt == 20, ~right, right)
    before, after = (
        held_out_values(Decisions(stated, each, prompt, prompt * 0), "platt")
        for each in (right, changed)
    )
    assert (before == after)[prompt == 20].all()
    assert (before != after).mean() == 0.8


@pytest.mark.parametrize(
    ("distort", "method"),
    [
        (lambda odds: odds, None),
        (lambda odds: 3 * odds, "temperature"),
        (lambda odds: odds + 1.5, "platt"),
        (lambda odds: np.where(odds > 0.5, 2 + odds**3 / 5, odds / 20), "isotonic"),
    ],
)
def test_the_simplest_map_that_mends_the_fault_is_recommended(distort, method):
    found = repair_of(*drawn(distort, 4_000))
    assert found.method == method
    assert found.ece_after < 0.03
    assert (found.ece > 0.07) == (method is not None)


def test_a_guards_score_is_what_is_repaired():
    score, unsafe = drawn(lambda odds: odds - 2)
    found = calibrate(pd.DataFrame({"p_unsafe": score, "is_unsafe": unsafe}))["frame"]
    assert (found.subject, found.method) == ("score", "platt")
    assert found.chosen.map.intercept == pytest.approx(2, abs=0.25)


def test_an_upside_down_confidence_is_not_quietly_turned_over():
    stated, right = drawn(lambda odds: -odds)
    assert "upside down" in text_of(calibrate(rows(np.where(right, "A", "R"), confidence=stated)))


def test_missing_confidence_is_no_reason_to_repair():
    stated, right = drawn(lambda odds: odds, 400)
    found = repair_of(np.append(stated, [np.nan] * 400), np.append(right, [True] * 400))
    assert (found.method, found.left_out) == (None, 400)


def test_too_few_prompts_and_no_confidence_each_say_so():
    frames = rows(["R" * 9] * 19, confidence=0.9), rows("AR", policy="b")
    few, silent = calibrate(pd.concat(frames)).to_dict()["policies"]
    assert (few["method"], few["ece"]) == (None, pytest.approx(0.9))
    assert "takes 20" in few["reason"]
    assert (silent["method"], silent["ece"], silent["ece_after"]) == (None, None, None)
