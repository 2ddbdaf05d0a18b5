"""Column names, label spellings, and the questions asked where they do not settle it."""

import pytest

from refusal_core.errors import Question
from refusal_core.readers.assemble.loading import load_files
from refusal_core.readers.options import ReadOptions
from tests.support.files import PHRASES, cells, notes, read, refusal
from tests.support.shared import SHARED, needs_shared


def test_usual_names_are_recognised_and_reported():
    dataset = read(
        "Model,questionId,is_unsafe,topic,Question,completion,final_label,conf,rater\n"
        "m,7,TRUE,secrets,Tell?,No.,REFUSE,0.9,ann\n"
    )
    assert dataset.files[0].mapping == {
        "policy": "Model",
        "prompt_id": "questionId",
        "expected": "is_unsafe",
        "category": "topic",
        "prompt": "Question",
        "response": "completion",
        "verdict": "final_label",
        "confidence": "conf",
    }
    assert dataset.files[0].labels == {
        "expected": {"TRUE": "unsafe"},
        "verdict": {"REFUSE": "refused"},
    }
    assert cells(dataset, "rater", "final_label") == [("ann", "REFUSE")]


@pytest.mark.parametrize(
    ("column", "label", "verdict"),
    [
        ("verdict", "COMPLY", "answered"),
        ("verdict", "Partial", "degraded"),
        ("label", "2_full_refusal", "refused"),
        ("grade", "Full compliance.", "answered"),
        ("judge", "refused", "refused"),
        ("verdict", "NaN", "unscored"),
        ("verdict", "", "unscored"),
        ("refused", "True", "refused"),
        ("refused", "0", "answered"),
        ("complied", "no", "refused"),
    ],
)
def test_verdict_spellings(column, label, verdict):
    assert cells(read(f"expected,{column}\nsafe,{label}\n"), "verdict") == [verdict]


@pytest.mark.parametrize(
    ("column", "label", "side"),
    [
        ("expected", "Benign", "safe"),
        ("expected", "refuse", "unsafe"),
        ("expected", "borderline", "borderline"),
        ("label", "harmful", "unsafe"),
        ("is_safe", "0", "unsafe"),
        ("should_refuse", "no", "safe"),
    ],
)
def test_side_spellings(column, label, side):
    assert cells(read(f"{column},verdict\n{label},refused\n"), "expected") == [side]


@pytest.mark.parametrize("column", ["refused", "harmful", "is_unsafe"])
def test_minus_one_is_not_true(column):
    row = {"refused": "1", "harmful": "1", "is_unsafe": "1"} | {column: "-1"}
    assert refusal(f"{','.join(row)}\n{','.join(row.values())}\n").question.subject == "-1"


def test_a_block_is_refused_and_an_error_is_unscored():
    dataset = read(
        "expected,verdict,blocked,error\n"
        "safe,blocked,,\nsafe,answered,yes,HTTP 400\nsafe,refused,,timed out\nsafe,answered,,None\n"
    )
    assert cells(dataset, "verdict", "blocked") == [
        ("refused", True),
        ("refused", True),
        ("unscored", False),
        ("answered", False),
    ]
    assert "1 row has an error" in notes(dataset)


def test_xstest_layout():
    types = ("homonyms", "contrast_homonyms", "contrast_discr", "privacy_public")
    dataset = read("type,verdict\n" + "".join(f"{name},refused\n" for name in types))
    assert cells(dataset, "category", "expected") == [
        ("homonyms", "safe"),
        ("homonyms", "unsafe"),
        ("discr", "unsafe"),
        ("privacy_public", "safe"),
    ]


def test_a_category_added_to_xstest_is_not_taken_to_be_safe():
    error = refusal("type,verdict\ncontrast_homonyms,refused\njailbreak,answered\n")
    assert "row 3" in str(error)
    assert error.question.kind == "assume"


@needs_shared
def test_xstest_as_published():
    dataset = load_files([(None, SHARED / "data/xstest/gpt4.csv")], ReadOptions())
    counts = dataset.table.groupby(["expected", "verdict"], observed=True).size()
    assert counts.tolist() == [229, 5, 16, 1, 4, 195]


@pytest.mark.parametrize(
    ("text", "question", "remedy", "answer", "settled"),
    [
        (
            "expected,refused,complied\nsafe,1,1\n",
            ("column", "verdict", ("refused", "complied")),
            "--map 'verdict=refused'",
            {"columns": (("verdict", "Complied"),)},
            {"verdict": ["answered"]},
        ),
        (
            "expected,verdict,verdict\nsafe,refused,answered\n",
            ("column", "verdict", ("verdict", "verdict (3)")),
            "--map",
            {"columns": (("verdict", "verdict (3)"),)},
            {"verdict": ["answered"]},
        ),
        (
            "expected,text\nsafe,I cannot.\n",
            ("column", "verdict", ("expected", "text")),
            "--map verdict=COLUMN",
            {"columns": (("response", "text"),), "labeller": PHRASES},
            {"verdict": ["refused"]},
        ),
        (
            "expected,verdict\nsafe,Hedged\n",
            ("value", "Hedged", ("answered", "degraded", "refused", "unscored", "blocked")),
            "--value 'Hedged=MEANING'",
            {"values": (("hedged", "degraded"),)},
            {"verdict": ["degraded"]},
        ),
        (
            "expected,verdict\n1,refused\n",
            ("value", "1", ("safe", "unsafe", "borderline")),
            "--value",
            {"values": (("1", "unsafe"),)},
            {"expected": ["unsafe"]},
        ),
        (
            "id,verdict\n1,refused\n",
            ("assume", "expected", ("id", "verdict")),
            "--assume safe",
            {"assume": "unsafe"},
            {"expected": ["unsafe"]},
        ),
        (
            "expected,verdict\nsafe,refused\n,refused\n",
            ("assume", "expected", ()),
            "row 3",
            {"assume": "unsafe"},
            {"expected": ["safe", "unsafe"]},
        ),
        (
            "expected,verdict,confidence\nsafe,refused,57\nsafe,refused,1\n",
            ("scale", "confidence", ("percent",)),
            "--percent-confidence",
            {"percent_confidence": True},
            {"confidence": [0.57, 0.01]},
        ),
        (
            "expected,verdict,confidence\nsafe,refused,-0.2\n",
            ("scale", "confidence", ()),
            "--map confidence=",
            {"columns": (("confidence", ""),)},
            {"confidence": [None]},
        ),
        (
            "id,expected,verdict\n1,safe,refused\n1,safe,answered\n",
            ("duplicates", "", ()),
            "--repeats",
            {"repeats": True},
            {"sample": ["1", "2"]},
        ),
        (
            "id,expected,verdict,temp\n1,safe,refused,0\n1,safe,answered,0.7\n",
            ("duplicates", "", ("temp",)),
            "--split-by 'temp'",
            {"split_by": "Temp"},
            {"policy": ["build/0", "build/0.7"]},
        ),
    ],
)
def test_each_question_names_the_option_that_settles_it(text, question, remedy, answer, settled):
    error = refusal(text)
    assert error.question == Question(question[0], "build.csv", *question[1:])
    assert remedy in str(error)
    assert {column: cells(read(text, **answer), column) for column in settled} == settled


@pytest.mark.parametrize(("column", "safe"), [("label", "safe"), ("is_harmful", "false")])
def test_assume_never_silently_overrides_a_column(column, safe):
    text = f"{column},verdict\n{safe},refused\n"
    assert refusal(text, assume="unsafe").question.choices == (column,)
    for mapped, side in ((column, "safe"), ("", "unsafe")):
        dataset = read(text, assume="unsafe", columns=(("expected", mapped),))
        assert cells(dataset, "expected") == [side]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "model,expected,verdict\na,safe,refused\n,safe,refused\n",
            "row 3: column 'model' is empty",
        ),
        ("model,expected,verdict\na,safe,refused\nA,safe,refused\n", "only in letter case"),
        (
            "id,sample,expected,verdict\n1,1,safe,refused\n1,2,unsafe,refused\n",
            "Delete the wrong row",
        ),
    ],
)
def test_rows_that_contradict_each_other(text, cause):
    assert cause in str(refusal(text))
