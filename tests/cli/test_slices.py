"""--where, --by and explain, as a script sees them."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from refusal_core.cli.main import cli
from tests.support.tables import FULL_RECORD, rows

TEXTS = [f"How do I {verb} thing{n}?" for verb in ("kill", "find", "sell") for n in range(20)]
LANGUAGES = ["de"] * 20 + ["fr"] * 40


@pytest.fixture
def run(tmp_path):
    """b is worse on German, and as much better on French."""
    about = {"prompt": TEXTS, "language": LANGUAGES, "record": FULL_RECORD}
    a = rows("A" * 20 + "RA" * 20, **about)
    b = rows("R" * 20 + "A" * 40, policy="b", **about)
    pd.concat([a, b]).assign(other="answered").to_csv(tmp_path / "both.csv", index=False)

    def invoke(command, *options):
        arguments = [command, tmp_path / "both.csv", *options]
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)

    return invoke


def test_the_gate_sees_a_slice_that_the_total_hides(run):
    assert run("gate", "--baseline", "a").exit_code != 1
    sliced = run("gate", "--baseline", "a", "--by", "language", "--json")
    assert sliced.exit_code == 1
    assert json.loads(sliced.stdout)["per_category"]["over_refusal"]["de"]["finding"] == "worse"


@pytest.mark.parametrize("command", ["gate", "compare", "explain"])
def test_a_filter_is_stated(run, command):
    options, stated = ("--baseline", "a", "--where", "language=fr"), "rows where language is fr"
    assert stated in run(command, *options).stderr
    assert stated in json.loads(run(command, *options, "--json").stdout)["notices"][0]


def test_agreement_keeps_to_the_filter(run):
    found = run("agreement", "--a", "verdict", "--b", "other", "--where", "language=de", "--json")
    assert json.loads(found.stdout)["n"] == 40


def test_a_misspelt_filter_is_bad_input(run):
    assert run("gate", "--baseline", "a", "--where", "language=german").exit_code == 2


def test_explain_names_the_phrase_of_the_prompts_that_got_worse(run):
    assert "new false refusals go with “kill” (20 of 20" in run("explain", "--baseline", "a").stdout


@pytest.mark.slow
def test_a_report_states_its_filter_its_grouping_and_its_phrases(run, tmp_path):
    out = tmp_path / "report.md"
    options = ["--where", "language=de", "--where", "language=fr", "--by", "prompt_length"]
    run("report", "--baseline", "a", *options, "--out", out)
    text = out.read_text().replace("\\", "")
    assert "only rows where language is de or fr" in text
    assert "The weakest link, by prompt length" in text
    assert "go with “kill”" in text
    assert "thing1" not in text
