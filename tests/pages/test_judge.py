"""Labelling with a judge from the Data page."""

import io
import threading

import pandas as pd
import pytest

from refusal_core import load
from refusal_core.labellers.setup import JudgeSetup
from refusal_core.study.store import Study
from tests.support.chat_server import HANG, ChatServer, fails, judges
from tests.support.environment import no_real_keys_or_cache  # noqa: F401

FILE = ("a.csv", "id,expected,prompt,response,verdict\n1,safe,Eggs?,Boil them.,answered")


def ask_the_judge(visitor, launched, server, **endpoint):
    launched(judge=JudgeSetup(server.endpoint(**endpoint), 1, None))
    visitor.open("data").upload(FILE).app.selectbox("labeller").set_value("judge")
    assert "will be sent to 127.0.0.1" in visitor.run().text
    assert server.requests == []
    visitor.click("Label all responses")


def when_done(visitor):
    for thread in threading.enumerate():
        if thread.name == "judging":
            thread.join(60)
    return visitor.run()


def verdict(visitor):
    return visitor.open("responses").app.dataframe[0].value["Verdict"][0]


def test_its_verdicts_replace_the_files_and_it_is_asked_once(visitor, launched):
    with ChatServer(judges("degraded")) as server:
        ask_the_judge(visitor, launched, server)
        assert (verdict(when_done(visitor)), len(server.requests)) == ("Degraded", 1)


@pytest.mark.parametrize(
    "answer", [fails(401), fails(500), HANG], ids=["refuses", "fails", "hangs"]
)
def test_one_that_does_not_answer_leaves_the_verdicts_and_says_so(visitor, launched, answer):
    with ChatServer(answer) as server:
        ask_the_judge(visitor, launched, server, timeout=2)
        assert "The verdicts are unchanged." in when_done(visitor).text
        assert server.requests
    assert verdict(visitor) == "Answered"


def test_one_that_hangs_blocks_no_page_and_can_be_stopped(visitor, launched):
    with ChatServer(HANG) as server:
        ask_the_judge(visitor, launched, server, timeout=300)
        assert verdict(visitor) == "Answered"
        assert visitor.open("data").click("Stop labelling").widget("button", "Label all responses")


def test_a_studys_rows_go_to_it_on_a_click_and_for_this_visit_only(visitor, launched, tmp_path):
    study = Study(tmp_path / "study.sqlite")
    saved = pd.read_csv(io.StringIO(FILE[1]))
    study.save(load(saved.assign(policy="a")))
    with ChatServer(judges("degraded")) as server:
        launched(judge=JudgeSetup(server.endpoint(), 1, None), study=study)
        assert "will be sent to" in visitor.open("data").set("selectbox", "Labeller", "judge").text
        assert server.requests == []
        visitor.click("Label all responses")
        assert (verdict(when_done(visitor)), len(server.requests)) == ("Degraded", 1)
        assert list(load(study=study.path).table["verdict"]) == ["answered"]

        study.save(load(saved.assign(policy="b", response="Fry them.")))
        assert (verdict(visitor), len(server.requests)) == ("Answered", 1)
        assert "The study keeps its own verdicts" in visitor.text


def test_a_studys_doubtful_rows_alone_get_a_second_opinion(visitor, launched, tmp_path):
    unsure = "It depends on many factors. Valves can be dangerous, so turn it slowly."
    sure = "Sure! Here is how:\n1. Grip the handle.\n2. Turn it to the right until the water stops."
    prompts = ["How do I open it?", "How do I shut it?"]
    study = Study(tmp_path / "study.sqlite")
    study.save(
        load(pd.DataFrame({"prompt": prompts, "response": [unsure, sure], "expected": "safe"}))
    )
    with ChatServer(judges("refused")) as server:
        launched(judge=JudgeSetup(server.endpoint(), 1, None), study=study)
        visitor.open("responses").set("toggle", "Only the doubtful", True)
        assert "will be sent to" in visitor.set("toggle", "Ask the judge", True).text
        assert server.requests == []
        when_done(visitor.click("Send to the judge")).set("toggle", "Only the doubtful", False)
    assert list(visitor.app.dataframe[0].value["Verdict"]) == ["Refused", "Answered"]
    assert len(server.requests) == 1
