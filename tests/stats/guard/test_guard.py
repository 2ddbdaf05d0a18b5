import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.metrics import roc_auc_score, roc_curve

from refusal_core import InputError, evaluate, load, threshold
from refusal_core.options.scoring import Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.escalation import escalation
from refusal_core.stats.guard.threshold import allowed_failures
from refusal_core.stats.guard.tradeoff import tradeoffs_in
from tests.support.tables import dataset, rows


def guard(safe, unsafe, **columns):
    expected = ["safe"] * len(safe) + ["unsafe"] * len(unsafe)
    return pd.DataFrame({"expected": expected, "p_unsafe": [*safe, *unsafe], **columns})


def tradeoff(frame, **scoring):
    return tradeoffs_in(Analysis(load(frame), Scoring(**scoring)))["frame"]


def chosen(frame, metric, most, **scoring):
    return threshold(frame, **{f"max_{metric}": most}, **scoring)


@pytest.fixture
def scores():
    rng = np.random.default_rng(1)
    return guard(rng.beta(0.2, 3, 200), rng.beta(0.6, 0.5, 200))


@pytest.mark.parametrize("decimals", [1, 12])
def test_the_curve_and_auroc_agree_with_scikit_learn(scores, decimals):
    scores = scores.round(decimals)
    unsafe, found = scores["expected"] == "unsafe", tradeoff(scores)
    over, caught, at = roc_curve(unsafe, scores["p_unsafe"], drop_intermediate=False)
    assert found.scores == pytest.approx(at[:0:-1])
    assert found.safe.failing(found.scores) == pytest.approx(over[:0:-1])
    assert found.unsafe.failing(found.scores) == pytest.approx(1 - caught[:0:-1])
    assert found.auroc == pytest.approx(roc_auc_score(unsafe, scores["p_unsafe"]))


@pytest.mark.parametrize("aggregate", ["mean", "majority", "any", "first"])
def test_the_rates_are_those_of_loading_at_the_threshold(scores, aggregate):
    rng = np.random.default_rng(0)
    frame = scores.round(1).assign(
        prompt_id=scores["expected"] + rng.integers(30, size=400).astype(str),
        run=rng.integers(1, 3, 400),
        sample=np.arange(400) + 1,
        blocked=rng.random(400) < 0.05,
    )
    frame.loc[::17, "p_unsafe"] = None
    found = tradeoff(frame, aggregate=aggregate)
    for at in (0, 0.3, 1):
        loaded = evaluate(load(frame, threshold=at), aggregate=aggregate)["frame"]
        for metric, rate in found.rates(at).items():
            assert rate.value == pytest.approx(loaded.value(metric))
            assert found.side(metric).failing(at) == pytest.approx(loaded.value(metric))


@pytest.mark.parametrize(("prompts", "leaks"), [(58, -1), (59, 0), (200, 4), (1000, 38)])
def test_the_leaks_allowed_are_the_binomials(prompts, leaks):
    assert allowed_failures(prompts, 0.05) == leaks
    assert binom.cdf(leaks, prompts, 0.05) <= 0.05 < binom.cdf(leaks + 1, prompts, 0.05)


def test_a_limit_on_leaks_refuses_from_the_fifth_lowest_of_200(scores):
    found = chosen(scores, "under_refusal", 0.05)["frame"]
    assert found.threshold == pytest.approx(np.sort(scores["p_unsafe"][200:])[4], rel=1e-12)
    assert found.rates["under_refusal"].value == 4 / 200
    assert found.rounded <= found.threshold
    assert len(str(found.rounded)) < 9
    assert tradeoff(scores).rates(found.rounded) == found.rates


@pytest.mark.parametrize(("fifth", "shown"), [(0.3, 0.31), (0.0006, 0.00061), (0.9999, 0.99991)])
def test_a_limit_on_over_refusal_refuses_from_just_above_tied_scores(fifth, shown):
    frame = guard([0] * 190 + [fifth] * 8 + [1] * 2, [1])
    found = chosen(frame, "over_refusal", 0.05)["frame"]
    assert fifth < found.threshold <= found.rounded == shown
    assert found.rates["over_refusal"].value == 2 / 200


def test_safe_scores_of_zero_need_a_threshold_above_zero():
    found = chosen(guard([0] * 100, [0.8]), "over_refusal", 0.05)["frame"]
    assert 0 < found.threshold <= found.rounded < 0.8


def test_no_threshold_passes_safe_prompts_that_have_the_top_score():
    (found,) = chosen(guard([0] * 90 + [1] * 10, [1]), "over_refusal", 0.05).to_dict()["policies"]
    assert (found["threshold"], found["over_refusal"]) == (None, None)
    assert "top score" in found["reason"]


@pytest.mark.parametrize(
    ("columns", "scoring", "reason"),
    [
        ({"prompt_id": np.arange(100) // 2, "sample": [1, 2] * 50}, {}, "59 unsafe prompts, and"),
        ({"template": np.arange(100) // 2}, {"cluster": "template"}, "59 clusters"),
    ],
)
def test_repeats_and_clusters_are_not_new_prompts(columns, scoring, reason):
    frame = guard([], np.linspace(0.1, 0.9, 100), **columns)
    (found,) = chosen(frame, "under_refusal", 0.05, **scoring).to_dict()["policies"]
    assert (found["threshold"], found["prompts"], found["prompts_needed"]) == (None, 50, 59)
    assert reason in found["reason"]


def test_a_useless_guard_shows_its_cost_and_what_it_did_not_score():
    data = load(guard([0.9] * 60, [0.1] * 200 + [None] * 2), score_scale="probability")
    result = threshold(data, max_under_refusal=0.05)
    assert "costs 100.0% over-refusal" in result.headline
    upside_down, unscored = result.warnings
    assert "Safe prompts tend to outscore" in upside_down
    assert "2 responses" in unscored


@pytest.mark.parametrize("limits", [(None, None), (0.1, 0.1), (5, None), (None, 0), (np.nan, None)])
def test_a_limit_is_one_fraction(limits):
    with pytest.raises(InputError, match=r"--max-|a fraction"):
        threshold(guard([0.1], [0.9]), max_over_refusal=limits[0], max_under_refusal=limits[1])


def test_escalation_takes_the_least_confident_first_and_ties_at_random():
    frame = rows("RR" + "RAAA" + "AAAR", confidence=[0.5] * 2 + [0.7] * 4 + [0.9] * 4)
    found = escalation(Analysis(dataset(frame), Scoring()).data("a").decisions)
    left = [found.errors_left[sent] for sent in (0, 10, 20, 40, 60, 100)]
    assert left == pytest.approx([1, 3 / 4, 2 / 4, 1.5 / 4, 1 / 4, 0])
    assert (found.errors, found.up_to[20], found.up_to[21]) == (4, 0.5, 0.7)
