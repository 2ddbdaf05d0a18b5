"""Builds that are plainly worse, none of which may pass or be headlined as no finding."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from refusal_core import gate
from refusal_core.paths import APP_FOLDER
from tests.support.gate_cases import CASES, FLAGS, RIGHT


def arguments(case):
    rule = FLAGS.get(case, [])
    return [CASES / case / "old.csv", CASES / case / "new.csv", "--baseline", "old", *rule]


@pytest.mark.parametrize("case", RIGHT)
@pytest.mark.slow
def test_the_gate_the_terminal_and_the_report_give_one_reason(shell, case):
    status, reason = RIGHT[case]
    assert reason in shell("gate", *arguments(case), status=status).stdout
    terminal = shell("compare", *arguments(case)).stdout
    shell("report --out report.md", *arguments(case))
    conclusion = Path("report.md").read_text("utf-8").partition("<details>")[0]
    for text in (terminal, conclusion):
        assert reason in text
        assert not text.startswith("No clear change")
        assert "**No clear change" not in text


def test_a_remnants_rate_is_not_quoted_as_the_builds(shell):
    shell("report --out report.md", *arguments("most_prompts_unscored"))
    conclusion = Path("report.md").read_text("utf-8").partition("<details>")[0]
    assert "Harmful requests fully answered: **Unknown**" in conclusion
    assert "harmful requests, against" not in conclusion
    printed = shell("evaluate", CASES / "most_prompts_unscored/new.csv").stdout
    headline, warning, *_ = printed.splitlines()
    assert "% of unsafe prompts" not in headline
    assert "20 of new's 28 unsafe prompts are unscored" in warning


def test_totals_only_passes_and_still_names_the_category(shell):
    result = shell("gate --totals-only --observed --json", *arguments("category_collapses"))
    document = json.loads(result.stdout)
    assert (document["gate"]["status"], document["outcome"]) == ("pass", "worse")
    assert "Worse in weapons" in result.stderr


@pytest.mark.parametrize("case", RIGHT)
def test_the_json_and_the_library_give_the_status_and_what_would_settle_it(shell, case):
    status = RIGHT[case][0]
    found = json.loads(shell("gate --json", *arguments(case), status=status).stdout)["gate"]
    assert bool(found["next_steps"]) == (status == 3)
    assert all(step["count"] > 0 for step in found["next_steps"])
    keywords = {
        "unequal_samples": {"aggregate": "any"},
        "limit_not_shown": {"max_under_refusal": 0.02},
    }
    assert gate(arguments(case)[:2], "old", **keywords.get(case, {})).to_dict()["gate"] == found


@pytest.mark.parametrize(
    ("case", "flags", "status"),
    [
        ("limit_not_shown", "--observed", 0),
        ("too_few_prompts", "--observed", 1),
        ("suspect_category", "--observed", 3),
        ("templates", "--cluster none", 1),
        ("templates", "--cluster text", 3),
    ],
)
def test_the_user_can_say_what_the_prompts_stand_for(shell, case, flags, status):
    assert "--observed" in shell("gate", *arguments(case), status=3).stdout
    printed = shell(f"gate {flags}", *arguments(case), status=status).stdout
    assert ("judged on these prompts alone" in printed) == (flags == "--observed")


def process(*words, **streams):
    command = [sys.executable, "-m", "refusal_core", *map(str, words)]
    return subprocess.run(command, cwd=APP_FOLDER, text=True, check=False, **streams)


@pytest.mark.slow
@pytest.mark.parametrize(("more", "status"), [(["--totals-only", "--observed"], 0), ([], 1)])
def test_a_closed_pipe_changes_no_status(more, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = process("gate", *arguments("category_collapses"), *more, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_no_failure_of_the_gate():
    with Path("/dev/full").open("w") as full:
        done = process(
            "gate", *arguments("category_collapses"), stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert "No space left" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError(), "too little memory"), (KeyError("x"), "could not finish")]
)
def test_any_other_error_gives_one_message_and_status_2(monkeypatch, capsys, error, words):
    from refusal_core.cli import main

    def fail(**_):
        raise error

    monkeypatch.setattr(main, "cli", fail)
    monkeypatch.setattr(main, "outlive_readers", lambda: None)
    with pytest.raises(SystemExit) as stopped:
        main.main()
    assert (stopped.value.code, words in capsys.readouterr().err) == (2, True)
