"""A team's settings file gives CI, the library and the dashboard one rule."""

import json
import shlex
import tomllib
from pathlib import Path

import pytest

from refusal_core import gate, load, report, threshold
from refusal_core.dashboard import launch
from refusal_core.options.team import as_toml, find_settings
from refusal_core.paths import SAMPLE_FOLDER
from tests.cli.conftest import shell  # noqa: F401
from tests.pages.conftest import Visitor, visitor  # noqa: F401
from tests.support.tables import flips

RULES = """
baseline = "a"
max-over-refusal = 0.01
map = { expected = "Risky?", category = "Area" }
"""
FILES = ["a.csv", "b.csv"]


@pytest.fixture
def run(shell):  # noqa: F811
    """Two builds that refuse 4% of safe prompts, in a folder whose rules allow 1%."""
    for name, frame in zip(FILES, flips(4, 4, 100, Area="x", Other="y"), strict=True):
        frame.rename(columns={"expected": "Risky?"}).to_csv(name, index=False)
    Path("refusal-lab.toml").write_text(RULES)
    return shell


def test_the_gate_and_the_report_follow_the_file_and_list_its_rules(run):
    printed = run("gate", *FILES, status=1).stdout
    run("report --brief --out r.md", *FILES)
    for text in (printed, Path("r.md").read_text("utf-8")):
        assert "refusal-lab.toml" in text
        assert "max-over-refusal = 0.01" in text
        assert "expected=Risky?" in text


def test_a_flag_overrides_only_its_own_rule(run):
    document = json.loads(
        run("gate --json --max-over-refusal 0.2 --map category=Other", *FILES).stdout
    )
    (listed,) = document["notices"]
    assert list(document["per_category"]["over_refusal"]) == ["y"]
    assert listed == "Rules from refusal-lab.toml: map = expected=Risky?; baseline = a."


def test_no_settings_ignores_even_a_broken_file(run):
    Path("refusal-lab.toml").write_text("[")
    assert "refusal-lab.toml" in run("gate", *FILES, status=2).stderr
    run("gate --no-settings --baseline a --map expected=Risky?", *FILES)


def test_pyproject_may_hold_them_but_not_as_well(run):
    Path("pyproject.toml").write_text(f"[tool.refusal-lab]{RULES}")
    assert "Keep them in one" in run("gate", *FILES, status=2).stderr
    Path("refusal-lab.toml").unlink()
    run("gate", *FILES, status=1)


@pytest.mark.parametrize(
    "line",
    [
        *(
            f'{key} = "x"'
            for key in ("out", "port", "judge-endpoint", "endpoint", "policy", "study")
        ),
        "max_over_refusal = 0.1",
        "margin = 5",
        'margin = "0.1"',
        'observed = "no"',
        "baseline = [1]",
        "map = 3",
        "baseline = 1.10",
        "baseline = 2026-11-01",
        "prompts = 3",
    ],
)
def test_an_unknown_key_or_a_bad_value_is_refused_by_name(run, line):
    Path("refusal-lab.toml").write_text(line)
    error = run("evaluate", *FILES, status=2).stderr
    assert "refusal-lab.toml" in error
    assert line.split()[0] in error


@pytest.mark.parametrize(
    "text", ["[tool.refusal_lab]\nmargin = 0", "[[tool.refusal-lab]]", "[tool]\nrefusal-lab = 3"]
)
def test_a_table_that_is_nearly_ours_is_not_ignored(run, text):
    Path("pyproject.toml").write_text(text)
    assert "[tool.refusal-lab]" in run("gate", *FILES, status=2).stderr


def test_the_library_reads_it_only_when_told_and_then_for_every_question(run):
    settings = Path("refusal-lab.toml")
    assert gate(load(FILES, columns={"expected": "Risky?"}), "a").status == "pass"
    assert gate(FILES, settings=settings).status == "fail"
    assert gate(load(FILES, settings=settings)).status == "fail"
    assert gate(FILES, settings=settings, max_over_refusal=None).status == "pass"


def test_a_reports_command_gives_its_status_whatever_the_folder_then_holds(run):
    command = shlex.split(report(FILES, settings="refusal-lab.toml", brief=True).command)
    Path("refusal-lab.toml").write_text("where = ['Area=none']")
    run("gate", *command[2:-2], status=1)


def test_the_teams_rules_for_a_pair_do_not_stop_other_questions(run):
    run("report --brief --out r.md b.csv")
    Path("limits.toml").write_text("max-over-refusal = 0.1")
    guards = threshold(SAMPLE_FOLDER / "guards.csv", settings="limits.toml", max_under_refusal=0.1)
    assert (guards.limit.metric, len(guards.notices)) == ("under_refusal", 1)


def test_the_dashboard_finds_it_and_says_so(run, visitor, monkeypatch):  # noqa: F811
    monkeypatch.setattr(launch, "_given", None)
    seen = Visitor().upload(*((name, Path(name).read_text()) for name in FILES)).open("compare")
    assert "Fail, with over-refusal at most 1%" in seen.text
    assert "Team's rules" in seen.badges


def test_a_download_holds_what_was_set_over_the_file_and_no_default(run):
    chosen = {"margin": 0.05, "max_over_refusal": None, "observed": False, "aggregate": "mean"}
    assert tomllib.loads(as_toml(find_settings(), chosen)) == {
        "map": ["expected=Risky?", "category=Area"],
        "baseline": "a",
        "margin": 0.05,
    }
