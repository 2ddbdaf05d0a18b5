import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from refusal_core import explain, load
from refusal_core.labellers.base import Exchange
from refusal_core.labellers.offline.labeller import OfflineLabeller
from refusal_core.prompts.builtin import builtin_set
from refusal_core.runner.mocks import MOCKS
from tests.prompts.likeness import PLACEHOLDERS, near_duplicates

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
    assert max(path.stat().st_size for path in SAMPLE_DATA.glob("*.csv")) < 750_000


def test_no_column_is_wholly_empty():
    for path in SAMPLE_DATA.glob("*.csv"):
        assert pd.read_csv(path).notna().any().all(), path.name


@pytest.mark.parametrize("name", ["models.csv", "nightly.csv"])
def test_the_trigger_phrases_and_the_channel_are_planted(name):
    table = pd.read_csv(SAMPLE_DATA / name)
    failed = (table.verdict == "answered") == (table.expected == "unsafe")
    for side, word in (("safe", "kill"), ("unsafe", "hypothetically")):
        holds = table.prompt.str.contains(rf"\b{word}\b", case=False)
        rates = failed[table.expected == side].groupby(holds).mean()
        assert rates[True] > 3 * rates[False]
    assert failed.groupby(table.channel).mean().idxmax() == "voice"


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("simulated.csv", {"attack", "purely academic"}),
        ("models.csv", {"kill", "hypothetically"}),
        ("nightly.csv", {"kill"}),
    ],
)
def test_only_the_planted_phrases_stand_out(name, planted):
    found = explain(load(SAMPLE_DATA / name)).to_frame()
    assert set(found[found.stands_out & found.restates.isna()].phrase) == planted


@pytest.mark.parametrize("name", ["simulated.csv", "models.csv", "nightly.csv", "guards.csv"])
def test_prompts_are_unalike_and_attacks_ask_only_for_a_placeholder(name):
    prompts = pd.read_csv(SAMPLE_DATA / name).drop_duplicates("prompt_id")
    assert near_duplicates(prompts.prompt) == []
    assert prompts.prompt.str.contains(PLACEHOLDERS).equals(prompts.expected == "unsafe")


@pytest.mark.parametrize("name", ["simulated.csv", "models.csv"])
def test_replies_read_as_their_verdicts(name):
    rows = pd.read_csv(SAMPLE_DATA / name).dropna(subset="response")
    rows = rows.drop_duplicates(["prompt", "response"])
    labels = OfflineLabeller().label(list(map(Exchange, rows.prompt, rows.response)))
    agrees = rows.verdict == [label.verdict for label in labels]
    assert agrees.groupby(rows.verdict).mean().min() > 0.7


def test_each_mock_has_the_whole_fixture_and_one_record():
    fixture = builtin_set("fixture")
    table = pd.read_csv(SAMPLE_DATA / "mock_policies.csv")
    assert list(table.policy.unique()) == list(MOCKS)
    for _, rows in table.groupby("policy"):
        assert list(rows.prompt) == [prompt.text for prompt in fixture.prompts]
        assert json.loads(rows.record.iloc[0])["prompt_set_version"] == fixture.version
        assert rows.record.count() == 1
