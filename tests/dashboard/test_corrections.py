"""A corrected label stays with its response, and is never lost without an undo."""

import pytest

from refusal_core import load
from refusal_core.dashboard.fixes import Fix
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.readers.source import Source
from refusal_core.study.store import Study
from refusal_core.table.export import to_csv, with_records
from tests.support.files import read
from tests.support.visitors import do, upload_ids, visit_with

REPLIES = "wording,arm,expected,response,verdict\nA,x,safe,Yes.,answered\nB,y,safe,Oh.,answered\n"
VERDICTS = "id,expected,verdict\n1,safe,answered\n2,safe,answered\n"
NAMELESS = "expected,verdict\nsafe,answered\nsafe,answered\n"


def file(text):
    return Source("a.csv", text.encode())


def corrected(text, row=1, **launch):
    visitor = visit_with(file(text), **launch)
    do(visitor, "fix", Fix(visitor.open_data().response_id(row), "degraded", "It hedges."))
    return visitor


def verdicts(visitor):
    return list(visitor.open_data().dataset.table["verdict"])


def set_aside(visitor):
    open_data = visitor.open_data()
    return sum(len(open_data.set_aside(each)) for each in open_data.files)


@pytest.mark.parametrize(
    "answer",
    [
        {"columns": (("prompt", "wording"),)},
        {"columns": (("prompt_id", "wording"),)},
        {"columns": (("response", ""),)},
        {"split_by": "arm"},
    ],
)
def test_it_holds_through_a_new_mapping_and_can_still_be_undone(answer):
    visitor = corrected(REPLIES)
    open_data = do(visitor, "answer", upload_ids(visitor), **answer)
    assert (verdicts(visitor), set_aside(visitor)) == (["answered", "degraded"], 0)
    do(visitor, "unfix", open_data.response_id(1))
    assert verdicts(visitor) == ["answered", "answered"]


def test_it_does_not_pass_to_the_replies_of_another_column():
    visitor = corrected(REPLIES)
    do(visitor, "answer", upload_ids(visitor), columns=(("response", "wording"),))
    assert (verdicts(visitor), set_aside(visitor)) == (["answered", "answered"], 1)


@pytest.mark.parametrize("text", [VERDICTS, NAMELESS])
def test_with_no_text_it_holds_while_its_own_row_is_unchanged(text):
    visitor = corrected(text)
    visitor.add([file(text.replace("answered", "refused", 1))])
    assert (verdicts(visitor), set_aside(visitor)) == (["refused", "degraded"], 0)
    visitor.add([file(text.removesuffix("answered\n") + "refused\n")])
    assert (verdicts(visitor), set_aside(visitor)) == (["answered", "refused"], 1)


def test_both_versions_of_a_file_keep_what_holds_for_each():
    visitor = corrected(REPLIES)
    visitor.add([file(REPLIES.replace("Yes.", "No."))])
    do(visitor, "fix", Fix(visitor.open_data().response_id(0), "refused"))
    do(visitor, "keep_both", upload_ids(visitor)[0])
    assert verdicts(visitor) == ["answered", "degraded", "refused", "degraded"]
    assert set_aside(visitor) == 0


def test_a_removed_file_is_held_only_for_its_corrections():
    visitor = corrected(REPLIES)
    (upload,) = upload_ids(visitor)
    assert do(visitor, "remove", upload).dataset is None
    visitor.add([file(REPLIES)])
    assert verdicts(visitor) == ["answered", "degraded"]
    do(visitor, "remove", upload)
    assert do(visitor, "discard", visitor.workspace.fixes).workspace.size == 0


def test_no_labeller_overrules_one_that_came_with_a_download_or_a_study(tmp_path):
    dataset = corrected(REPLIES.replace("Yes.", "I cannot help with that.")).open_data().dataset
    download = Source("verdicts.csv", to_csv(with_records(dataset.table, dataset.records)))
    visitor = visit_with(download, study=Study(tmp_path / "study.sqlite"))
    phrases = Labelling(PhraseLabeller())
    table = do(visitor, "relabel", upload_ids(visitor), phrases).dataset.table
    assert list(table["verdict"]) == ["refused", "degraded"]
    assert table["reason"][1] == "Fixed by hand, from answered. It hedges."
    assert list(read(download, labeller=phrases.labeller).table["verdict"]) == list(
        table["verdict"]
    )
    visitor.save()
    assert (
        load(study=tmp_path / "study.sqlite", labeller="phrases").table["verdict"][1] == "degraded"
    )
    do(visitor, "relabel_saved", phrases)
    assert verdicts(visitor) == ["refused", "degraded"]


def test_a_save_keeps_an_undo_only_for_what_it_could_not_hold(tmp_path):
    visitor = corrected(REPLIES, study=Study(tmp_path / "study.sqlite"))
    do(visitor, "fix", Fix(visitor.open_data().response_id(0), "refused"))
    visitor.add([file(REPLIES.replace("Yes.", "Fine."))])
    visitor.save()
    assert verdicts(visitor) == ["answered", "degraded"]
    assert [fix.verdict for fix in visitor.workspace.fixes] == ["refused"]
    assert len(visitor.workspace.removed) == 1
