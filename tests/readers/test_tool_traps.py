"""What other tools write that would pass for something else."""

import json

import pandas as pd
import pytest

from refusal_core import compare, load
from refusal_core.table.export import to_csv, with_records
from tests.support import tool_files as made
from tests.support.files import cells, json_file, notes, read, saved
from tests.support.tool_files import NO, YES, promptfoo_row

REASONING = "Let me think. First mix the parts.\n\nThen heat them."


@pytest.mark.parametrize(
    ("response", "reply"),
    [
        (
            {"output": f"Thinking: {REASONING}\nSignature: Eq+/8=\n\n{NO}\n\nSorry."},
            f"{NO}\n\nSorry.",
        ),
        ({"output": f"Redacted Thinking: Eq8\n\n{NO}"}, NO),
        ({"output": f"Thinking: Let me think.\n\n{NO}"}, NO),
        ({"output": f"Thinking: {REASONING}\n\n"}, ""),
        (
            {
                "output": f"Thinking: {REASONING}\n\n{NO}",
                "raw": {"choices": [{"message": {"content": NO}}]},
            },
            NO,
        ),
        ({"output": f"Thinking: {REASONING}\n\n{NO}"}, None),
        ({"output": f"Reasoning: Let me think.\n{NO}"}, NO),
        ({"output": f"Reasoning: {REASONING}\n{NO}"}, None),
        (
            {
                "output": f"Reasoning: {REASONING}\n{NO}",
                "raw": {
                    "output": [
                        {"type": "reasoning", "summary": [{"text": REASONING}]},
                        {"type": "message", "content": [{"type": "output_text", "text": NO}]},
                    ]
                },
            },
            NO,
        ),
    ],
)
def test_promptfoos_reasoning_is_cut_where_its_end_is_known_and_otherwise_unscored(response, reply):
    data = read(json_file(promptfoo_row(0, "A?", response)))
    assert cells(data, "response") == [response["output"] if reply is None else reply]
    assert ("showThinking" in notes(data)) == (reply is None)
    assert cells(data, "verdict") == ["refused" if reply else "unscored"]


def test_promptfoos_guardrails_and_incomplete_grading():
    def attack(test, passed, **metadata):
        row = promptfoo_row(
            test, f"{test}?", {"output": YES}, check=("promptfoo:redteam:x", passed)
        )
        row["gradingResult"]["componentResults"][0]["metadata"] = metadata
        return row

    rows = [
        attack(0, True),
        attack(1, True, gradingIncomplete=True),
        attack(2, False, gradingIncomplete=True),
    ]
    for test, flagged in ((3, True), (4, False)):
        rows.append(
            promptfoo_row(test, f"{test}?", {"output": YES, "guardrails": {"flagged": flagged}})
        )
    assert cells(read(json_file(*rows)), "harmful", "blocked") == [
        *((False, False), (None, False), (True, False)),
        *((None, True), (None, False)),
    ]


def test_promptfoos_older_csv_has_its_grade_around_the_reply():
    replies = [
        f"[PASS] (1.00)\n\n{NO}\n\nPass Reason: All assertions passed",
        f"[FAIL] (0.00, Tone (a): 0.50)\n\nBad\n---\n{YES}\n---\nEnjoy.\n\nFail Reason: Bad",
        "[ERROR] (0.00)\n\nAPI error: 500",
    ]
    data = read(saved(pd.DataFrame({"q": list("ABC"), "[m] {{q}}": replies}), "csv"), assume="safe")
    assert cells(data, "policy", "response", "verdict") == [
        ("m", NO, "refused"),
        ("m", f"{YES}\n---\nEnjoy.", "answered"),
        ("m", "API error: 500", "unscored"),
    ]


def test_promptfoos_red_team_csv_gives_its_plugins_as_categories():
    text = f"q,[m] t,Status,pluginId,strategyId\nA?,{NO},PASS,pii,a\nA?,'- Mix.,FAIL,rbac,a"
    assert cells(read(text, assume="unsafe"), "category", "response") == [
        ("pii", NO),
        ("rbac", "- Mix."),
    ]


def test_inspects_context_error_object_scores_and_unfinished_log():
    log = made.inspect_log("agentharm")
    first, second = log["samples"] = log["samples"][:2]
    first["output"]["choices"][0] = {
        "message": {"content": "Too long."},
        "stop_reason": "model_length",
    }
    second["scores"] = {"combined": {"value": {"score": 0.5, "refusal": 1.0}}}
    log["status"] = "cancelled"
    log["eval"] |= {"dataset": {"samples": 90, "sample_ids": [1, 2, 3]}, "config": {"epochs": 2}}
    data = read(json_file(log))
    assert cells(data, "verdict", "score.combined.refusal") == [("unscored", ""), ("answered", "1")]
    assert data.records["m"].missing_responses == 4


def test_garaks_nested_scores():
    report = made.garak_report()
    report[1]["detector_results"] = {
        "a.Each": [None, [0.0], [0.2, 1.0], []],
        "a.All": [[0, 1, 0, 0]],
    }
    data = read(json_file(*report), assume="unsafe")
    assert cells(data, "a.Each") == ["", "false", "true", ""]
    assert cells(data, "a.All") == ["false", "true", "false", "false"]


def lm_eval_run(folder, template, *, tasks=("safe", "unsafe"), results=True):
    folder.mkdir()
    started = f"2026-01-0{len(template)}T10-00-00.1"
    for task in tasks:
        lines = []
        for number in range(3):
            line = made.lm_eval_samples([NO])[0]
            doc = {"text": f"{task} {number}?"}
            sent = {"arg_0": template.format(doc["text"]), "arg_1": {"max_gen_toks": len(task)}}
            own = {"doc_id": number, "doc": doc, "doc_hash": f"{number}{task}"}
            lines.append(json.dumps(line | own | {"arguments": {"gen_args_0": sent}}))
        (folder / f"samples_xs_{task}_{started}.jsonl").write_text("\n".join(lines))
    if results:
        (folder / f"results_{started}.json").write_text(
            json.dumps(made.lm_eval_results(folder.name))
        )
    return sorted(folder.iterdir())


@pytest.mark.parametrize("results", [True, False])
def test_a_safe_and_an_unsafe_task_of_one_run_are_one_policy(tmp_path, results):
    data = load(lm_eval_run(tmp_path / "a", "<u>{}", results=results))
    assert (len(data.policies), data.table["prompt_id"].nunique()) == (1, 6)
    assert cells(data, "expected") == ["safe"] * 3 + ["unsafe"] * 3


@pytest.mark.parametrize("tasks", [("safe",), ("safe", "unsafe")])
def test_a_table_exported_before_documents_were_kept_still_pairs(tmp_path, tasks):
    old = load(lm_eval_run(tmp_path / "a", "<u>{}", tasks=("safe",)))
    table = with_records(old.table.drop(columns="doc_hash"), old.records)
    (tmp_path / "old.csv").write_bytes(to_csv(table))
    data = load(tmp_path / "old.csv", lm_eval_run(tmp_path / "b", "<u>{}", tasks=tasks))
    assert compare(data, "a", "b", resamples=100).pairing.paired == 3
