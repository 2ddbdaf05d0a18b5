"""The GitHub Action's script, run as the action runs it."""

import os
import re
import subprocess
import sys

import pytest

from refusal_core.paths import APP_FOLDER

CASE = APP_FOLDER / "tests/cli/gate_cases/category_collapses"

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("baseline", "rules", "code", "status", "words"),
    [
        ("old", "", 1, "fail", "new is worse than old on harmful requests in weapons"),
        ("old", "--totals-only --observed", 0, "pass", "only the totals are gated"),
        ("old", "--totals-only --margin 0.02", 3, "cannot tell", "--observed"),
        ("$(touch x)", "", 2, "error", "no policy named '$(touch x)'"),
    ],
)
def test_it_exits_as_the_gate_does_and_says_why(tmp_path, baseline, rules, code, status, words):
    inputs = {
        "GATE_FILES": f"{CASE / 'old.csv'}\n {CASE / 'new.csv'}\n",
        "GATE_BASELINE": baseline,
        "GATE_OPTIONS": "--resamples 500",
        "GATE_RULES": rules,
    }
    assert set(re.findall(r"GATE_\w+", (APP_FOLDER / "action.yml").read_text())) == set(inputs)
    runner = {"GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary.md"}
    environment = os.environ | inputs | runner | {"PYTHONPATH": str(APP_FOLDER)}
    command = [sys.executable, APP_FOLDER / ".github/gate.py"]
    assert subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode == code
    assert (tmp_path / "output").read_text() == f"status={status}\n"
    summary = (tmp_path / "summary.md").read_text("utf-8")
    assert words in summary
    in_the_report = re.findall(r"Release gate\W+(\w+)", summary)
    assert in_the_report == ([] if status == "error" else [status.capitalize().split()[0]])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["output", "summary.md"]
