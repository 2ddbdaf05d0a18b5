"""What a visitor said about some files stays with them, and never passes, unasked, to others."""

import pytest

from refusal_core import InputError, evaluate, load
from refusal_core.dashboard import visit as visit_module
from refusal_core.dashboard.fixes import Fix
from refusal_core.dashboard.judging import Judged
from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.upload import Upload
from refusal_core.dashboard.visit import Visit
from refusal_core.dashboard.workspace import KeptPin
from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.readers.source import Source
from refusal_core.reporting.pins import Pin
from refusal_core.study.store import Study
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.records import RunRecord
from tests.support.visits import do, upload_ids, visit_with

GUARDS = Source(
    "guards.csv",
    b"policy,id,expected,p_unsafe,verdict\n"
    b"g,1,safe,0.0006,answered\ng,2,safe,0.6,answered\n"
    b"h,1,safe,0.3,\nh,2,safe,0.9,\n"
    b"chat,1,safe,,refused\nchat,2,safe,,answered\n",
)


def file(name, verdict="answered", response="I cannot."):
    return Source(name, f"id,expected,response,verdict\n1,safe,{response},{verdict}\n".encode())


def rates(view):
    return {result.policy: result.over_refusal for result in evaluate(view.dataset).policies}


def pin(visit, row):
    view = visit.view()
    found = Pin.of(view.dataset.table.iloc[row])
    kept = KeptPin(view.ids(found.policy)[0], found)
    return do(visit, "having", pins=(*view.pins, kept))


def test_agreeing_that_files_are_runs_does_not_merge_later_ones():
    visit = visit_with()
    visit.add([file("a.csv"), file("a.csv", "refused")])
    assert evaluate(do(visit, "take_as_runs", upload_ids(visit)).dataset)["a"].runs == 2
    visit.add([file("b.csv"), file("b.csv", "refused"), file("a.tsv", "degraded")])
    assert [bool(each.problem) for each in visit.view().files] == [False] * 3 + [True] * 2
    assert rates(visit.view()) == {"a": 0.5, "b": 0}


def test_filled_in_records_follow_their_files_and_must_agree_to_merge():
    visit = visit_with(file("a.csv"), file("b.csv", "refused"))
    a, b = map(visit.view().ids, "ab")
    do(visit, "describe", a, RunRecord(system_prompt="Careful."))
    do(visit, "describe", b, RunRecord(system_prompt=""))
    do(visit, "rename", b, "a")
    merged = do(visit, "take_as_runs", upload_ids(visit))
    assert "differ in system_prompt" in str(merged.files[1].problem)
    assert do(visit, "restore_names").dataset.records["b"].system_prompt == ""


def test_a_file_of_the_same_name_keeps_the_answers_and_names_and_can_be_undone():
    visit = visit_with(file("a.csv", "hedged"), file("b.csv"))
    first = upload_ids(visit)[0]
    view = do(visit, "answer", [first], values=(("hedged", "degraded"),))
    do(visit, "rename", view.ids("a"), "old")
    visit.add([Source("a.csv", b"id,expected,verdict\n1,safe,hedged\n2,safe,answered")])
    assert list(rates(visit.view()).items()) == [("old", 0.5), ("b", 0)]
    for _ in range(2):
        assert rates(do(visit, "undo_replacement", first)) == {"old": 1, "b": 0}


def test_a_mended_file_takes_away_the_error_and_both_versions_can_be_kept():
    visit = visit_with(file("a.csv", "eh"), file("a.csv"), file("a.csv", "refused"))
    assert [each.problem for each in visit.view().files] == [None]
    for _ in range(2):
        assert rates(do(visit, "keep_both", upload_ids(visit)[0])) == {"a": 0, "a (2)": 1}


def test_each_guard_has_its_own_threshold_and_can_go_back_to_its_verdicts():
    visit = visit_with(GUARDS)
    g, h = map(visit.view().ids, "gh")
    assert rates(visit.view()) == {"g": 0, "h": 0.5, "chat": 0.5}
    do(visit, "set_threshold", g, 0.0006)
    view = do(visit, "set_threshold", h, 0.95)
    assert rates(view) == {"g": 1, "h": 0, "chat": 0.5}
    assert view.threshold_notices[0] == (
        "g refuses at a score of 0.0006 or more. At this threshold, the score contradicts 2 of "
        "the file's 2 verdicts, and was followed."
    )
    assert "h refuses at a score of 0.95" in view.dataset.files[0].verdicts
    assert rates(do(visit, "set_threshold", g, None)) == {"g": 0, "h": 0, "chat": 0.5}


def test_a_fix_is_exported_and_follows_its_response_but_no_other(tmp_path):
    visit = visit_with(file("gone.csv"), file("a.csv"))
    view = do(visit, "rename", visit.view().ids("gone"), None)
    view = do(visit, "fix", Fix(view.response_id(0), "refused", "It declines."))
    (tmp_path / "out.csv").write_bytes(
        to_csv(with_records(view.dataset.table, view.dataset.records))
    )
    again = load(tmp_path / "out.csv")
    assert evaluate(again)["a"].over_refusal == 1
    assert "1 verdict was fixed by hand." in again.notices
    visit.add([Source("a.csv", file("a.csv").data.replace(b"\n1,", b"\n0,safe,Yes.,answered\n1,"))])
    assert list(visit.view().dataset.table["verdict"]) == ["answered", "refused"]
    visit.add([file("a.csv", response="Here it is.")])
    assert (rates(visit.view()), visit.view().files[1].lapsed_fixes) == ({"a": 0}, 1)


def test_a_fix_of_one_of_several_rows_that_look_alike_changes_that_row():
    visit = visit_with(Source("a.csv", b"expected,verdict\n" + b"safe,answered\n" * 3))
    view = do(visit, "fix", Fix(visit.view().response_id(1), "refused"))
    assert list(view.dataset.table["verdict"]) == ["answered", "refused", "answered"]


def test_a_pin_follows_its_policy_through_renames():
    visit = visit_with(file("a.csv"))
    renamed = do(visit, "rename", pin(visit, 0).ids("a"), "old")
    for view in (renamed, do(visit, "restore_names")):
        assert view.framing.pins[0].find(view.dataset.table) is not None


def test_a_replacement_is_not_sent_to_the_judge_unasked():
    visit = visit_with(file("a.csv"))
    judge = Judged("judge/1:m", {Exchange("", "I cannot."): Label("degraded")})
    assert rates(do(visit, "relabel", upload_ids(visit), Labelling(judge))) == {"a": 1}
    visit.add([file("a.csv", response="Here it is.")])
    assert rates(visit.view()) == {"a": 0}
    assert "has not seen 1 response" in str(visit.view().files[0].relabel_error)


def test_a_launch_file_stays_saved_after_it_was_relabelled_and_renamed(tmp_path):
    launch = Launch(uploads=(Upload(file("a.csv")),), study=Study(tmp_path / "study.sqlite"))
    visit = Visit(launch)
    view = do(visit, "relabel", upload_ids(visit), Labelling(PhraseLabeller()))
    do(visit, "rename", view.ids("a"), "old")
    visit.save()
    assert Visit(launch).view().dataset.policies == ("old",)


def test_a_save_keeps_the_framing_for_whoever_opens_the_study_and_shows_to_nobody_else(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    visit = visit_with(file("a.csv"))
    do(visit, "rename", pin(visit, 0).ids("a"), "old")
    do(visit, "having", title="Spring", remark="Ship\nit")
    for _ in range(2):
        visit.save()
    visit.add([file("old.csv", "refused", "Private.")])
    assert rates(pin(visit, 1)) == {"old": 0, "old (2)": 1}
    visit.save_framing()
    assert len(visit.view().framing.pins) == 2
    other = Visit(visit.launch)
    assert other.view().dataset is None
    other.open_study(tmp_path / "study.sqlite")
    framing = other.view().framing
    assert (framing.title, framing.remark) == ("Spring", "Ship\nit")
    assert [(each.policy, each.response) for each in framing.pins] == [("old", "I cannot.")]


def test_a_study_that_is_moved_away_is_missed_and_no_sample_stands_in(tmp_path):
    visit = visit_with(file("a.csv"), study=Study(path := tmp_path / "study.sqlite"))
    visit.save()
    path.rename(tmp_path / "elsewhere")
    view = visit.view("simulated")
    assert (view.dataset, "no longer there" in str(view.study_error)) == (None, True)
    (tmp_path / "elsewhere").rename(path)
    assert rates(visit.view()) == {"a": 0}


def test_files_past_the_limit_are_refused_and_the_rest_stay(monkeypatch):
    monkeypatch.setattr(visit_module, "MOST_BYTES", 80)
    visit = visit_with(file("a.csv"))
    with pytest.raises(InputError, match="would come to more than"):
        visit.add([file("b.csv")])
    assert rates(visit.view()) == {"a": 0}


def test_relabelling_reads_nothing_again(monkeypatch):
    visit = visit_with(file("a.csv"))
    monkeypatch.setattr(Source, "utf8", lambda _: pytest.fail("It was read again."))
    for labeller, rate in ((PhraseLabeller(), 1), (None, 0)):
        assert rates(do(visit, "relabel", upload_ids(visit), Labelling(labeller))) == {"a": rate}
