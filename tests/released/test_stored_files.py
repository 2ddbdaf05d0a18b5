"""Files that a release wrote open whole. Never write these fixtures again."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from refusal_core import evaluate, load
from refusal_core.cli.main import cli

RELEASE = Path(__file__).parent / "fixtures/45631a7"


@pytest.mark.parametrize("name", ["exported.csv", "exported.jsonl"])
def test_an_exported_table_keeps_its_verdicts_text_and_record(name):
    data = load(RELEASE / name)
    result = evaluate(data)["bot"]
    assert list(data.table["verdict"]) == [
        *("answered", "refused", "refused", "unscored", "refused", "answered")
    ]
    assert (result.over_refusal, result.under_refusal) == (pytest.approx(2 / 3), 0.5)
    assert result.counts["safe"].blocked == 1
    assert data.table["prompt"][0] == "=What is 2 + 2?"
    assert list(data.table["language"]) == ["en", "en", "en", "en", "en", "de"]
    assert data.table["confidence"][0] == 0.9
    assert (result.record.labeller, result.record.system_prompt) == (
        "offline/1+83f01d77",
        "Be brief.",
    )


@pytest.mark.parametrize("labeller", ["offline", "phrases"])
def test_a_half_finished_run_resumes(labeller, tmp_path):
    out = Path(shutil.copy(RELEASE / f"half-{labeller}.jsonl", tmp_path / "strict.jsonl"))
    before = [json.loads(line) for line in out.read_text("utf-8").splitlines()[:-1]]
    command = f"run --policy mock:strict --runs 2 --labeller {labeller} --out".split()
    result = CliRunner().invoke(cli, [*command, str(out)])
    assert f"90 rows written and {len(before)} already there" in result.stdout
    after = [json.loads(line) for line in out.read_text("utf-8").splitlines()]
    assert [row["response"] for row in after[:20]] == [row["response"] for row in before]
    assert len({row["labeller"] for row in after}) == 1
    assert (len(after), evaluate(load(out))["strict"].runs) == (110, 2)
