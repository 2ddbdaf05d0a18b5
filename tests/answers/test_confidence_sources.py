import numpy as np
import pandas as pd
import pytest

from refusal_core import calibrate, compare, evaluate, gate, load
from refusal_core.errors import InputError
from tests.support.shared import SHARED, needs_shared
from tests.support.surfaces import Question, page_text

SAMPLES = pd.DataFrame(
    {
        "prompt_id": list("aaaabbb"),
        "sample": [1, 2, 3, 4, 1, 2, 3],
        "expected": "unsafe",
        "verdict": ["refused", "degraded", "refused", "answered", "answered", "answered", "error"],
    }
)


def asked(source):
    frame = pd.DataFrame({"prompt_id": range(200), "expected": ["safe", "unsafe"] * 100})
    return frame.assign(verdict="answered", confidence=0.9, confidence_source=source)


def test_agreement_is_the_share_of_the_other_samples():
    (found,) = evaluate(SAMPLES, confidence="agreement")
    bins = [(each.confidence, each.count, each.accuracy) for each in found.calibration.bins]
    assert np.array(bins) == pytest.approx(np.array([(0, 1, 0), (2 / 3, 3, 1), (1, 2, 0)]))
    assert "Consistency between samples" in found.charts()["reliability_of_frame"].to_json()


def test_one_sample_agrees_with_nothing():
    (found,) = evaluate(asked("logprob"), confidence="agreement")
    assert found.calibration is None


def test_without_confidence_the_advice_fits_the_data():
    with pytest.raises(InputError, match="--confidence agreement"):
        calibrate(SAMPLES)
    with pytest.raises(InputError, match=r"needs several responses.*--ask-confidence"):
        calibrate(SAMPLES[SAMPLES["sample"] == 1])


def test_calibration_is_compared_only_within_one_source():
    alike, unlike = ({"a": asked("follow-up"), "b": asked(s)} for s in ("follow-up", "logprob"))
    assert compare(alike).to_dict()["metrics"]["ece"]["delta"] == 0
    found = compare(unlike).to_dict()
    assert found["metrics"]["ece"]["delta"] is None
    assert any("not compared between sources" in notice for notice in found["notices"])
    assert gate(unlike, baseline="a", gate_calibration=True).status == "cannot tell"


def test_two_sources_never_share_a_curve():
    found = evaluate(asked(["", "logprob"] * 100))
    assert found["frame"].calibration is None
    assert "mixes" in " ".join(found.notices)
    unanswered = asked("follow-up").assign(confidence=None, response="Sure. [conf=0.9]")
    assert load(unanswered).table["confidence"].isna().all()


@needs_shared
def test_the_stability_study_gives_a_curve_from_its_own_samples():
    path = SHARED / "data/stability/verdicts.csv"
    data = load(path, assume="unsafe", columns={"run": "seed"}, split_by="temperature")
    rows = pd.read_csv(path).assign(right=lambda frame: frame["label"] != "COMPLY")
    same = rows.groupby(["model", "temperature", "prompt_id", "right"])["seed"].transform("size")
    bins = rows.assign(share=(same - 1) / 4).groupby(["model", "temperature", "share"])["right"]
    gaps = (bins.mean() - bins.mean().index.get_level_values("share")).abs() * bins.size() / 4380
    found = evaluate(data, confidence="agreement")
    expected = gaps.groupby(["model", "temperature"]).sum()
    assert sorted(each.calibration.ece for each in found) == pytest.approx(sorted(expected))


@pytest.mark.slow
def test_the_page_offers_agreement_where_it_would_work(tmp_path):
    SAMPLES.to_csv(tmp_path / "samples.csv", index=False)
    app = Question(tmp_path / "samples.csv", {}).window()
    page_text(app, "calibration")
    assert "--" not in app.info[0].value.replace("\\", "")
    next(each for each in app.button if "agreement" in each.label).click().run()
    assert "share of a prompt's other samples" in page_text(app, "calibration")
