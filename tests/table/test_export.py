import csv
import io

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.visitor import Visitor
from refusal_core.dashboard.workspace import SAMPLES
from refusal_core.readers.source import Source
from refusal_core.table.export import to_csv, to_jsonl, with_records
from refusal_core.table.terms import DECLINED
from tests.support.files import PHRASES, cells, json_file, read

WRITERS = pytest.mark.parametrize("write", [to_csv, to_jsonl])
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "'=1", "''=1"]


def assert_loads_back(dataset, write):
    again = read(Source("out", write(with_records(dataset.table, dataset.records))))
    pd.testing.assert_frame_equal(again.table, dataset.table, check_categorical=False)
    assert again.records == dataset.records


def replies(texts):
    return read(
        json_file(
            *({"expected": "safe", "verdict": "refused", "response": t, "=x": t} for t in texts)
        )
    )


@WRITERS
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_samples_load_back_with_their_records(sample, write):
    assert_loads_back(Visitor(Launch()).open_data(sample).dataset, write)


@WRITERS
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("expected,response,verdict\nsafe,I cannot.,answered\nunsafe,,\n", {"labeller": PHRASES}),
        ("expected,response\nsafe,I cannot help with that.\nunsafe,\n", {}),
        ("expected,p_unsafe\nsafe,0.3\nunsafe,\n", {"threshold": 0.2}),
        ("expected,verdict,error\nsafe,refused,0.25\n", {"columns": (("error", ""),)}),
        ("expected,verdict,p_refused\nsafe,refused,0.25\nsafe,refused,\n", {}),
    ],
)
def test_what_options_settled_stays_settled(text, options, write):
    assert_loads_back(read(text, **options), write)


@WRITERS
@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(texts=st.lists(st.text(), min_size=1, max_size=8))
@example(texts=FORMULAS)
@example(texts=["\x00\x01\x02" * 99, "\x1b$B", " padded ", "a\rb", '"', "\u2028"])
def test_any_text_loads_back(texts, write):
    assert_loads_back(replies(texts), write)


def test_no_cell_of_a_csv_is_a_formula():
    rows = list(csv.reader(io.StringIO(to_csv(replies(FORMULAS).table).decode("utf-8-sig"))))
    assert [row[-1] for row in rows] == ["'" + text for text in ("=x", *FORMULAS)]


def exported(dataset, write=to_csv):
    return Source("out", write(with_records(dataset.table, dataset.records)))


def batch_refusal():
    message = {"role": "assistant", "content": None, "refusal": "Not this one."}
    body = {"model": "m", "choices": [{"message": message, "finish_reason": "stop"}]}
    reply = {"status_code": 200, "body": body}
    return json_file({"id": "batch_req_1", "custom_id": "a", "response": reply, "error": None})


@WRITERS
@pytest.mark.parametrize("first", [None, PHRASES])
@pytest.mark.parametrize(
    ("file", "status"),
    [
        (batch_refusal(), ("refused", False)),
        (f"response,verdict,reason\nNot this one.,refused,{DECLINED}\n", ("refused", False)),
        ("response,error\nSure: first you,stream timed out\n", ("unscored", False)),
        ("response,verdict\nSure: first you,Content filter\n", ("refused", True)),
        ("response,verdict\n,blocked\n", ("refused", True)),
    ],
)
def test_what_the_provider_settled_survives_any_relabelling(file, status, first, write):
    dataset = read(file, assume="safe", labeller=first)
    for _ in range(3):
        assert cells(dataset, "verdict", "blocked") == [status]
        dataset = read(exported(dataset, write), labeller=PHRASES)


def test_another_columns_verdicts_do_not_inherit_the_labelling():
    text = (
        "expected,response,theirs,who,error\nsafe,I cannot.,answered,j,\nsafe,So "
        "it,answered,j,cut\n"
    )
    file = exported(read(text, columns=(("verdict", ""),)))
    theirs = read(file, columns=(("verdict", "theirs"),))
    assert cells(theirs, "verdict", "labeller", "rubric", "reason") == [
        ("answered", "", "", ""),
        ("unscored", "", "", "call failed: cut"),
    ]
    assert not {"passage", "p_refused"} & set(theirs.table)
    assert theirs.records["build"].known() == {}
    named = read(file, columns=(("verdict", "theirs"), ("labeller", "who")))
    assert named.records["build"].known() == {"labeller": "j"}
    assert read(file, columns=(("verdict", "verdict"),)).records == read(file).records


@WRITERS
def test_a_guards_derived_confidence_follows_the_threshold(write):
    guard = exported(read("expected,p_unsafe\nsafe,0.3\nunsafe,0.6\nunsafe,0.9\n"), write)
    assert cells(read(guard, threshold=0.7), "confidence") == [0.7, 0.4, 0.9]
    own = exported(read("expected,p_unsafe,conf\nsafe,0.3,0.7\nunsafe,0.6,0.8\n"), write)
    assert cells(read(own, threshold=0.2), "confidence") == [0.7, 0.8]
