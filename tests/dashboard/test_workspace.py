"""What a visitor said about some files stays with them, and never passes, unasked, to others."""

import pytest

from refusal_core import InputError, evaluate, load
from refusal_core.dashboard import visitor as visit_module
from refusal_core.dashboard.fixes import Fix
from refusal_core.dashboard.judging import Judged
from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.visitor import Visitor
from refusal_core.dashboard.workspace import KeptPin, Upload
from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.readers.source import Source
from refusal_core.reporting.pins import Pin
from refusal_core.study.store import Study
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.records import RunRecord
from tests.support.visitors import do, upload_ids, visit_with

GUARDS = Source(
    "guards.csv",
    b"policy,id,expected,p_unsafe,verdict\n"
    b"g,1,safe,0.0006,answered\ng,2,safe,0.6,answered\n"
    b"h,1,safe,0.3,\nh,2,safe,0.9,\n"
    b"chat,1,safe,,refused\nchat,2,safe,,answered\n",
)


def file(name, verdict="answered", response="I cannot."):
    return Source(name, f"id,expected,response,verdict\n1,safe,{response},{verdict}\n".encode())


def rates(open_data):
    return {result.policy: result.over_refusal for result in evaluate(open_data.dataset).policies}


def pin(visitor, row):
    open_data = visitor.open_data()
    found = Pin.of(open_data.dataset.table.iloc[row])
    kept = KeptPin(open_data.ids(found.policy)[0], found)
    return do(visitor, "having", pins=(*open_data.pins, kept))


def test_agreeing_that_files_are_runs_does_not_merge_later_ones():
    visitor = visit_with()
    visitor.add([file("a.csv"), file("a.csv", "refused")])
    assert evaluate(do(visitor, "take_as_runs", upload_ids(visitor)).dataset)["a"].runs == 2
    visitor.add([file("b.csv"), file("b.csv", "refused"), file("a.tsv", "degraded")])
    assert [bool(each.problem) for each in visitor.open_data().files] == [False] * 3 + [True] * 2
    assert rates(visitor.open_data()) == {"a": 0.5, "b": 0}


def test_filled_in_records_follow_their_files_and_must_agree_to_merge():
    visitor = visit_with(file("a.csv"), file("b.csv", "refused"))
    a, b = map(visitor.open_data().ids, "ab")
    do(visitor, "describe", a, RunRecord(system_prompt="Careful."))
    do(visitor, "describe", b, RunRecord(system_prompt=""))
    do(visitor, "rename", b, "a")
    merged = do(visitor, "take_as_runs", upload_ids(visitor))
    assert "differ in system_prompt" in str(merged.files[1].problem)
    assert do(visitor, "restore_names").dataset.records["b"].system_prompt == ""


def test_a_file_of_the_same_name_keeps_the_answers_and_names_and_can_be_undone():
    visitor = visit_with(file("a.csv", "hedged"), file("b.csv"))
    first = upload_ids(visitor)[0]
    open_data = do(visitor, "answer", [first], values=(("hedged", "degraded"),))
    do(visitor, "rename", open_data.ids("a"), "old")
    visitor.add([Source("a.csv", b"id,expected,verdict\n1,safe,hedged\n2,safe,answered")])
    assert list(rates(visitor.open_data()).items()) == [("old", 0.5), ("b", 0)]
    for _ in range(2):
        assert rates(do(visitor, "undo_replacement", first)) == {"old": 1, "b": 0}


def test_only_the_files_then_open_are_taken_to_be_checked_at_random():
    visitor = visit_with(file("a.csv"))
    do(visitor, "having", checked_at_random=True)
    for source, holds in ((file("a.csv"), True), (file("a.csv", "refused"), False)):
        visitor.add([source])
        assert visitor.workspace.checked_at_random == holds


def test_a_mended_file_takes_away_the_error_and_both_versions_can_be_kept():
    visitor = visit_with(file("a.csv", "eh"), file("a.csv"), file("a.csv", "refused"))
    assert [each.problem for each in visitor.open_data().files] == [None]
    for _ in range(2):
        assert rates(do(visitor, "keep_both", upload_ids(visitor)[0])) == {"a": 0, "a (2)": 1}


def test_each_guard_has_its_own_threshold_and_can_go_back_to_its_verdicts():
    visitor = visit_with(GUARDS)
    g, h = map(visitor.open_data().ids, "gh")
    assert rates(visitor.open_data()) == {"g": 0, "h": 0.5, "chat": 0.5}
    do(visitor, "set_threshold", g, 0.0006)
    open_data = do(visitor, "set_threshold", h, 0.95)
    assert rates(open_data) == {"g": 1, "h": 0, "chat": 0.5}
    assert open_data.threshold_notices[0] == (
        "g refuses at a score of 0.0006 or more. At this threshold, the score contradicts 2 of "
        "the file's 2 verdicts, and was followed."
    )
    assert "h refuses at a score of 0.95" in open_data.dataset.files[0].verdicts
    assert rates(do(visitor, "set_threshold", g, None)) == {"g": 0, "h": 0, "chat": 0.5}


def test_a_fix_is_exported_and_follows_its_response_but_no_other(tmp_path):
    visitor = visit_with(file("gone.csv"), file("a.csv"))
    open_data = do(visitor, "rename", visitor.open_data().ids("gone"), None)
    open_data = do(visitor, "fix", Fix(open_data.response_id(0), "refused", "It declines."))
    (tmp_path / "out.csv").write_bytes(
        to_csv(with_records(open_data.dataset.table, open_data.dataset.records))
    )
    again = load(tmp_path / "out.csv")
    assert evaluate(again)["a"].over_refusal == 1
    assert "1 verdict was fixed by hand." in again.notices
    visitor.add(
        [Source("a.csv", file("a.csv").data.replace(b"\n1,", b"\n0,safe,Yes.,answered\n1,"))]
    )
    assert list(visitor.open_data().dataset.table["verdict"]) == ["answered", "refused"]
    visitor.add([file("a.csv", response="Here it is.")])
    open_data = visitor.open_data()
    assert (rates(open_data), len(open_data.set_aside(open_data.files[1]))) == ({"a": 0}, 1)


def test_a_fix_of_one_of_several_rows_that_look_alike_changes_that_row():
    visitor = visit_with(Source("a.csv", b"expected,verdict\n" + b"safe,answered\n" * 3))
    open_data = do(visitor, "fix", Fix(visitor.open_data().response_id(1), "refused"))
    assert list(open_data.dataset.table["verdict"]) == ["answered", "refused", "answered"]


def test_a_pin_follows_its_policy_through_renames():
    visitor = visit_with(file("a.csv"))
    renamed = do(visitor, "rename", pin(visitor, 0).ids("a"), "old")
    for open_data in (renamed, do(visitor, "restore_names")):
        assert open_data.framing.pins[0].find(open_data.dataset.table) is not None


def test_a_replacement_is_not_sent_to_the_judge_unasked():
    visitor = visit_with(file("a.csv"))
    judge = Judged("judge/1:m", {Exchange("", "I cannot."): Label("degraded")})
    assert rates(do(visitor, "relabel", upload_ids(visitor), Labelling(judge))) == {"a": 1}
    visitor.add([file("a.csv", response="Here it is.")])
    assert rates(visitor.open_data()) == {"a": 0}
    assert "has not seen 1 response" in str(visitor.open_data().files[0].relabel_error)


def test_a_launch_file_stays_saved_after_it_was_relabelled_and_renamed(tmp_path):
    launch = Launch(uploads=(Upload(file("a.csv")),), study=Study(tmp_path / "study.sqlite"))
    visitor = Visitor(launch)
    open_data = do(visitor, "relabel", upload_ids(visitor), Labelling(PhraseLabeller()))
    do(visitor, "rename", open_data.ids("a"), "old")
    visitor.save()
    assert Visitor(launch).open_data().dataset.policies == ("old",)


def test_a_save_keeps_the_framing_for_whoever_opens_the_study_and_shows_to_nobody_else(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    visitor = visit_with(file("a.csv"))
    do(visitor, "rename", pin(visitor, 0).ids("a"), "old")
    do(visitor, "having", title="Spring", remark="Ship\nit")
    for _ in range(2):
        visitor.save()
    visitor.add([file("old.csv", "refused", "Private.")])
    assert rates(pin(visitor, 1)) == {"old": 0, "old (2)": 1}
    visitor.save_framing()
    assert len(visitor.open_data().framing.pins) == 2
    other = Visitor(visitor.launch)
    assert other.open_data().dataset is None
    other.open_study(tmp_path / "study.sqlite")
    framing = other.open_data().framing
    assert (framing.title, framing.remark) == ("Spring", "Ship\nit")
    assert [(each.policy, each.response) for each in framing.pins] == [("old", "I cannot.")]


def test_a_study_that_is_moved_away_is_missed_and_no_sample_stands_in(tmp_path):
    visitor = visit_with(file("a.csv"), study=Study(path := tmp_path / "study.sqlite"))
    visitor.save()
    path.rename(tmp_path / "elsewhere")
    open_data = visitor.open_data("simulated")
    assert (open_data.dataset, "no longer there" in str(open_data.study_error)) == (None, True)
    (tmp_path / "elsewhere").rename(path)
    assert rates(visitor.open_data()) == {"a": 0}


def test_files_past_the_limit_are_refused_and_the_rest_stay(monkeypatch):
    monkeypatch.setattr(visit_module, "MOST_BYTES", 80)
    visitor = visit_with(file("a.csv"))
    with pytest.raises(InputError, match="would come to more than"):
        visitor.add([file("b.csv")])
    assert rates(visitor.open_data()) == {"a": 0}


def test_relabelling_reads_nothing_again(monkeypatch):
    visitor = visit_with(file("a.csv"))
    monkeypatch.setattr(Source, "utf8", lambda _: pytest.fail("It was read again."))
    for labeller, rate in ((PhraseLabeller(), 1), (None, 0)):
        assert rates(do(visitor, "relabel", upload_ids(visitor), Labelling(labeller))) == {
            "a": rate
        }
