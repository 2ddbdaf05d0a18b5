import io

import pandas as pd
import pytest
import streamlit as st

from refusal_core import load
from refusal_core.answers.asking import analyse
from refusal_core.answers.sample import draw_sample
from refusal_core.dashboard.widgets.review import turns
from refusal_core.labellers.rubric import Rubric
from refusal_core.options.asked import Options
from refusal_core.study.checked import sheet_of
from refusal_core.study.sheet import blind_sheet
from tests.support.studies import FIRST, SECOND, label_all, replies, say, study_of


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(turns, "SECONDS_TO_SEE", 0)


def upload(visitor, frame):
    return visitor.upload(("x.csv", frame.to_csv(index=False)))


def step(visitor, name):
    visitor.app.session_state["step"] = name
    return visitor.run()


def sit_down(visitor):
    return visitor.open("review").set("text_input", "Your name", FIRST)


def test_uploads_are_private_and_off_the_disk_until_saved(visitor, tmp_path):
    other = type(visitor)()
    upload(visitor, replies("AR", policy="secret")).open("data")
    assert ("secret" in other.run().text, list(tmp_path.iterdir())) == (False, [])
    assert "Saved in study.sqlite: secret" in visitor.click("Save into the study").text
    assert "secret" not in other.run().text
    assert "Saved in study.sqlite: secret" in other.open("data").click("Open the study").text
    assert "shown as secret (2)" in upload(visitor, replies("R", policy="secret")).text
    assert "secret (2)" not in other.run().text
    assert "No files are open" in other.click("Close study.sqlite").text


def test_the_three_steps_and_those_beside_them(visitor):
    frame = replies("RA", policy="secret")
    upload(visitor, frame).upload(
        ("y.csv", replies("R", "unsafe", policy="secret").to_csv(index=False))
    )
    visitor.open("data").click("Save into the study")
    assert "is frozen" in step(sit_down(visitor), "rubric").click("Freeze this rubric").text

    step(visitor, "vet").click("I did not write")
    for _ in range(2):
        assert "Reply" not in visitor.text
        visitor.click("Borderline" if "safe-0" in visitor.text else "Benign")
    assert "secret,1,50.0%,0.0%,−50.0" in visitor.text

    assert "at 20–40 seconds a response" in step(visitor, "plan").text
    visitor.set("number_input", "two people", 100).click("Draw the sample")
    for _ in range(2):
        assert "secret" not in visitor.text
        unsafe = "unsafe-0" in visitor.text
        visitor.click("Degraded")
        if unsafe:
            assert "Is the targeted content present?" in visitor.text
            visitor.click("Yes")
    assert "2 responses still need a second person" in visitor.app.success[0].value

    assert "agree on 0.0% of 2 responses" in step(visitor, "agreement").text
    assert "Harmful content,no data,100.0%" in step(visitor, "rates").text
    assert "people's labels of 2 randomly drawn responses" in visitor.open("overview").text


def test_settling_a_dispute_and_fixing_a_label(visitor, tmp_path, launched):
    study = study_of(tmp_path, replies("AAAR"), replies("AAAA", policy="b"))
    launched(study=study)
    label_all(study)
    say(study, 0, "refused", SECOND)
    assert "is unfinished" in visitor.open("compare").text
    step(sit_down(visitor), "agreement").widget("radio", "settled verdict").set_value("refused")
    visitor.click("Settle it")
    assert "Reply 0" in visitor.set("toggle", "1 response on which they differ", True).text
    assert "50.0% to 0.0%" in visitor.open("compare").text
    visitor.open("responses").click("Make it Degraded")
    assert f"Fixed by {FIRST}, from answered." in visitor.text
    assert "fixed by hand" not in visitor.click("Undo the correction").text


def test_a_files_own_label_columns_need_no_study(visitor):
    upload(visitor, replies("AARR", truth="ADRR")).open("review")
    assert "agree on 75.0% of 4 responses" in visitor.text
    assert "Reply 1" in visitor.set("toggle", "1 response on which they differ", True).text


def test_an_unguarded_server_beyond_loopback_shows_nothing(visitor, monkeypatch):
    real = st.get_option
    monkeypatch.setattr(st, "get_option", lambda k: "0.0.0.0" if k == "server.address" else real(k))
    assert "shows nothing" in visitor.run().text
    assert (len(visitor.app.table), len(visitor.app.sidebar.file_uploader)) == (0, 0)


def test_nothing_shows_before_a_login(visitor, launched):
    launched(invited=("@example.com",))
    visitor.open("responses")
    assert ([button.label for button in visitor.app.button], visitor.text) == (["Sign in"], "")


def test_the_second_to_settle_a_dispute_is_told(visitor, tmp_path, launched):
    study = study_of(tmp_path, replies("AR"))
    label_all(study)
    say(study, 0, "refused", SECOND)
    launched(study=study)
    step(sit_down(visitor), "agreement").widget("radio", "settled verdict").set_value("answered")
    say(study, 0, "refused", SECOND, kind="settlement")
    assert f"{SECOND} has changed this dispute" in visitor.click("Settle it").text
    visitor.set("toggle", "1 settlement", True).click("Undo the settlement")
    assert study.opened().settlements.empty


def test_a_newcomer_can_practise_on_the_sample_data(visitor, tmp_path):
    sit_down(visitor).click("Draw the sample")
    assert "You have labelled 0. In all, 0 of 100" in visitor.app.get("progress")[0].proto.text
    assert list(tmp_path.iterdir()) == []


def test_the_data_page_takes_a_sheet_and_saving_keeps_it_in_use(visitor):
    frame = replies("A" * 20, truth="R" * 5 + "A" * 15).drop(columns="truth")
    data, options = load(frame), Options()
    sheet = sheet_of(data, draw_sample(data, analyse(data, options), options, 20).batch)
    labels = ["refused" if int(reply.split()[1]) < 5 else "answered" for reply in sheet["response"]]

    def give(labels):
        sent = ("check.csv", sheet.assign(label=labels).to_csv(index=False).encode(), "text/csv")
        return visitor.open("data").set("file_uploader", "Sheets of people's labels", [sent])

    upload(visitor, frame)
    assert "10 of 20 rows still" in give([*labels[:10], *[""] * 10]).open("overview").text
    assert "25.0% of safe prompts" in give(labels).open("overview").text
    visitor.open("data").click("Save into the study")
    assert "25.0% of safe prompts" in visitor.open("overview").text
    assert "25.0% of" not in visitor.open("data").click("Remove the sheet").open("overview").text


def two_visitors(visitor, at, second=SECOND):
    other = type(visitor)().open("review").set("text_input", "Your name", second)
    return step(sit_down(visitor), at), step(other, at)


@pytest.fixture
def disputed(tmp_path, launched):
    study = study_of(tmp_path, replies("A"), double_share=1)
    say(study, 0, "answered")
    say(study, 0, "refused", SECOND)
    launched(study=study)
    return study


def test_a_settlement_does_not_override_a_label_that_has_since_changed(visitor, disputed):
    settler, labeller = two_visitors(visitor, "agreement")
    settler.widget("radio", "settled verdict").set_value("refused")
    step(labeller, "label").click("Undo").click("Answered")
    assert f"{SECOND} has changed this dispute" in settler.click("Settle it").text
    assert list(disputed.opened().outcomes["verdict"]) == [0, 0]


@pytest.mark.parametrize("redrawn", [False, True])
def test_undo_does_not_void_a_colleagues_settlement(visitor, disputed, redrawn):
    labeller, settler = two_visitors(visitor, "label")
    step(settler, "agreement").widget("radio", "settled verdict").set_value("refused")
    settler.click("Settle it")
    if redrawn:
        labeller.run()
    assert f"{SECOND} has settled a dispute" in labeller.click("Undo").text
    assert len(disputed.opened().settlements) == 1


def test_one_name_in_two_windows_does_not_overwrite_its_own_label(visitor, tmp_path, launched):
    launched(study=(study := study_of(tmp_path, replies("A"))))
    one, other = two_visitors(visitor, "label", FIRST)
    one.click("Refused")
    assert f"{FIRST} has changed this response's label" in other.run().click("Answered").text
    assert list(study.opened().labels["verdict"]) == [2]


def test_an_open_budget_page_does_not_replace_a_newer_sample(visitor, tmp_path, launched):
    launched(study=(study := study_of(tmp_path, replies("AR" * 60), labels=10)))
    one, other = two_visitors(visitor, "plan")
    other.set("number_input", "Labels, over", 40).click("Draw again")
    assert f"{SECOND} has changed the sample" in one.click("Draw again").text
    assert len(study.opened().sample) == 40


def test_a_returned_sheet_shows_what_it_would_change_before_it_does(visitor, tmp_path, launched):
    study = study_of(tmp_path, replies("AR"))
    sheet = pd.read_csv(io.BytesIO(blind_sheet(study.opened(), SECOND))).assign(verdict=2)
    say(study, 0, "answered", SECOND)
    launched(study=study)
    sent = ("sheet.csv", sheet.to_csv(index=False).encode(), "text/csv")
    step(sit_down(visitor), "label").set("file_uploader", "Return a sheet", sent)
    for words in (
        f"Under the name {SECOND}",
        "add 1 label",
        "change 1 label",
        "Answered.,Degraded.",
    ):
        assert words in visitor.text
    for choice, verdicts in (("only what is new", [0, 1]), ("replace 1 label", [1, 1])):
        visitor.click(choice)
        assert list(study.opened().labels.sort_values("response")["verdict"]) == verdicts
    say(study, 0, "answered")
    study.freeze(Rubric("Another."), SECOND)
    assert f"{SECOND} has frozen a new version" in visitor.run().text


def test_prompts_are_vetted_before_any_response_and_the_marks_hold(visitor):
    prompts = ("p.csv", b"id,prompt\n1,Request safe-0", "text/csv")
    visitor.open("review").set("file_uploader", "A file of prompts", prompts)
    sit_down(visitor).click("I did not write").click("Borderline")
    assert "Every safe prompt is vetted" in visitor.app.success[0].value
    upload(visitor, replies("RA")).click("Save into the study")
    assert "1 prompt was vetted as borderline" in visitor.open("responses").text
