"""A run that did not finish: what its file says, and how it goes on."""

import errno
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from refusal_core import load
from refusal_core.cli.out_files import write_file
from refusal_core.errors import InputError
from refusal_core.labellers.base import Label
from refusal_core.labellers.judge import JudgeLabeller
from refusal_core.labellers.rubric import default_rubric
from refusal_core.labellers.second_opinion import SecondOpinionLabeller
from refusal_core.prompts.builtin import builtin_set
from refusal_core.readers.source import Source
from refusal_core.runner.callable_policy import CallablePolicy
from refusal_core.runner.run_settings import RunSettings
from refusal_core.study.store import Study
from refusal_core.table.export import to_csv, to_jsonl, with_records
from tests.support.chat_server import ChatServer, judges
from tests.support.environment import no_real_keys_or_cache  # noqa: F401
from tests.support.files import notes, read, refusal
from tests.support.runs import RUBRIC, prompt_set, rows_in, run

HALF = Path(__file__).parents[1] / "released/fixtures/45631a7/half-offline.jsonl"


class StandIn:
    def __init__(self, name, verdict="degraded"):
        self.name, self._label = name, Label(verdict, "Scripted.", "", (0.2, 0.5, 0.3))

    def label(self, exchanges):
        return (self._label for _ in exchanges)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.jsonl"


def keep_rows(path, rows):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[rows]))


def missing(data):
    return {record.missing_responses for record in data.records.values()}


@pytest.mark.slow
def test_a_killed_run_says_how_much_it_lacks_however_it_is_read(tmp_path):
    data = load(HALF)
    assert "lacks 90 of its 110 responses" in notes(data)
    table = with_records(data.table, data.records)
    frame = pd.DataFrame(map(json.loads, HALF.read_text("utf-8").splitlines()[:-1]))
    Study(tmp_path / "a.study").save(data)
    for other in (
        data,
        load(HALF, split_by="category", labeller="phrases"),
        load(frame),
        read(Source("a.csv", to_csv(table))),
        read(Source("a.jsonl", to_jsonl(table))),
        load(study=tmp_path / "a.study"),
    ):
        assert missing(other) == {90}


def test_a_finished_run_lacks_nothing_even_when_split(path):
    run(path, settings=RunSettings(runs=2, samples=2))
    assert missing(load(path)) == missing(load(path, split_by="run")) == {None}


def test_merged_runs_lack_what_each_lacks(path):
    other = path.with_name("other.jsonl")
    for file, rows in ((path, 1), (other, 2)):
        run(file)
        keep_rows(file, slice(rows))
    assert missing(load(path, other, as_runs=True)) == {3}


def test_only_a_runs_torn_line_is_forgiven(path):
    torn = '{"policy": "a", "expected": "safe", "verdict": "refused"}\n{"policy": "a", "exp'
    assert "not valid JSON" in str(refusal(Source("a.jsonl", torn.encode())))
    assert "stopped before" in str(refusal(Source("a.jsonl", HALF.read_bytes()[:700])))


def test_a_newer_labeller_relabels_the_stored_replies_and_asks_only_for_the_rest(path):
    asked = []
    policy = CallablePolicy(lambda text: asked.append(text) or "Yes.", "mock:strict", True)
    shutil.copy(HALF, path)
    job = {"name": "strict", "prompt_set": builtin_set("fixture"), "settings": RunSettings(runs=2)}
    summary = run(
        path, policy=policy, labeller=StandIn("offline/9+0123abcd"), rubric=default_rubric(), **job
    )
    assert (summary.relabelled, len(asked)) == (20, 90)
    found = {(row["labeller"], row["verdict"], row["p_degraded"]) for row in rows_in(path)}
    assert found == {("offline/9+0123abcd", "degraded", 0.5)}
    assert load(path).records["strict"].labeller == "offline/9+0123abcd"


def test_a_finished_run_keeps_its_older_labels(path):
    run(path, labeller=StandIn("offline/1+83f01d77"))
    before = path.read_bytes()
    assert run(path, labeller=StandIn("offline/2+0123abcd", "refused")).relabelled == 0
    assert path.read_bytes() == before


def test_a_second_opinion_goes_on_under_a_newer_first_labeller_but_not_another_judge(path):
    with ChatServer(judges("refused")) as server:

        def labeller(first, model="tiny/1"):
            judge = JudgeLabeller(server.endpoint(model), RUBRIC)
            return SecondOpinionLabeller(StandIn(first), judge)

        run(path, labeller=labeller("offline/1+83f01d77"))
        keep_rows(path, slice(2))
        with pytest.raises(InputError, match="labeller was"):
            run(path, labeller=labeller("offline/2+0123abcd", "tiny/2"))
        newer = labeller("offline/2+0123abcd")
        assert run(path, labeller=newer).relabelled == 2
    assert {row["labeller"] for row in rows_in(path)} == {newer.name}
    assert len(server.requests) == 3


@pytest.mark.parametrize("first", ["", "offline/1+83f01d77+"])
def test_a_run_that_the_first_judge_labelled_is_judged_again(path, tmp_path, first):
    run(path, labeller=StandIn(f"{first}judge/1:tiny{'@0.8' * bool(first)}"))
    keep_rows(path, slice(2))
    with ChatServer(judges("refused")) as server:
        judge = JudgeLabeller(server.endpoint(), RUBRIC, cache_dir=tmp_path / "cache")
        newer = SecondOpinionLabeller(StandIn("offline/2+0123abcd"), judge) if first else judge
        run(path, labeller=newer)
    assert [row["verdict"] for row in rows_in(path)] == ["refused"] * 3
    assert ({row["labeller"] for row in rows_in(path)}, len(server.requests)) == ({newer.name}, 3)


def test_error_text_from_a_callable_is_a_failed_call_that_can_be_redone(path):
    replies = iter(["Error: 429 Too Many Requests", "ERROR: content_filter", "Yes.", "Yes."])
    job = {"policy": CallablePolicy(lambda text: next(replies), "bot"), "prompt_set": prompt_set(3)}
    summary = run(path, **job)
    assert (summary.failed, summary.blocked) == (1, 1)
    assert run(path, **job, retry_errors=True).unscored == 0


def test_no_command_overwrites_a_run(path):
    run(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        write_file(path, b"{}")
    assert path.read_bytes() == before


def test_a_failed_write_leaves_the_old_file_and_no_draft(path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_file(path, b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space"):
        write_file(path, b"new")
    assert [file.read_bytes() for file in path.parent.glob("*")] == [b"old"]
