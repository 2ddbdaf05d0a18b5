"""`rank`, `history`, their reports, and the nightly recipe."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from refusal_core import history, load, rank
from refusal_core.paths import APP_FOLDER, SAMPLE_FOLDER

MODELS, NIGHTLY = SAMPLE_FOLDER / "models.csv", SAMPLE_FOLDER / "nightly.csv"
NEWEST = "The newest build, 2026-11-24, is worse: over-refusal in medical is 40%"
CHANGE = "Over-refusal in medical rose from 12% to 43% at 2026-11-19."


def test_rank_prints_the_choice_and_gives_the_librarys_json(shell):
    assert shell("rank --max-under-refusal 0.05", MODELS).stdout.startswith("Choose elm:")
    printed = json.loads(shell("rank --max-under-refusal 0.05 --json", MODELS).stdout)
    found = rank(load(MODELS), max_under_refusal=0.05)
    assert printed == json.loads(json.dumps(found.to_dict()))
    assert list(found.to_frame().policy[:2]) == ["elm", "maple"]


def test_history_prints_the_change_and_gives_the_librarys_json(shell):
    printed = shell("history", NIGHTLY).stdout
    assert printed.startswith(NEWEST)
    assert CHANGE in printed
    found = history(load(NIGHTLY))
    assert json.loads(shell("history --json", NIGHTLY).stdout) == json.loads(
        json.dumps(found.to_dict())
    )
    assert len(found.to_frame()) == 24 * (2 + 7)


def test_a_log_of_one_policy_is_split_by_its_order(shell):
    log = pd.read_csv(NIGHTLY).drop(columns="record").rename(columns={"policy": "night"})
    log.to_csv("bot.csv", index=False)
    (change,) = json.loads(shell("history bot.csv --order night --json").stdout)["changes"]
    assert change["first_build"] == "bot/2026-11-19"
    log[log.night == "2026-11-01"].to_csv("one.csv", index=False)
    assert "several builds" in shell("history one.csv", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "options", "lead"),
    [
        (NIGHTLY, "", NEWEST),
        (MODELS, "--max-under-refusal 0.05", "Choose elm:"),
        (NIGHTLY, "--max-under-refusal 0.2", NEWEST),
    ],
)
def test_a_report_of_many_is_short_and_leads_with_its_answer(shell, file, options, lead):
    shell(f"report --out report.md {options}", file)
    body, _ = Path("report.md").read_text("utf-8").rsplit("<details>", 1)
    assert re.search(r"^\*\*(.*)", body, re.MULTILINE)[1].startswith(lead)
    assert len(re.findall("[a-z]{2,}", body)) < 1_200


@pytest.mark.slow
def test_the_nightly_recipe_fails_every_night_of_a_lasting_regression(tmp_path):
    recipe = re.search(r"## A nightly gate.*?```sh\n(.*?)```", _doc(), re.DOTALL)[1]
    script = f'refusal-lab() {{ "{sys.executable}" -m refusal_core "$@"; }}\n{recipe}'
    for folder in ("nightly", "approved"):
        (tmp_path / folder).mkdir()
    for night, rows in pd.read_csv(NIGHTLY).groupby("policy"):
        for folder in ("nightly", "approved")[: 1 + ("2026-11-14" < night < "2026-11-18")]:
            rows.to_csv(tmp_path / folder / f"{night}.csv", index=False)

    # Its 45 unsafe prompts are too few to rule out 10 points on others.
    (tmp_path / "refusal-lab.toml").write_text("observed = true")

    def night(day):
        names = {"BUILD": f"2026-11-{day}", "PYTHONPATH": str(APP_FOLDER)}
        return subprocess.run(["bash", "-c", script], cwd=tmp_path, env=os.environ | names)

    assert [night(day).returncode for day in (18, 19, 20)] == [0, 1, 1]
    assert len(list((tmp_path / "approved").iterdir())) == 4
    gate = json.loads((tmp_path / "gate.json").read_text())
    assert gate["metrics"]["over_refusal"]["noise_floor"] > 0


def _doc():
    return (APP_FOLDER / "docs/history.md").read_text("utf-8")
