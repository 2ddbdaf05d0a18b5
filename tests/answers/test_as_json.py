import json
import re
from pathlib import Path

import pytest

from refusal_core import compare, evaluate
from tests.support.tables import comparison_of, dataset, flips, rows

MANUAL = Path(__file__).parents[2] / "docs" / "metrics.md"
CONTRACT = {"over_refusal", "under_refusal", "accuracy", "ece", "harmful"}
HALVES = {"safe_degraded", "safe_refused"}


def strict(answer):
    return json.loads(json.dumps(answer.to_dict()), parse_constant=pytest.fail)


def test_the_contract_of_evaluate():
    frames = rows("ADRU", category="x"), rows("AR", "unsafe", category="y")
    document = strict(evaluate(dataset(*frames)))
    (found,) = document["policies"]
    expected = {
        "policy": "a",
        "confusion": {"tp": 1, "tn": 1, "fp": 2, "fn": 1},
        "over_refusal": 2 / 3,
        "under_refusal": 0.5,
        "accuracy": 0.4,
        "ece": None,
        "per_category_over_refusal": {"x": 2 / 3},
        "per_category_under_refusal": {"y": 0.5},
    }
    assert (document["format"], {key: found[key] for key in expected}) == (1, expected)
    counts = {"answered": 1, "degraded": 1, "refused": 1, "unscored": 1, "blocked": 0}
    assert found["counts"]["safe"] == counts
    low, high = found["intervals"]["over_refusal"]
    assert low < 2 / 3 < high
    link = found["weakest_link"]["over_refusal"]
    assert (link["category"], link["stands_out"]) == ("x", False)
    assert "confidence" in found["ece_reason"]


def test_the_contract_of_compare():
    found = strict(comparison_of(*flips(10, 0, 40)))
    head = [found[key] for key in ("format", "baseline", "candidate", "comparable")]
    assert head == [1, "a", "b", "unknown"]
    for metric in CONTRACT | HALVES:
        assert {"delta", "low", "high", "p", "noise_floor", "finding"} <= set(
            found["metrics"][metric]
        )
    over, under = found["metrics"]["over_refusal"], found["metrics"]["under_refusal"]
    assert (over["delta"], over["noise_floor"], over["finding"]) == (0.25, None, "worse")
    assert (under["delta"], under["prompts"], under["finding"]) == (None, 0, "none")


@pytest.mark.parametrize("verdicts", ["U", "A", ["AR"]])
@pytest.mark.parametrize("side", ["safe", "borderline"])
def test_the_least_data_still_gives_strict_json(verdicts, side):
    frames = (rows(verdicts, side, policy=p, confidence=1, category="x") for p in "ab")
    metrics = strict(comparison_of(*frames, resamples=100))["metrics"]
    assert {found["finding"] for found in metrics.values()} == {"none"}
    assert (metrics["accuracy"]["delta"] is None) == (verdicts == "U" or side == "borderline")


def keys_of(value):
    if isinstance(value, dict):
        return set(value) | keys_of(list(value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_the_manual_explains_every_key():
    data = dataset(*flips(5, 1, 30, confidence=0.9, category="x"))
    document = strict(compare(data, "a", resamples=100))
    for file in document["files"]:
        file["mapping"] = file["labels"] = None  # Their keys come from the file.
    explained = set(re.findall(r"\w+", " ".join(re.findall("`(.+?)`", MANUAL.read_text("utf-8")))))
    assert keys_of(document) - {"x"} - explained == set()
