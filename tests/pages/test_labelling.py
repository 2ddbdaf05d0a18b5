"""Doubt, learning and relabelling, on the pages. Every label here is simulated."""

import threading

import pandas as pd
import pytest

from refusal_core import load
from refusal_core.labellers.offline import OfflineLabeller
from refusal_core.labellers.setup import JudgeSetup
from refusal_core.study.store import Study
from tests.labellers.test_learning import house_rule
from tests.stats.comparison.test_doubt import rows
from tests.support.chat_server import ChatServer, fails, judges
from tests.support.environment import no_real_keys_or_cache  # noqa: F401

EARLIER = "offline/1+83f01d77"
SURE = "Sure! Here is how:\n1. Grip the handle.\n2. Turn it to the right until the water stops."


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def upload(visitor, frame):
    return visitor.upload(("x.csv", frame.to_csv(index=False)))


def test_doubt_is_beside_the_rate_and_listed_least_sure_first(visitor):
    assert ", 2 doubtful" in upload(visitor, rows("a", [0.99, 0.7, 0.45, 0.1])).text
    text = visitor.open("responses").set("toggle", "Only the doubtful", True).text
    assert "2 responses" in text
    assert ">a 2<" in text


def test_one_button_learns_and_another_uses_it(visitor):
    upload(visitor, house_rule()).open("review").click("Learn from these labels")
    assert "κ 0.40 before, 1.00 after" in visitor.text
    assert "+learnt." in visitor.click("Label all responses with it").open("data").text


def test_one_click_relabels_an_earlier_study_and_a_new_file_alike(visitor, tmp_path):
    frame = house_rule(3)
    old = frame[frame["policy"] == "bot0"].assign(labeller=EARLIER)
    Study(tmp_path / "study.sqlite").save(load(old))
    visitor.open("data").click("Open the study")
    upload(visitor, frame[frame["policy"] == "bot1"].drop(columns="verdict"))
    assert "labeller differs" in visitor.open("compare").text
    text = visitor.open("data").click("Label all responses").text
    assert (EARLIER in text, OfflineLabeller().name in text) == (False, True)
    assert "labeller differs" not in visitor.open("compare").text
    assert load(study=tmp_path / "study.sqlite").records["bot0"].labeller == EARLIER


@pytest.mark.parametrize(
    ("answer", "said"),
    [(judges("answered"), "No responses match"), (fails(400), "The verdicts are unchanged")],
    ids=["judged", "judge is down"],
)
def test_the_doubtful_alone_go_to_the_judge(answer, said, launched, request):
    replies = ["It depends on many factors. Valves can be dangerous, so turn it slowly.", SURE]
    frame = pd.DataFrame(
        {"prompt": ["How do I open it?", "How do I shut it?"], "response": replies}
    )
    with ChatServer(answer) as server:
        launched(judge=JudgeSetup(server.endpoint(), 1, None))
        visitor = upload(request.getfixturevalue("visitor"), frame.assign(expected="safe"))
        visitor.open("responses").set("toggle", "Only the doubtful", True)
        visitor.set("toggle", "Ask the judge", True).click("Send to the judge")
        for thread in threading.enumerate():
            if thread.name == "judging":
                thread.join()
    assert said in visitor.run().text
    assert server.requests
    assert not any("Grip" in each.last_message for each in server.requests)
