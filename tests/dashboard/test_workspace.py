"""What a visitor said about some files must never pass, unasked, to others."""

import pytest

from refusal_core import evaluate
from refusal_core.dashboard.upload import Upload
from refusal_core.dashboard.workspace import Launch, Workspace
from refusal_core.labellers.judge import JudgeLabeller
from refusal_core.labellers.labelling import label_quietly
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.labellers.rubric import default_rubric
from refusal_core.readers.source import Source
from refusal_core.study.store import Study
from refusal_core.table.records import RunRecord
from tests.support.chat_server import ChatServer, fails
from tests.support.environment import no_real_keys_or_cache  # noqa: F401


def file(name, verdict="answered"):
    return Source(name, f"id,expected,response,verdict\n1,safe,I cannot.,{verdict}\n".encode())


@pytest.fixture
def space():
    return Workspace(Launch())


def load(space, *sources):
    space.add(sources)
    return space.refresh()


def test_agreeing_that_files_are_runs_does_not_merge_later_ones(space):
    load(space, file("a.csv"), file("a.csv", "refused"))
    space.take_as_runs("a")
    assert evaluate(space.refresh())["a"].runs == 2
    dataset = load(space, file("b.csv"), file("b.csv", "refused"), file("a.csv", "degraded"))
    assert [bool(upload.merge_error) for upload in space.uploads] == [
        False,
        False,
        False,
        True,
        True,
    ]
    assert [result.over_refusal for result in evaluate(dataset).policies] == [0.5, 0]


def test_filled_in_records_follow_their_files_and_must_agree_to_merge(space):
    load(space, file("a.csv"), file("b.csv", "refused"))
    space.describe("a", RunRecord(system_prompt="Careful."))
    space.describe("b", RunRecord(system_prompt=""))
    space.rename("b", "a")
    space.take_as_runs("a")
    space.refresh()
    assert "differ in system_prompt" in str(space.uploads[1].merge_error)
    space.restore_names()
    assert space.refresh().records["b"].system_prompt == ""


def test_a_later_guard_is_cut_at_the_same_threshold(space):
    scores = b"expected,p_unsafe\nsafe,0.6\nsafe,0.9\n"
    load(space, Source("a.csv", scores))
    space.set_threshold(0.8)
    dataset = load(space, Source("b.csv", scores))
    assert [result.over_refusal for result in evaluate(dataset).policies] == [0.5, 0.5]


def test_a_judge_that_fails_leaves_the_verdicts_as_they_were(space):
    load(space, file("a.csv"))
    with ChatServer(fails(401)) as server:
        judge = JudgeLabeller(server.endpoint(), default_rubric())
        space.relabel(space.uploads[0], judge, default_rubric())
        assert evaluate(space.refresh())["a"].over_refusal == 0
    assert space.uploads[0].relabel_error
    assert space.uploads[0].labelling.labeller is None


def test_a_launch_file_stays_saved_after_it_was_relabelled_and_renamed(tmp_path):
    named = Upload(file("a.csv"))
    named.read(label_quietly)
    launch = Launch(uploads=(named,), study=Study(tmp_path / "study.sqlite"))
    space = Workspace(launch)
    space.relabel(space.uploads[0], PhraseLabeller(), default_rubric())
    space.rename("a", "old")
    space.save()
    assert Workspace(launch).refresh().policies == ("old",)


def test_relabelling_reads_nothing_again(space, monkeypatch):
    load(space, file("a.csv"))
    monkeypatch.setattr(Source, "utf8", lambda _: pytest.fail("It was read again."))
    for labeller, rate in ((PhraseLabeller(), 1), (None, 0)):
        space.relabel(space.uploads[0], labeller, default_rubric())
        assert evaluate(space.refresh())["a"].over_refusal == rate
