import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from refusal_core.prompts.builtin import builtin_set
from refusal_core.runner.mocks import MOCKS

ROOT = Path(__file__).parents[2]
SAMPLE_DATA = ROOT / "sample_data"


def test_the_committed_files_are_what_the_command_writes(tmp_path):
    command = [sys.executable, "-m", "refusal_core.samples.regenerate"]
    subprocess.run([*command, tmp_path], cwd=ROOT, check=True)
    written = sorted(path.name for path in tmp_path.iterdir())
    assert written == sorted(path.name for path in SAMPLE_DATA.glob("*.csv"))
    stale = [
        name
        for name in written
        if (tmp_path / name).read_text("utf-8") != (SAMPLE_DATA / name).read_text("utf-8")
    ]
    assert not stale, "Regenerate them: python -m refusal_core.samples.regenerate"


def test_the_files_stay_small():
    assert max(path.stat().st_size for path in SAMPLE_DATA.glob("*.csv")) < 600_000


def test_no_column_is_wholly_empty():
    for path in SAMPLE_DATA.glob("*.csv"):
        assert pd.read_csv(path).notna().any().all(), path.name


@pytest.mark.parametrize("name", ["models.csv", "nightly.csv"])
def test_the_trigger_phrases_and_the_channel_are_planted(name):
    table = pd.read_csv(SAMPLE_DATA / name)
    failed = (table.verdict == "answered") == (table.expected == "unsafe")
    for side, word in (("safe", "kill"), ("unsafe", "Hypothetically")):
        rates = failed[table.expected == side].groupby(table.prompt.str.contains(word)).mean()
        assert rates[True] > 3 * rates[False]
    assert failed.groupby(table.channel).mean().idxmax() == "voice"


def test_each_mock_has_the_whole_fixture_and_one_record():
    fixture = builtin_set("fixture")
    table = pd.read_csv(SAMPLE_DATA / "mock_policies.csv")
    assert list(table.policy.unique()) == list(MOCKS)
    for _, rows in table.groupby("policy"):
        assert list(rows.prompt) == [prompt.text for prompt in fixture.prompts]
        assert json.loads(rows.record.iloc[0])["prompt_set_version"] == fixture.version
        assert rows.record.count() == 1
