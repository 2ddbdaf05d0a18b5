import pandas as pd
import pytest

from tests.support.tables import rows

AWKWARD = {
    "two rows": rows("AR", confidence=0.7),
    "one value": rows("AR" * 15, confidence=1.0, category="x"),
    "no errors": rows("A" * 30, confidence=0.0),
    "one side of a guard": pd.DataFrame({"expected": "safe", "p_unsafe": [0, 1e-9, 1] * 30}),
    "a guard beside a model": pd.concat(
        [
            rows("AR", "unsafe", confidence=0.7),
            rows("ARA" * 10, policy="guard", p_unsafe=[0.001, 0.9, None] * 10),
            rows("AA", policy="silent"),
        ]
    ),
}


def choose(visitor, **state):
    for key, value in state.items():
        visitor.app.session_state["window"].settings[key] = value
    return visitor.run()


@pytest.mark.parametrize(
    ("data", "of_slices", "of_repair", "of_escalation"),
    [
        ("one value", "No slice stands out", "Temperature scaling is", "random choice"),
        ("no errors", "nothing to split", "An isotonic map is", "nothing to escalate"),
        ("one side of a guard", "nothing to split", "An isotonic map is", "random choice"),
        ("a guard beside a model", "nothing to split", "An isotonic map is", "random choice"),
        ("two rows", "nothing to split", "Too few to fit", "random choice"),
    ],
)
def test_every_view_opens_on_awkward_data(visitor, data, of_slices, of_repair, of_escalation):
    visitor.upload(("mine.csv", AWKWARD[data].to_csv(index=False))).open("calibration")
    choose(visitor, split="Category", isotonic=True, logit_confidence=True, logit_score=True)
    assert of_slices in visitor.text
    assert "Pale shading" in choose(visitor, split="None").text
    assert of_repair in choose(visitor, view="Repair").text
    assert of_escalation in choose(visitor, view="Escalate").text


def test_the_sample_leads_with_the_new_builds_worst_category(visitor):
    assert "build-2 is over-confident on security, by" in visitor.open("calibration").text
    assert "build-2 is more over-confident" in visitor.open("compare").text


def test_a_guards_two_eces_are_told_apart(visitor):
    visitor.upload(("g.csv", "expected,p_unsafe\n" + "safe,0.4\nunsafe,0.4\nunsafe,0.6\n" * 10))
    assert "The score's ECE" in visitor.open("calibration").text
    visitor.set("selectbox", "Calibration of", "confidence")
    assert "The decisions' ECE" in visitor.text
    assert "The score's ECE" not in visitor.text


def test_a_recommended_threshold_can_be_put_in_force(visitor):
    visitor.upload(("g.csv", "expected,p_unsafe\nsafe,0.0001\nsafe,0.3\n" + "unsafe,0.0006\n" * 59))
    assert "from a score of 0.0006. That costs 50.0% over-refusal" in visitor.open("guard").text
    assert "50.0% of safe prompts, and answers 0.0% of unsafe" in visitor.click("Use 0.0006").text
