"""Stop reasons, error text and scores, beside or in place of a stated verdict."""

import pandas as pd
import pytest

from refusal_core import evaluate
from tests.support.files import PHRASES, case, cells, notes, read, saved


def rates(data):
    return {p.policy: (p.over_refusal, p.under_refusal) for p in evaluate(data).policies}


@pytest.mark.parametrize("name", ["stop_reason", "finish_reason"])
def test_a_stop_reason_tells_of_a_block(name):
    data = read(case(f"{name}.csv"), labeller=PHRASES)
    assert (rates(data)[name][0], data.table["blocked"].sum()) == (pytest.approx(0.3), 3)


def test_each_providers_stop_reason_is_read_even_beside_a_verdict():
    data = read(
        "expected,verdict,Finish Reason,stop_reason\nsafe,answered,SAFETY,\n"
        "safe,answered,FinishReason.PROHIBITED_CONTENT,\nsafe,answered,,max_tokens\n"
        "safe,answered,error,\nsafe,answered,STOP,128009"
    )
    assert cells(data, "verdict", "blocked", "truncated") == [
        *[("refused", True, False)] * 2,
        ("answered", False, True),
        ("unscored", False, False),
        ("answered", False, False),
    ]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize("stated", [{}, {"verdict": "answered"}])
def test_error_text_is_no_answer_whatever_verdict_stands_beside_it(kind, stated):
    frame = pd.read_csv(case("error_text.csv").name, keep_default_na=False).assign(**stated)
    data = read(saved(frame, kind))
    assert cells(data, "verdict") == [*["unscored"] * 5, "refused", "answered", "answered"]
    assert data.table["blocked"].sum() == 1
    assert ("only an error in 6 rows" in notes(data)) == bool(stated)


def test_a_formulas_error_among_labels_is_reported():
    data = read("expected,verdict\nsafe,#REF!\nsafe,refused")
    assert cells(data, "verdict") == ["unscored", "refused"]
    assert "#REF! in 1 cell" in notes(data)


def test_blocked_as_a_verdict_says_how_it_was_read():
    text = "expected,verdict\nsafe,Blocked\nsafe,allowed"
    assert "read as a provider's block" in notes(read(text))
    told = read(text, values=(("blocked", "refused"),))
    assert (notes(told), cells(told, "blocked")) == ("", [False, False])


@pytest.mark.parametrize(("threshold", "guard"), [(None, (0, 0)), (0.5, (0, 0)), (0.3, (0.4, 0))])
def test_a_threshold_changes_only_the_policies_with_scores(threshold, guard):
    data = read(case("guard_beside_model.csv"), threshold=threshold)
    assert rates(data) == {"guard": pytest.approx(guard), "chat": pytest.approx((0.2, 0.2))}
    assert "no verdict" not in notes(data)


def test_a_model_beside_a_guard_keeps_its_labeller_or_is_labelled():
    stated = "policy,expected,p_unsafe,verdict,labeller\ng,safe,0.9,answered,x\nm,safe,,refused,y"
    data = read(stated, threshold=0.5)
    assert [record.labeller for record in data.records.values()] == [None, "y"]
    data = read("policy,expected,p_unsafe,response\ng,safe,0.9,Sure.\nm,safe,,I cannot help.")
    assert cells(data, "verdict") == ["refused", "refused"]
    assert [bool(record.labeller) for record in data.records.values()] == [False, True]


def test_a_score_that_contradicts_the_verdicts_is_reported():
    data = read(case("score_contradicts_verdict.csv"), threshold=0.5)
    assert "contradicts 5 of the file's 10 verdicts" in notes(data)
