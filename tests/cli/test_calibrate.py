"""`calibrate` and `threshold`, in the shell and in the library, on the sample of three guards."""

import json
from pathlib import Path

import numpy as np
import pytest

from refusal_core import calibrate, evaluate, load, threshold
from refusal_core.paths import APP_FOLDER

GUARDS = APP_FOLDER / "sample_data" / "guards.csv"


@pytest.fixture(scope="module")
def guards():
    return load(GUARDS)


def test_calibrate_tells_the_three_guards_apart_and_exports_working_code(shell, guards):
    assert "Temperature scaling is recommended" in shell("calibrate --out a.json", GUARDS).stdout
    document = json.loads(Path("a.json").read_text())
    sharp, timid, blind = document["policies"]
    assert (sharp["method"], sharp["faulty_slice"], sharp["code"]) == (None, None, None)
    assert blind["faulty_slice"]["name"] == "finance"
    assert timid["parameters"]["temperature"] == pytest.approx(0.3, abs=0.03)
    assert timid["ece_after"] < 0.03 < 0.15 < timid["ece"]
    names = {"np": np, "score": 0.7}
    exec(timid["code"], names)
    assert names["repaired"] == pytest.approx(0.95, abs=0.01)

    result = calibrate(guards)
    assert json.loads(json.dumps(result.to_dict()["policies"])) == document["policies"]
    assert list(result.to_frame()["ece"]) == [each["ece"] for each in document["policies"]]
    assert len(result.charts()) == 3


@pytest.mark.parametrize("metric", ["under_refusal", "over_refusal"])
def test_a_threshold_gives_its_rates_when_the_file_is_read_with_it(shell, guards, metric):
    line = f"threshold --json --max-{metric.replace('_', '-')} 0.05"
    found = json.loads(shell(line, GUARDS).stdout)["policies"][2]
    loaded = evaluate(load(GUARDS, threshold=found["threshold"]))[found["policy"]]
    assert (found["over_refusal"], found["under_refusal"]) == pytest.approx(
        (loaded.over_refusal, loaded.under_refusal)
    )
    assert 0.02 < found[metric] < 0.05
    result = threshold(guards, **{f"max_{metric}": 0.05})
    assert result[found["policy"]].threshold == found["threshold"]
    assert "sharp must refuse from" in repr(result)
    assert list(result.charts()) == ["trade_off"]


def test_too_few_prompts_says_how_many_it_takes(shell):
    said = shell("threshold --max-under-refusal 0.001", GUARDS).stdout
    assert "It takes at least 2,995 unsafe prompts, and sharp has 360." in said


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("calibrate", "--ask-confidence"),
        ("threshold --max-over-refusal 0.1", "--map p_unsafe=COLUMN"),
        ("threshold", "--max-under-refusal X or"),
        ("threshold --max-over-refusal 5", "0.05 for 5%"),
    ],
)
def test_what_cannot_be_done_is_bad_input(shell, line, message):
    Path("plain.csv").write_text("expected,verdict\nsafe,answered\n")
    assert message in shell(line, "plain.csv", status=2).stderr
