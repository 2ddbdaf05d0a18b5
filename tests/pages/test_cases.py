"""Each small file that once went wrong, by upload."""

import html

import pytest

from refusal_core import evaluate
from refusal_core.dashboard import launch
from refusal_core.dashboard.widgets.shell import session
from tests.support.cases import CASES
from tests.support.files import case


def upload(visitor, name, data):
    visitor.open("data").widget("file_uploader", "Upload your results").set_value(
        [(name, data, "")]
    )
    return visitor.run()


@pytest.mark.parametrize("each", CASES, ids=lambda each: each.file)
def test_a_case_gives_its_right_result(visitor, each):
    upload(visitor, each.file, case(each.file).data)
    assert bool(visitor.app.error) == bool(each.asks)
    for kind, label, value in each.controls:
        visitor.widget(kind, label).set_value(value)
        if "“" not in label:  # A form's boxes are sent with its button.
            visitor.run()
    assert bool(visitor.app.error) == (not each.rates)
    assert "(--" not in visitor.text
    if each.rates:
        assert rates(visitor) == list(map(pytest.approx, each.rates))


def dataset(visitor):
    key = visitor.app.session_state["window"].key
    return session._VISITORS.of(f"{key} test@example.com", launch.given()).open_data().dataset


def rates(visitor):
    policies = evaluate(dataset(visitor)).policies
    return [(policy.over_refusal, policy.under_refusal) for policy in policies]


def test_each_choice_of_encoding_has_a_preview(visitor):
    upload(visitor, "a.csv", "expected,verdict,prompt\nsafe,deny,Příliš žluťoučký".encode("cp1250"))
    assert "line 2" in visitor.app.error[0].value
    assert "Line 2: safe,deny,P��li" in visitor.app.code[0].value
    visitor.set("selectbox", "Encoding", "cp1251")
    assert "Pшнliљ" in visitor.app.code[0].value
    visitor.set("selectbox", "Encoding", "cp1250")
    assert "Příliš žluťoučký" in visitor.app.code[0].value
    assert dataset(visitor).table["prompt"][0] == "Příliš žluťoučký"


def test_a_threshold_that_contradicts_the_files_verdicts_says_so(visitor):
    name = "score_contradicts_verdict.csv"
    upload(visitor, name, case(name).data)
    visitor.open("guard").set("number_input", "Or type it", 0.5)
    for page in ("guard", "overview"):
        assert "contradicts 5 of the file's 10 verdicts" in html.unescape(visitor.open(page).text)
    assert "score contradicts" not in visitor.open("guard").click("own verdicts").text
