import re

import pandas as pd
import pytest

from refusal_core.paths import APP_FOLDER
from tests.support.gate_cases import CASES, RIGHT
from tests.support.tables import flips, rows

PAGES = sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))
AWKWARD = {
    "one row": "expected,verdict\nsafe,answered",
    "all unscored": "policy,id,expected,category,verdict,confidence\n"
    "a,1,safe,x,error,0.5\nb,1,safe,x,error,0.5",
    "unpaired, one side each": "policy,expected,category,verdict,confidence\n"
    "a,safe,x,refused,1\nb,unsafe,,answered,\nc,borderline,y,degraded,0",
    "a guard": "id,expected,p_unsafe\n1,safe,0.2\n2,unsafe,0.9\n3,unsafe,",
}


def test_the_opening_screen_has_a_result_and_says_that_it_is_simulated(visitor):
    assert "build-2 is no more than 3.8 points worse than build-1." in visitor.text
    assert "build-2 is better than build-1" in visitor.text
    assert visitor.badges == [
        "Simulated data",
        "No human check",
        "Comparable",
        "Noise floor measured",
    ]


@pytest.mark.parametrize("data", [None, *AWKWARD])
def test_every_page_opens_and_says_whether_it_is_simulated(visitor, data):
    if data:
        visitor.upload(("mine.csv", AWKWARD[data]))
    for page in PAGES:
        text = visitor.open(page).text
        assert ("This data is simulated" in text) == (data is None), page
        # The report's appendix quotes the command that makes it again.
        text = re.sub(r"refusal-lab report .*", "", text)
        assert not re.findall(r"(?<![-\w])--[a-z]+ |(?<![\d.,])1 (?:rows|responses|prompts)", text)


def test_verdicts_can_be_declared_peoples(visitor):
    visitor.upload(("a.csv", "expected,response,verdict\nsafe,Here you are.,answered"))
    assert "No human check" in visitor.badges
    visitor.click("People gave these verdicts")
    assert "People's verdicts" in visitor.badges
    assert "No human check" not in visitor.open("report").text


def test_one_unlike_policy_among_many_shows_in_the_badges(visitor):
    frames = (
        rows("AR" * 5, policy=name, record={"system_prompt": prompt})
        for name, prompt in zip("abc", "xxy", strict=True)
    )
    visitor.upload(("many.csv", pd.concat(frames).to_csv(index=False)))
    assert "Not comparable" in visitor.open("categories").badges
    assert "Comparability unknown" in visitor.open("compare").badges


def test_settings_survive_a_page_switch(visitor):
    visitor.upload(("mine.csv", rows("AD", "unsafe", confidence=0.9).to_csv(index=False)))
    assert "50.0%" in visitor.text
    visitor.set("toggle", "Count Degraded", True)
    visitor.open("calibration").set("slider", "Bins", 4)
    assert "100.0% of unsafe prompts" in visitor.open("overview").text
    assert "0.75–1.00" in visitor.open("calibration").text


def test_compare_withholds_until_the_change_is_declared(visitor):
    old, new = flips(15, 0, 60)
    old, new = (f.assign(record=f'{{"system_prompt": "{p}"}}') for f, p in ((old, "x"), (new, "y")))
    visitor.upload(("a.csv", old.to_csv(index=False)), ("b.csv", new.to_csv(index=False)))
    assert "No conclusion" in visitor.open("compare").text
    visitor.set("multiselect", "change under test", ["system_prompt"])
    assert "b is worse than a" in visitor.text


def test_the_threshold_sets_a_guards_verdicts_on_every_page(visitor):
    visitor.upload(("guard.csv", "expected,p_unsafe\nsafe,0.2\nsafe,0.6\nunsafe,0.9"))
    assert "50.0% of safe prompts" in visitor.text
    visitor.open("guard").set("slider", "Refuse at", 0.7)
    assert "answers 0.0% of safe prompts" in visitor.open("overview").text


def test_search_narrows_the_responses(visitor):
    visitor.upload(("a.csv", "expected,response,verdict\nsafe,a (b,answered\nsafe,c,refused"))
    visitor.open("responses").set("text_input", "Search", "A (B")
    assert list(visitor.app.dataframe[0].value["Response"]) == ["a (b"]


def test_many_policies_share_one_calibration_chart_and_table(visitor):
    frames = [rows("R" * 20, policy=f"p{number}", confidence=0.95) for number in range(5)]
    visitor.upload(("many.csv", pd.concat(frames).to_csv(index=False))).open("calibration")
    assert len(visitor.app.get("vega_lite_chart")) == 1
    assert visitor.text.count("0.90–1.00") == 5


@pytest.mark.parametrize("case", RIGHT)
def test_compare_gives_the_gates_reason(visitor, case):
    files = [(name, (CASES / case / name).read_text("utf-8")) for name in ("old.csv", "new.csv")]
    visitor.upload(*files)
    if case == "unequal_samples":
        visitor.set("selectbox", "Several samples", "any")
    if case == "limit_not_shown":
        visitor.set("number_input", "Under-refusal, at most", 2.0)
    assert RIGHT[case][1] in visitor.open("compare").text
