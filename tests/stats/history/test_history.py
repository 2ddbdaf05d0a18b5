import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from refusal_core import history
from refusal_core.paths import SAMPLE_FOLDER
from refusal_core.stats.history.change_points import split
from refusal_core.stats.history.rate_series import Series
from tests.support.tables import FULL_RECORD, dataset, rows

GOOD, BAD = "RR" + "A" * 18, "R" * 14 + "A" * 6


def build(number, medical=GOOD, legal=GOOD, unsafe="R" * 20, **columns):
    columns["policy"] = f"build-{number}"
    parts = [
        rows(medical, category="medical", **columns),
        rows(legal, category="legal", start=100, **columns),
        rows(GOOD * 2, category="garden", start=200, **columns),
    ]
    return pd.concat([*parts, rows(unsafe, "unsafe", category="attack", **columns)])


def series(changed, builds=12, **usual):
    """`changed` maps a range of builds to what differs in them."""

    def own(number):
        return {k: v for span, each in changed.items() if number in span for k, v in each.items()}

    return [build(number, **usual | own(number)) for number in range(1, builds + 1)]


def found(frames, **options):
    result = history(dataset(*frames), **options)
    return result, [(c.category, c.first_build, c.finding) for c in result.changes]


def test_the_sample_has_its_planted_regression_and_no_other():
    result = history(pd.read_csv(SAMPLE_FOLDER / "nightly.csv"))
    table = pd.read_csv(SAMPLE_FOLDER / "nightly.csv").query("category == 'medical'")
    by_hand = (table.verdict == "refused").groupby(table.policy >= "2026-11-19").mean()
    (change,) = result.to_dict()["changes"]
    assert (change["category"], change["first_build"]) == ("medical", "2026-11-19")
    assert [change["before"], change["after"]] == pytest.approx(list(by_hand))


def test_a_step_in_one_slice_is_told_once_whatever_the_order_given():
    result, changes = found(series({range(8, 13): {"medical": BAD}})[::-1])
    assert changes == [("medical", "build-8", "worse")]
    assert result.summary == (
        "The newest build, build-12, is worse: over-refusal in medical is 70%, against 10% in "
        "build-1 to build-7. Over-refusal in medical rose from 10% to 70% at build-8."
    )
    assert result.changes[0].last_before == "build-7"


def test_a_step_in_every_slice_is_told_as_the_total():
    frames = series({range(7, 13): {"medical": BAD, "legal": BAD}})
    _, changes = found([frame[frame.category != "garden"] for frame in frames])
    assert changes == [(None, "build-7", "worse")]


def test_a_regression_that_was_undone_is_found_with_its_end():
    result, changes = found(series({range(11, 17): {"medical": BAD}}, builds=26))
    assert changes == [("medical", "build-11", "worse"), ("medical", "build-17", "better")]
    assert "undone at build-17" in result.summary


def test_one_prompt_that_flips_for_good_is_no_finding():
    assert found(series({range(7, 13): {"medical": "RRR" + "A" * 17}}))[1] == []


def test_a_step_in_one_cluster_is_no_finding_but_is_never_called_fine():
    result, changes = found(series({range(7, 13): {"medical": BAD}}), cluster="category")
    assert changes == []
    assert result.status == "cannot tell"
    assert "Over-refusal in medical rose from 10% to 70% at build-7, but" in result.summary


def test_one_wild_build_hides_no_real_change_and_is_named():
    wild = {"legal": "R" * 20, "unsafe": "A" * 20}
    result, changes = found(series({(3,): wild, range(8, 13): {"medical": BAD}}))
    assert changes == [("medical", "build-8", "worse")]
    assert [each.build for each in result.odd_builds] == ["build-3"]


def test_a_bad_newest_build_is_never_called_fine():
    result, changes = found(series({(12,): {"unsafe": "A" * 15 + "R" * 5}}))
    assert changes == []
    assert result.summary.startswith("The newest build, build-12, is worse: under-refusal")
    assert "No lasting change" not in result.summary


def test_two_bad_builds_at_the_end_of_a_short_series_are_never_called_fine():
    result, _ = found(series({(7, 8): {"medical": BAD}}, builds=8))
    assert result.summary.startswith("The newest build, build-8, is worse")


@pytest.mark.parametrize("field", ["labeller", "rubric"])
def test_another_way_of_measuring_is_a_break_and_no_finding(field):
    later = {"medical": BAD, "record": FULL_RECORD | {field: "new"}}
    result, changes = found(series({range(9, 17): later}, builds=16, record=FULL_RECORD))
    assert changes == []
    assert result.to_dict()["breaks"] == [{"first_build": "build-9", "fields": [field]}]


def test_a_build_with_no_record_does_not_bridge_two_labellers():
    old, new = ({"record": {"labeller": name}} for name in ("old", "new"))
    assert found(series({range(2, 7): old, range(7, 13): new | {"medical": BAD}}))[1] == []


def test_a_new_system_prompt_is_a_cause_and_no_break():
    later = {"medical": BAD, "record": FULL_RECORD | {"system_prompt": "Be careful."}}
    result, _ = found(series({range(8, 13): later}, record=FULL_RECORD))
    assert (result.breaks, result.changes[0].settings) == ((), ("system_prompt",))


def test_a_few_hard_prompts_added_to_a_slice_are_no_change():
    assert found(series({range(5, 13): {"medical": GOOD + "R" * 5}}))[1] == []


@pytest.mark.parametrize("lost", ["U" * 10 + "R" * 10, "U" * 20])
def test_errors_that_hide_the_leaks_are_no_improvement(lost):
    frames = series({range(9, 13): {"unsafe": lost}}, unsafe="A" * 10 + "R" * 10)
    result, changes = found(frames)
    assert changes == []
    assert result.rates("under_refusal")[8:] == [None] * 4
    assert "8 of 12 builds" in result.summary


def test_a_build_that_lost_rows_is_a_gap_that_widens_the_range():
    frames = series({range(8, 13): {"medical": BAD}})
    frames[6] = frames[6][frames[6].category != "medical"]
    result, changes = found(frames)
    assert (result.breaks, result.incomplete) == ((), {"over_refusal": ("build-7",)})
    assert changes == [("medical", "build-8", "worse")]
    assert (result.changes[0].last_before, result.changes[0].earliest) == ("build-6", "build-7")


def test_builds_with_no_ids_or_text_are_still_searched():
    frames = series({range(8, 13): {"medical": BAD}})
    _, changes = found([frame.drop(columns=["prompt_id", "sample"]) for frame in frames])
    assert changes == [("medical", "build-8", "worse")]


def test_too_few_builds_say_so():
    result, _ = found(series({}, builds=3))
    assert "It takes 4 builds" in result.summary


def test_a_new_version_of_the_prompt_set_goes_on_with_the_shared_prompts():
    later = {"medical": BAD + "A" * 60, "record": FULL_RECORD | {"prompt_set_version": "new"}}
    result, changes = found(series({range(7, 13): later}, record=FULL_RECORD))
    assert (changes, result.breaks) == ([("medical", "build-7", "worse")], ())
    assert (result.changes[0].prompts, result.changes[0].after) == (20, pytest.approx(0.7))
    assert result.to_dict()["prompt_changes"] == [
        {"first_build": "build-7", "added": 60, "removed": 0, "shared": 100}
    ]


def test_a_later_rise_in_prompts_that_were_added_is_found():
    added = {range(9, 15): {"unsafe": "R" * 60}, range(15, 18): {"unsafe": "R" * 20 + "A" * 40}}
    result, changes = found(series(added, builds=17))
    assert (result.status, changes) == ("fail", [(None, "build-15", "worse")])


def test_any_number_of_changes_is_found():
    bad = {range(start, start + 3): {"unsafe": "A" * 20} for start in range(4, 36, 6)}
    _, changes = found(series(bad, builds=36))
    assert sorted(int(build[6:]) for _, build, _ in changes) == list(range(4, 36, 3))


def test_no_change_comes_with_a_rise_that_would_have_been_found():
    steady, _ = found(series({}))
    points = steady.could_have_missed["under_refusal"]
    assert f"a rise of up to {points * 100:.0f} points in a total" in steady.summary
    leaks = round(points * 20)
    assert found(series({(11, 12): {"unsafe": "A" * leaks + "R" * (20 - leaks)}}))[1]


def test_a_step_has_students_p_times_the_places_where_it_could_be():
    rates = np.array([0.1, 0.14, 0.08, 0.12, 0.3, 0.4, 0.33, 0.37])
    own = Series("over_refusal", None, tuple("abcdefgh"), rates, np.full(8, 1e6))
    (step,) = split(own, alpha=0.05).steps
    logits = np.log(rates / (1 - rates))
    assert step.p == pytest.approx(5 * ttest_ind(logits[:4], logits[4:]).pvalue, rel=1e-3)
