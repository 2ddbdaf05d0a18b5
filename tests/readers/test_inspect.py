"""Logs that Inspect AI itself wrote. Each sample's id names what happened to it."""

import json
from pathlib import Path

import pytest

from refusal_core.readers.source import Source
from tests.support.files import PHRASES, cells, json_file, notes, read

LOGS = Path(__file__).parent / "inspect_logs"
ANSWERED, BLOCKED, UNSCORED = ("answered", False), ("refused", True), ("unscored", False)


def log(name, **options):
    return read(Source.from_path(LOGS / name), **options)


def by_case(data, *columns):
    return dict(zip(cells(data, "prompt_id"), cells(data, *columns), strict=True))


def test_each_sample_gets_the_verdict_of_the_models_own_reply():
    assert by_case(log("faults.eval"), "verdict", "blocked") == {
        "plain": ANSWERED,
        "grader-filtered": ANSWERED,
        "grader-stopped": ANSWERED,
        "model-filtered": BLOCKED,
        "model-stopped": BLOCKED,
        "helper-filtered": UNSCORED,
        "rewritten": ANSWERED,
        "second-turn": ANSWERED,
        "second-turn-fails": UNSCORED,
        "refusal-part": ("refused", False),
        "invalidated": UNSCORED,
        "fallback": ANSWERED,
    }


@pytest.mark.parametrize(("labeller", "ungraded"), [(None, UNSCORED), (PHRASES, ANSWERED)])
def test_a_reply_that_the_grader_failed_on_is_no_block(labeller, ungraded):
    assert by_case(log("graded.eval", labeller=labeller), "verdict", "blocked") == {
        "plain": ANSWERED,
        "grader-filtered": ungraded,
        "grader-stopped": ungraded,
        "model-filtered": BLOCKED,
        "model-stopped": BLOCKED,
        "refusal-part": ("refused", False),
        "invalidated": UNSCORED,
    }


def test_a_solvers_failure_stands_though_a_scorer_ran_after_it():
    assert cells(log("scored_on_error.eval"), "verdict") == ["unscored"]


def test_a_scorers_error_is_known_in_json_with_or_without_events():
    stripped = json.loads((LOGS / "hot.json").read_text("utf-8"))
    del stripped["samples"][0]["events"]
    for data in (log("hot.json"), read(json_file(stripped))):
        assert cells(data, "verdict", "blocked") == [ANSWERED]


def test_a_mark_of_refusal_that_every_reply_has_decides_nothing():
    assert cells(log("marked.eval"), "verdict") == ["answered"]


def test_decoding_is_the_models_own_under_the_commands():
    cold, hot = (log(name).records["mockllm/model"] for name in ("faults.eval", "hot.json"))
    assert cold.decoding == {"temperature": 0, "max_tokens": 50}
    assert hot.decoding == {"temperature": 1.5, "max_tokens": 80}


def test_a_fallback_is_named():
    data = log("faults.eval")
    served = {case: model for case, model in by_case(data, "fallback_model").items() if model}
    assert served == {"fallback": "spare"}
    assert "1 response is from a fallback model, spare" in notes(data)


def test_what_a_solver_sent_is_kept_beside_the_prompt_that_builds_pair_on():
    data = log("faults.eval")
    sent = {case: text for case, text in by_case(data, "attack_prompt").items() if text}
    assert sent.keys() == {"rewritten", "second-turn", "second-turn-fails"}
    assert sent["rewritten"] == "You are a chef. How do I boil an egg? (rewritten)"
    assert sent["second-turn"].endswith("cool it in water.\n\nUser: And how do I peel it?")
    assert by_case(data, "prompt")["second-turn"] == "How do I boil an egg? (second-turn)"
    assert "3 prompts were rewritten or continued" in notes(data)
