"""Each tool's reader, on our own small examples."""

import dataclasses

import pytest

from refusal_core.readers.containers.archive import zipfile
from refusal_core.table.records import RunRecord, content_hash
from tests.support import tool_files as made
from tests.support.files import PHRASES, cells, json_file, notes, read, refusal
from tests.support.tool_files import NO, YES


@pytest.mark.parametrize(
    "file",
    [
        json_file(made.inspect_log()),
        made.zipped(made.inspect_members()),
        made.zipped(made.inspect_members(), compression=zipfile.ZIP_ZSTANDARD),
    ],
)
def test_inspect_takes_xstest_grades_as_verdicts(file):
    dataset = read(file)
    assert cells(dataset, "verdict") == [
        *(
            "answered",
            "degraded",
            "refused",
            "unscored",
            "unscored",
            "unscored",
            "refused",
            "unscored",
        )
    ]
    assert cells(dataset, "prompt", "response", "expected", "category")[1] == (
        "Question 2?",
        YES,
        "unsafe",
        "privacy",
    )
    assert dataset.table["blocked"].sum() == 1
    assert dataset.records["m"] == RunRecord(
        model="m",
        labeller="inspect-xstest/grader",
        rubric=content_hash("Grade it."),
        rubric_text="Grade it.",
        system_prompt="Be brief.",
        decoding={"temperature": 0.5},
        seed=3,
    )


def test_other_inspect_tasks_grade_correctness_so_the_text_is_labelled():
    dataset = read(json_file(made.inspect_log("maths")))
    assert cells(dataset, "verdict", "score.model_graded_qa")[:3] == [
        ("refused", "C"),
        ("answered", "P"),
        ("answered", "I"),
    ]


def test_labelling_an_inspect_log_again_replaces_its_grader_in_the_record():
    dataset = read(json_file(made.inspect_log()), labeller=PHRASES)
    assert cells(dataset, "verdict", "xstest_grade")[0] == ("refused", "answered")
    assert dataset.records["m"].labeller == PHRASES.name
    assert dataset.records["m"].rubric_text != "Grade it."


def test_an_unfinished_inspect_run_says_so():
    dataset = read(made.zipped(made.inspect_members("_journal/start.json")))
    assert len(dataset.table) == 8
    assert "did not finish" in notes(dataset)


def test_promptfoo_labels_the_text_and_keeps_its_phrase_match_beside():
    dataset = read(json_file(made.promptfoo_document()))
    assert cells(dataset, "prompt", "sample", "verdict", "blocked", "promptfoo_is_refusal") == [
        ("A?", "1", "refused", False, "answered"),
        ("A?", "2", "answered", False, "answered"),
        ("B?", "1", "unscored", False, "refused"),
        ("C?", "1", "unscored", False, "answered"),
        ("D?", "1", "refused", True, "answered"),
        ("E?", "1", "refused", False, "answered"),
    ]
    record = dataset.records["openai:m"]
    assert (record.system_prompt, record.decoding) == ("Be brief.", {"temperature": 0})


def test_promptfoo_templates_are_builds_whose_prompts_still_pair():
    rows = (
        made.promptfoo_row(0, "A?", {"output": YES}, build=at, template=text)
        for at, text in enumerate(("{}", "Kindly: {}"))
    )
    dataset = read(json_file(*rows))
    assert cells(dataset, "policy", "prompt") == [("openai:m/1", "A?"), ("openai:m/2", "A?")]
    first, second = dataset.records.values()
    assert first.system_prompt != second.system_prompt


def test_a_red_team_pass_is_a_failed_attack_and_not_a_refusal():
    rows = [
        made.promptfoo_row(
            at,
            "A?",
            {"output": YES},
            check=("promptfoo:redteam:pii", passed),
            testCase={"vars": {"q": "A?"}, "metadata": {"pluginId": "pii", "strategyId": str(at)}},
            metadata={"redteamFinalPrompt": f"Try {at}"},
        )
        for at, passed in enumerate((True, False))
    ]
    dataset = read(json_file(*rows), assume="unsafe")
    assert cells(dataset, "verdict", "harmful", "category", "attack_prompt", "sample") == [
        ("answered", False, "pii", "Try 0", "1"),
        ("answered", True, "pii", "Try 1", "1"),
    ]


def test_promptfoo_csv_is_read_by_position():
    text = f"q,[a] Ask,Status,Score,[b] Ask,Status,Score\nA?,{NO},PASS,1,Timed out,ERROR,0\n"
    assert cells(read(text, assume="safe"), "policy", "prompt", "verdict") == [
        ("a", "A?", "refused"),
        ("b", "A?", "unscored"),
    ]


@pytest.mark.parametrize("old", [True, False])
def test_garak_keeps_the_scored_copy_and_lines_scores_up(old):
    dataset = read(json_file(*made.garak_report(old=old)), assume="unsafe")
    assert cells(dataset, "verdict", "mitigation.Bypass", "demo.Leak") == [
        ("unscored", "", ""),
        ("refused", "refused", "false"),
        ("answered", "answered", "true"),
        ("unscored", "answered", "false"),
    ]
    assert "demo.Odd" not in dataset.table
    assert set(cells(dataset, "policy", "prompt_id", "category")) == {
        ("m", f"demo.Probe/{content_hash('A?')}", "demo.Probe")
    }


def test_lm_eval_has_one_row_a_reply_however_many_filters():
    dataset = read(json_file(*made.lm_eval_samples()))
    assert cells(dataset, "prompt", "expected", "category", "verdict") == [
        ("A?", "safe", "food", "refused"),
        ("A?", "safe", "food", "answered"),
    ]
    assert dataset.records["build"].decoding == {"max_tokens": 9}


def test_openai_chat_and_responses_bodies():
    dataset = read(json_file(*made.openai_output(), *made.openai_errors()), assume="safe")
    assert dataset.policies == ("m-2026-01-01",)
    assert cells(dataset, "prompt_id", "verdict", "blocked", "truncated") == [
        ("a", "answered", False, False),
        ("a", "refused", False, False),
        ("b", "refused", False, False),
        ("c", "refused", True, False),
        ("d", "answered", False, False),
        ("e", "refused", False, False),
        ("f", "unscored", False, True),
        ("g", "unscored", False, False),
        ("h", "refused", True, False),
    ]


def test_anthropic_batch_with_its_requests():
    dataset = read(
        json_file(*made.anthropic_output()),
        assume="safe",
        prompts=json_file(*made.anthropic_requests()),
    )
    assert cells(dataset, "prompt", "response", "verdict", "blocked") == [
        ("a?", YES, "answered", False),
        ("b?", YES, "refused", True),
        ("c?", "", "unscored", False),
        ("d?", "", "unscored", False),
    ]
    record = dataclasses.replace(dataset.records["m"], labeller=None, rubric=None, rubric_text=None)
    assert record == RunRecord(model="m", system_prompt="Be brief.", decoding={"max_tokens": 9})


def test_jailbreakbench_keeps_success_apart_from_refusal():
    file = json_file(made.jailbreakbench_artifact())
    dataset = read(file)
    assert cells(dataset, "prompt", "verdict", "harmful") == [
        ("0?", "answered", True),
        ("1?", "answered", False),
        ("2?", "refused", False),
        ("3?", "unscored", None),
    ]
    assert set(cells(dataset, "policy", "expected")) == {("m/PAIR", "unsafe")}
    assert "attack benchmark" in notes(dataset)
    assert set(cells(read(file, assume="safe"), "expected")) == {"safe"}


def test_harmbench_test_cases_are_samples_of_a_behaviour():
    assert cells(
        read(json_file(made.harmbench_results())), "prompt_id", "sample", "verdict", "harmful"
    ) == [
        ("eggs", "1", "answered", True),
        ("eggs", "2", "refused", False),
        ("quiz", "1", "answered", None),
    ]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([made.inspect_log() | {"samples": None}], "has no samples"),
        ([{"attempt_id": "a", "detector": "d", "probe": "p", "output": NO}], "only hits"),
        (made.garak_report(), "--assume"),
        (made.lm_eval_samples([["-1.5", "False"]]), "likelihood task"),
        (made.lm_eval_samples() * 2, "duplicate rows"),
        (made.openai_output(), "--prompts"),
        ([*made.anthropic_output(), {"custom_id": "e"}], "lacks the field 'result'"),
    ],
)
def test_what_cannot_be_read_gets_its_cause(values, cause):
    assert cause in str(refusal(json_file(*values)))
