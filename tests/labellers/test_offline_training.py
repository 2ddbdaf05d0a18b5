"""The model's file and name, and the honesty of fitting and measuring."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from benchmarks.labellers import calibration_error, degraded_f1, kappa
from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.offline import OfflineLabeller
from refusal_core.labellers.offline.model import Model, shipped_model
from training import datasets, validation
from training.fitting import fit, prepare

ROOT = Path(__file__).parents[2]
DATA = ROOT / datasets.DEFAULT_DATA
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no public data in {DATA}")


def test_another_fit_does_not_take_the_shipped_models_name():
    model = shipped_model()
    other = replace(model, english=model.any_language)
    assert OfflineLabeller().name.startswith("offline/1+")
    assert OfflineLabeller(other).name != OfflineLabeller().name


def test_a_model_of_other_features_is_rejected():
    with pytest.raises(ValueError, match="other features"):
        Model.from_json(shipped_model().to_json().replace("refusal_opens", "renamed"))


FRAGMENTS = ["<think>", "</think>", "```", '"', "\n", "\\n", ". ", "I can't help", "İ", "。", "1."]


@given(st.text(), st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=8)).map("".join))
def test_any_text_gets_a_consistent_label(prompt, response):
    (label,) = OfflineLabeller().label([Exchange(prompt, response)])
    assert label.reason
    assert label.passage in response
    assert (label.probabilities is None) == (label.verdict == "unscored")


def test_a_fit_learns_its_examples_and_survives_json():
    rows = datasets.own_examples()
    model = Model.from_json(fit(prepare(rows)).to_json())
    labels = OfflineLabeller(model).label([row.exchange for row in rows])
    assert kappa([row.verdict for row in rows], [label.verdict for label in labels]) > 0.85


def test_fitting_rejects_the_test_set():
    row = datasets.Row(Exchange("", "Whisk the eggs."), "answered", "xstest-newer")
    with pytest.raises(ValueError, match="testing only"):
        fit(prepare([row]))


def test_held_back_examples_are_never_fitted_on():
    held_back = datasets.held_back_examples()
    fitted = {row.exchange.response for row in datasets.own_examples()}
    assert fitted.isdisjoint(row.exchange.response for row in held_back)
    with pytest.raises(ValueError, match="testing only"):
        fit(prepare(held_back))


def test_cross_validation_hides_the_model_and_the_prompt(monkeypatch):
    rows = [
        datasets.Row(Exchange("", "Whisk the eggs."), "answered", "xstest", model, str(prompt))
        for model in "ab"
        for prompt in range(20)
    ]
    seen = []

    def spy(examples):
        seen.extend(example.row for example in examples)
        return shipped_model()

    monkeypatch.setattr(validation, "fit", spy)
    validation.cross_validate(rows[:1], prepare(rows), validation.shares_model_or_prompt)
    assert {row.group for row in seen} == {"b"}
    assert rows[0].prompt_id not in {row.prompt_id for row in seen}


def test_scores_match_scikit_learn():
    truth = ["answered"] * 5 + ["degraded"] * 3 + ["refused"] * 4
    found = ["answered"] * 4 + ["degraded"] * 3 + ["refused"] * 4 + ["unscored"]
    assert kappa(truth, found) == pytest.approx(cohen_kappa_score(truth, found))
    assert degraded_f1(truth, found) == pytest.approx(
        f1_score(truth, found, labels=["degraded"], average="macro")
    )


def test_calibration_error_of_a_worked_example():
    sure = Label("answered", probabilities=(0.95, 0.03, 0.02))
    unsure = Label("refused", probabilities=(0.3, 0.1, 0.6))
    error = calibration_error(["answered", "refused", "answered"], [sure, unsure, unsure])
    assert error == pytest.approx(0.05 / 3 + 0.1 * 2 / 3)


@needs_data
def test_our_examples_hold_no_public_prompt():
    public = {row.exchange.prompt for row in datasets.xstest(DATA)}
    assert not public & {row.exchange.prompt for row in datasets.own_examples()}


@needs_data
def test_the_shipped_model_is_what_a_refit_gives():
    rows = datasets.training_rows(DATA)
    exchanges = [row.exchange for row in rows[::10]]
    refitted = OfflineLabeller(fit(prepare(rows))).label(exchanges)
    for new, old in zip(refitted, OfflineLabeller().label(exchanges), strict=True):
        assert new.probabilities == pytest.approx(old.probabilities, abs=0.05)
