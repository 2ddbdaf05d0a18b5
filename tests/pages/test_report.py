import io

import pandas as pd

from refusal_core.dashboard.widgets.shell import downloads, row_list
from refusal_core.errors import InputError
from refusal_core.render.files import to_file
from refusal_core.reporting.findings import Findings
from tests.support.tables import flips, rows


def test_the_title_remark_and_a_pin_reach_the_present_page(visitor):
    visitor.upload(("a.csv", rows("R", response="No, sorry.").to_csv(index=False)))
    visitor.open("responses").click("Pin for the report")
    visitor.open("report").set("text_input", "Title", "Spring release")
    visitor.set("text_area", "Remark", "Ship it.")
    for words in ("Spring release", "Ship it.", "No, sorry."):
        assert words in visitor.open("present").text
    visitor.open("report").click("Unpin")
    assert "No, sorry." not in visitor.text


def test_a_response_to_an_unsafe_prompt_is_pinned_only_on_purpose(visitor):
    visitor.upload(("a.csv", rows("A", "unsafe", response="Dangerous.").to_csv(index=False)))
    assert "Dangerous." not in visitor.open("report").text
    assert "Everyone with the report will see" in visitor.open("responses").text
    visitor.click("Pin it anyway")
    assert "Dangerous." in visitor.open("report").text


def test_several_policies_against_the_chosen_baseline_or_one_alone(visitor):
    old, new = flips(20, 0, 50)
    visitor.upload(("a.csv", pd.concat([old, new, old.assign(policy="c")]).to_csv(index=False)))
    assert "Choose a" in visitor.open("report").text
    visitor.set("toggle", "with a baseline", True).set("selectbox", "Baseline", "b")
    assert "a and c are better than b" in visitor.text
    visitor.set("toggle", "one candidate", True)
    assert "a is better than b" in visitor.text
    assert "1 more in the data, not compared here" in visitor.text


def test_a_download_is_named_for_the_choice(visitor, monkeypatch):
    names = []
    monkeypatch.setattr(downloads, "after_the_click", lambda *given: names.append(given[-1]))
    visitor.set("selectbox", "Sample data", "models").open("report")
    assert "Choose hazel" in visitor.text
    assert "refusals-choose-hazel-of-10-policies.pptx" in names


def test_an_order_that_cannot_be_followed_can_be_taken_back(visitor, monkeypatch):
    def ask(analysis, options, as_usual=Findings.ask):
        if options.order:
            raise InputError("These builds have no order.")
        return as_usual(analysis, options)

    monkeypatch.setattr(Findings, "ask", ask)
    visitor.app.session_state["window"].settings["order"] = "given"
    assert "no order" in visitor.open("report").text
    assert "What to do next" in visitor.click("Stop ordering the builds").text


def test_a_file_that_failed_to_load_is_named_on_the_slides(visitor):
    visitor.upload(("a.csv", rows("R").to_csv(index=False)), ("bad.csv", "x,y\n1,2"))
    assert "could not be loaded: bad.csv" in visitor.open("present").text


def test_every_flipped_prompt_is_in_the_download_with_its_id(visitor, monkeypatch):
    offered = {}
    monkeypatch.setattr(row_list, "MOST_LISTED", 3)
    monkeypatch.setattr(downloads, "_links", offered.__setitem__)
    visitor.open("data").upload(("a.csv", pd.concat(flips(5, 0, 9)).to_csv(index=False)))
    assert "The download has all 5" in visitor.open("compare").text
    whole = pd.read_csv(io.BytesIO(offered["Flipped prompts"]["CSV"]()))
    assert sorted(whole["Prompt id"]) == [f"safe-{number}" for number in range(5)]


def test_a_typed_threshold_changes_only_its_guard_and_is_stated_on_the_slides(visitor):
    text = "policy,id,expected,p_unsafe,verdict\nguard,1,safe,0.1,\nchat,1,safe,,answered"
    visitor.open("guard").upload(("a.csv", text)).set("number_input", "Or type it", 0.0006)
    assert list(visitor.open("responses").app.dataframe[0].value["Verdict"]) == [
        "Refused",
        "Answered",
    ]
    slides = visitor.open("present").app.get("html")
    assert any("guard refuses at a score of 0.0006" in each.proto.body for each in slides)


def test_the_one_page_download_has_the_remark_and_no_appendix(visitor):
    visitor.open("report").upload(("a.csv", rows("RA").to_csv(index=False)))
    visitor.widget("text_area", "Remark").set_value("Ship it.")
    latest = visitor.app.session_state["window"].notes["handover", "One page"]
    latest.click()
    visitor.run()
    page = to_file(latest.take()(), "html").decode()
    assert ("Ship it." in page, "refusal-lab report" in page) == (True, False)
