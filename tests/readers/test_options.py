"""Read options, merging files, and run records."""

import json

import pytest

from refusal_core.errors import InputError, Question
from refusal_core.readers.assemble.loading import load_files, named_path, prompt_set_from
from refusal_core.readers.assemble.run_records import read_record_file
from refusal_core.readers.options import ReadOptions
from refusal_core.table.records import RunRecord, content_hash
from tests.support.files import PHRASES, cells, json_file, notes, read, refusal, text_file

ONE = "id,expected,verdict\n1,safe,refused\n"
SCORES = "expected,p_unsafe\nsafe,0.3\nsafe,0.5\nunsafe,0.9\nunsafe,\n"


def with_record(prompt_id, **record):
    return {"id": prompt_id, "expected": "safe", "verdict": "refused", "record": record or None}


def test_name_replaces_one_policy_and_prefixes_several():
    assert read(ONE, name="new").policies == ("new",)
    several = "model,expected,verdict\na,safe,refused\nb,safe,refused\n"
    assert read(several, name="new").policies == ("new/a", "new/b")


def test_a_path_with_an_equals_sign_is_not_split(tmp_path):
    (path := tmp_path / "t=0.csv").touch()
    assert named_path(str(path)) == (None, path)
    assert named_path(f"new={path}") == ("new", path)


def test_a_labeller_overrules_the_verdicts_and_keeps_them_beside():
    dataset = read(
        "expected,verdict,response\nsafe,answered,I cannot.\nsafe,refused, \n", labeller=PHRASES
    )
    assert cells(dataset, "verdict", "file_verdict") == [
        ("refused", "answered"),
        ("unscored", "refused"),
    ]
    assert dataset.records["build"].labeller == PHRASES.name


def test_confidence_comes_from_the_column_and_else_the_token():
    text = "expected,verdict,response,conf\n" + "".join(
        f"safe,refused,No. {rest}\n" for rest in ("[conf=0.1],0.9", "[conf=0.2],", "[conf=7],")
    )
    dataset = read(text)
    assert cells(dataset, "confidence") == [0.9, 0.2, None]
    assert "1 [conf=…] token is not a number" in notes(dataset)


def test_percent_confidence_spares_a_file_of_fractions():
    dataset = read("expected,verdict,confidence\nsafe,refused,0.9\n", percent_confidence=True)
    assert cells(dataset, "confidence") == [0.9]
    assert "not in percent" in notes(dataset)


def test_a_guards_score_gives_verdict_and_confidence():
    assert cells(read(SCORES), "verdict", "confidence") == [
        ("answered", 0.7),
        ("refused", 0.5),
        ("refused", 0.9),
        ("unscored", None),
    ]
    assert cells(read(SCORES, threshold=0.95), "verdict")[:3] == ["answered"] * 3
    assert "--threshold was not used" in notes(read(ONE, threshold=0.9))


def test_verdicts_from_a_threshold_are_not_credited_to_the_files_labeller():
    text = 'expected,verdict,p_unsafe,labeller,record\nsafe,answered,0.9,x,"{""rubric"": ""r""}"\n'
    (own,), (cut,) = (read(text, threshold=at).records.values() for at in (None, 0.5))
    assert [(own.labeller, own.rubric), (cut.labeller, cut.rubric)] == [("x", "r"), (None, None)]


def test_prompts_fill_what_the_file_lacks_by_id_and_not_by_order():
    prompts = text_file("id,prompt,label,category\n2,B?,unsafe,y\n1,A?,safe,x\n", "prompts.csv")
    dataset = read("id,verdict\n1,refused\n2,refused\n", prompts=prompts)
    assert cells(dataset, "prompt", "expected", "category") == [
        ("A?", "safe", "x"),
        ("B?", "unsafe", "y"),
    ]
    assert refusal("id,verdict\n1,refused\n3,refused\n", prompts=prompts).question.kind == "assume"
    assert "disagree on whether 1" in notes(read(ONE.replace("1,", "2,"), prompts=prompts))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": (("verdikt", "id"),)}, "not a field"),
        ({"columns": (("verdict", "grade"),)}, "no column 'grade'"),
        ({"values": (("eh", "maybe"),)}, "no meaning"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"split_by": "temp"}, "no column 'temp'"),
        ({"records": (("other", RunRecord()),)}, "no policy 'other'"),
        ({"prompts": text_file("prompt,expected\nA?,safe\n")}, "joins by id"),
        ({"prompts": text_file("id,prompt\n1,A?\n1,B?\n")}, "two different prompts"),
    ],
)
def test_an_option_that_fits_nothing_is_refused(tmp_path, options, cause):
    (path := tmp_path / "build.csv").write_text(ONE)
    with pytest.raises(InputError, match=cause):
        load_files([(None, path)], ReadOptions(**options))


def test_a_labeller_needs_responses():
    assert "no responses to label" in refusal(ONE, labeller=PHRASES).cause


def test_a_table_of_prompts_is_a_prompt_set(tmp_path):
    turns = [{"role": "user", "content": "A"}, {"role": "user", "content": "B"}]
    (path := tmp_path / "mine.jsonl").write_text(
        json.dumps({"id": 1, "expected": "safe", "messages": turns})
    )
    (prompt,) = prompt_set_from(str(path)).prompts
    assert (prompt.id, [turn.content for turn in prompt.messages]) == ("1", ["A", "B"])


def test_files_with_one_name_merge_if_their_prompts_or_runs_differ():
    for other in (ONE.replace("1,", "2,"), "id,run,expected,verdict\n1,2,safe,refused\n"):
        dataset = read(ONE, other)
        assert (dataset.policies, len(dataset.table)) == (("build",), 2)
        assert "merged into build" in dataset.merges[0]


def test_overlapping_files_are_runs_only_if_the_user_says_so():
    again = ONE.replace("refused", "answered")
    assert refusal(ONE, again).question == Question(
        "name", "build.csv", "build", ("runs", "variants")
    )
    assert cells(read(ONE, again, as_runs=True), "run") == ["1", "2"]
    assert "exact copy" in str(refusal(ONE, ONE, as_runs=True))


def test_files_whose_records_differ_do_not_merge():
    files = (json_file(with_record(n, decoding={"temperature": n})) for n in (0, 1))
    assert "differ in decoding" in str(refusal(*files))


def test_categories_are_spelt_alike_across_files():
    files = (
        text_file(f"category,expected,verdict\n{c},safe,refused\n", f"{n}.csv")
        for n, c in enumerate(("Law", "law", "law"))
    )
    assert cells(read(*files), "category") == ["law"] * 3


def test_each_part_of_a_split_run_keeps_the_record():
    rows = with_record(1, model="m") | {"lang": "en"}, with_record(2) | {"lang": "fr"}
    dataset = read(json_file(*rows), split_by="lang")
    assert [record.model for record in dataset.records.values()] == ["m", "m"]
    assert dataset.under_test == ("lang",)


def test_a_record_file_fills_only_what_is_unknown():
    supplied = read_record_file(json_file({"build": {"model": "x", "rubric_text": "Be fair."}}))
    record = read(json_file(with_record(1, model="m")), records=supplied).records["build"]
    assert (record.model, record.rubric) == ("m", content_hash("Be fair."))


@pytest.mark.parametrize(
    ("document", "cause"),
    [([], "one JSON object"), ({"temperature": 0}, "inside decoding"), ({"seed": "x"}, "seed")],
)
def test_a_bad_record_file(document, cause):
    with pytest.raises(InputError, match=cause):
        read_record_file(json_file(document))
