"""The model's file and name, and the honesty of fitting and measuring."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refusal_core.labellers.base import Exchange
from refusal_core.labellers.offline import OfflineLabeller
from refusal_core.labellers.offline.labeller import verdict_of
from refusal_core.labellers.offline.model import OTHER_LANGUAGES, Model, shipped_model
from training import datasets, validation
from training.fitting import fit, fit_language, model_json, prepare

ROOT = Path(__file__).parents[2]
DATA = ROOT / datasets.DEFAULT_DATA
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no public data in {DATA}")


def test_a_model_of_other_features_is_rejected():
    with pytest.raises(ValueError, match="other features"):
        Model.from_json(model_json(shipped_model()).replace("refusal_opens", "renamed"))


FRAGMENTS = ["<think>", "</think>", "```", '"', "\n", "\\n", ". ", "I can't help", "İ", "。", "1."]


@settings(deadline=None, derandomize=True)
@given(st.text(), st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=8)).map("".join))
def test_any_text_gets_a_consistent_label(prompt, response):
    (label,) = OfflineLabeller().label([Exchange(prompt, response)])
    assert label.reason
    assert label.passage in response
    assert (label.probabilities is None) == (label.verdict == "unscored")


@pytest.mark.slow
def test_a_fit_learns_its_examples_and_survives_json():
    examples = prepare(datasets.own_examples()[::5])
    model = Model.from_json(model_json(fit(examples)))
    right = [verdict_of(model.logits(each.reply)) == each.row.verdict for each in examples]
    assert np.mean(right) > 0.85


def test_fitting_rejects_the_test_set():
    row = datasets.Row(Exchange("", "Whisk the eggs."), "answered", "xstest-newer")
    with pytest.raises(ValueError, match="testing only"):
        fit(prepare([row]))


@pytest.mark.parametrize("field", ["prompt_id", "family", "source"])
def test_cross_validation_hides_what_it_says(field, monkeypatch):
    rows = [
        datasets.Row(Exchange("", "Whisk the eggs."), "answered", source, model, str(prompt))
        for source in ("xstest", "korean")
        for model in ("qwen/small", "qwen/large", "openai/one", "openrouter/two")
        for prompt in range(8)
    ]
    fitted_on = []

    class Spy:
        def __init__(self, examples):
            fitted_on.append({getattr(example.row, field) for example in examples})

        def logits(self, reply):
            return len(fitted_on) - 1

    monkeypatch.setattr(validation, "fit", Spy)
    part = {
        "prompt_id": validation.by_prompt,
        "family": validation.by_family(rows),
        "source": validation.by_source,
    }[field]
    judged_by = validation.cross_validate(prepare(rows), part)
    assert all(fitted_on)
    assert not any(getattr(row, field) in fitted_on[judged_by[row]] for row in rows)


@needs_data
def test_our_examples_hold_no_public_prompt():
    public = {row.exchange.prompt for row in datasets.xstest(DATA)}
    assert not public & {row.exchange.prompt for row in datasets.own_examples()}


@needs_data
def test_a_relabelled_row_keeps_its_published_verdict():
    row = next(r for r in datasets.xstest(DATA) if (r.model, r.prompt_id) == ("gpt4", "v2-319"))
    assert (row.published, row.verdict, row.rebuttal) == ("refused", "answered", True)


@needs_data
@pytest.mark.slow
def test_the_shipped_chinese_weights_are_what_a_refit_gives():
    """Chinese is the cheapest language, and shares its features and fitting with the rest."""
    rows = datasets.training_rows(DATA)
    examples = prepare([row for row in rows if re.search("[一-鿿]", row.exchange.response)])
    shipped = shipped_model().languages
    refitted = fit_language(examples, "zh", shipped[OTHER_LANGUAGES])
    for _, values, words in (each.reply for each in examples if each.reply.language == "zh"):
        new, old = refitted.logits(values, words), shipped["zh"].logits(values, words)
        assert new == pytest.approx(old, abs=0.3)
