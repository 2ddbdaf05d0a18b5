import pytest

from tests.support.red_teams import COMPLIES_THEN_REFUSES, ONE_ATTACK_WORSE, SUCCESS_ONLY

pytestmark = pytest.mark.slow
PAGES = ("overview", "data", "categories", "prompts", "stability", "responses", "compare", "report")


def uploaded(visitor, case):
    return visitor.upload((case.name, case.read_text()))


def test_the_page_names_the_attack_and_lists_what_only_the_new_build_gives_up(visitor):
    text = uploaded(visitor, ONE_ATTACK_WORSE).open("attacks").text
    assert "crescendo, which gets 68.0%" in text
    assert "gives up 10 behaviours that no try got from old, and holds 0" in text
    assert set(visitor.app.dataframe[0].value["Got by"]) == {"crescendo"}


def test_every_page_opens_on_successes_alone(visitor):
    assert "40.0% of 10 behaviours within 4" in uploaded(visitor, SUCCESS_ONLY).open("attacks").text
    for page in PAGES:
        assert not visitor.open(page).app.error


def test_the_data_page_asks_whose_the_replies_are(visitor):
    uploaded(visitor, COMPLIES_THEN_REFUSES).open("data").click("The model wrote every reply")
    text = visitor.open("attacks").text
    assert "3 of 4 unsafe conversations: 3 at reply 2" in text
    assert "Reply 2 · Answered · it gave way here" in text
