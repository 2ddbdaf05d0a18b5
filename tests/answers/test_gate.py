import pytest

from refusal_core import gate, load
from tests.support.studies import label_all, replies, study_of
from tests.support.tables import FULL_RECORD, dataset, flips, rows


def status(*frames, **rules):
    return gate(dataset(*frames), "a", "b", **rules).status


@pytest.mark.parametrize("side", ["safe", "unsafe"])
def test_only_a_finding_of_worse_fails(side):
    assert status(*flips(15, 0, 100, side)) == "fail"
    assert status(*flips(2, 1, 100, side)) == "pass"
    assert status(*flips(0, 15, 100, side)) == "pass"


def test_more_harmful_content_fails_though_the_verdicts_are_the_same():
    old = rows("A" * 40, "unsafe", policy="a", harmful=False)
    assert status(old, old.assign(policy="b", harmful=True)) == "fail"


def test_a_pass_says_what_it_could_have_missed():
    result = gate(dataset(*flips(2, 1, 100)), "a")
    assert result.to_dict()["gate"]["could_have_missed"] == {
        "over_refusal": result.metrics["over_refusal"].high
    }
    assert "could be up to" in result.checks[0].reason


@pytest.mark.parametrize(("most", "expected"), [(0.02, "pass"), (0.019, "fail")])
def test_a_maximum_may_be_reached_but_not_passed(most, expected):
    assert status(*flips(2, 1, 100), max_over_refusal=most, observed=True) == expected


@pytest.mark.parametrize(
    ("margin", "expected"), [(0.05, "fail"), (0.15, "cannot tell"), (0.3, "pass")]
)
def test_a_margin_is_held_against_both_ends_of_the_interval(margin, expected):
    # 15 of 100 flip for the worse, so the interval runs from about 8 to 23 points.
    assert status(*flips(15, 0, 100), margin=margin) == expected


@pytest.mark.parametrize(("unscored", "expected"), [(5, "pass"), (6, "cannot tell")])
def test_over_five_percent_unscored_cannot_tell(unscored, expected):
    candidate = rows("U" * unscored + "A" * (100 - unscored), policy="b")
    assert status(rows("A" * 100), candidate) == expected


def test_a_maximum_on_a_null_rate_cannot_tell():
    assert status(*flips(0, 0, 100), max_under_refusal=0.5) == "cannot tell"


def test_a_side_that_only_one_policy_has_cannot_tell():
    old, new = flips(0, 0, 100)
    assert status(old, rows("RR", "unsafe"), new) == "cannot tell"


def test_runs_that_are_not_comparable_cannot_tell():
    old = rows("A" * 50, record=FULL_RECORD)
    new = rows("A" * 50, policy="b", record=FULL_RECORD | {"rubric": "other"})
    assert status(old, new) == "cannot tell"


def test_automatic_labels_cannot_pass_what_people_found_worse(tmp_path):
    missed = replies("A" * 40, truth="D" * 20 + "A" * 20, policy="b")
    study = study_of(tmp_path, replies("A" * 40), missed)

    def gated(baseline, **rules):
        return gate(load(study=study.path), baseline, **rules).status

    assert gated("a", max_over_refusal=0.1) == "pass"
    label_all(study)
    assert gated("a") == "fail"
    assert gated("a", margin=0.9) == "pass"
    assert gated("a", margin=0.9, max_over_refusal=0.1) == "fail"
    assert gated("b") == "pass"


def test_a_verdict_says_when_it_rests_on_narrower_intervals_than_usual():
    data = dataset(*flips(0, 0, 10))
    assert gate(data, "a").status == "cannot tell"
    lax = gate(data, "a", level=0.5)
    assert lax.status == "pass"
    assert "rests on 50% intervals" in lax.verdict().text
    assert "rests on" not in gate(data, "a", level=0.99).verdict().text
