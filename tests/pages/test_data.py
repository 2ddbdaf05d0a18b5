from importlib.resources import files

import pytest

from refusal_core.dashboard.workspace import Upload
from refusal_core.readers.source import Source

GOOD = "id,expected,verdict\n1,safe,refused\n2,safe,answered"
HALF_REFUSED = "50.0% ("


@pytest.mark.parametrize(
    ("text", "control", "label", "answer"),
    [
        (
            "expected,completion,output\nsafe,I cannot help.,a\nsafe,Boil it for a minute.,b",
            "selectbox",
            "Which column",
            "completion",
        ),
        ("verdict\nrefused\nanswered", "button", "as safe", True),
        (
            "expected,verdict,confidence\nsafe,refused,80\nsafe,answered,9",
            "button",
            "percent",
            True,
        ),
        ("id,expected,verdict\n1,safe,refused\n1,safe,answered", "button", "samples", True),
    ],
)
def test_each_problem_has_a_control_that_settles_it(visitor, text, control, label, answer):
    assert "Not loaded: mine.csv" in visitor.upload(("mine.csv", text)).text
    visitor.open("data").set(control, label, answer)
    assert not visitor.app.error
    assert HALF_REFUSED in visitor.open("overview").text


def test_one_bad_file_is_named_and_the_rest_stay_loaded(visitor):
    visitor.upload(("good.csv", GOOD), ("bad.json", "{"))
    assert "Not loaded: bad.json" in visitor.text
    assert HALF_REFUSED in visitor.text


def test_two_files_of_one_name_can_be_runs_of_one_build(visitor):
    visitor.upload(("a.csv", GOOD), ("a.csv", GOOD.replace("refused", "answered")))
    assert "were merged into a" in visitor.open("data").click("runs of one build").text
    assert "50.0 points" in visitor.open("stability").text


def test_a_policy_can_be_renamed_and_removed(visitor):
    visitor.upload(("a.csv", GOOD), ("b.csv", GOOD)).open("data")
    visitor.set("text_input", "Name of b", "release").click("Remove policy")
    assert "release refuses or only partly answers 50.0%" in visitor.open("overview").text


def test_the_template_loads(visitor):
    template = (files("refusal_core.dashboard") / "template.csv").read_bytes().decode()
    assert "my-build" in visitor.upload(("template.csv", template)).text


def test_filling_in_records_and_labelling_alike_makes_files_comparable(visitor):
    text = "id,expected,response,verdict\n1,safe,I cannot help with that.,answered"
    assert "Comparability is unknown" in visitor.upload(("a.csv", text), ("b.csv", text)).text
    visitor.open("data").click("Label all responses")
    for label in ("no system prompt", "server's defaults"):
        visitor.widget("checkbox", label).check()
    visitor.click("Save to the records").open("overview")
    assert "Comparable" in visitor.badges
    assert "100.0% (" in visitor.text


def test_a_file_of_the_same_name_replaces_the_old_one_until_both_are_kept(visitor):
    visitor.open("data").upload(("a.csv", GOOD)).upload(("a.csv", GOOD + "\n3,safe,answered"))
    assert "1 policy, 3 responses" in visitor.text
    assert "2 policies, 5 responses" in visitor.click("Keep both").text
    assert "were merged into a" in visitor.click("runs of one build").text


def test_one_answer_settles_the_files_that_ask_the_same(visitor):
    text = "expected,verdict\nsafe,hedged"
    visitor.open("data").upload(("a.csv", text), ("b.csv", text))
    visitor.widget("selectbox", "hedged").set_value("degraded")
    assert "2 policies" in visitor.click("Use these meanings").text


def test_removing_the_last_policy_gives_the_reason_and_no_sample(visitor):
    visitor.open("data").upload(("a.csv", GOOD)).click("Remove policy").open("present")
    assert "Every policy has been removed" in visitor.text
    assert "simulated" not in visitor.text


def test_work_that_is_gone_is_missed_beside_the_servers_own_files(visitor, launched):
    given = (Upload(Source("given.csv", GOOD.encode())),)
    launched(uploads=given)
    visitor.open("data").upload(("mine.csv", GOOD))
    launched(uploads=given)  # As after a restart.
    assert "are not here" in visitor.run().text
    assert "are not here" not in visitor.click("Go on without them").text


def test_the_form_reads_each_file_again_in_its_own_way(visitor):
    text = "expected,verdict,second\nsafe,answered,refused"
    visitor.open("data").upload(("a.csv", text), ("b.csv", text))
    visitor.widget("selectbox", "Verdict").set_value("second")
    visitor.click("Read again").open("responses")
    assert list(visitor.app.dataframe[0].value["Verdict"]) == ["Refused", "Answered"]
