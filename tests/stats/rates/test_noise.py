import pytest

from tests.support.tables import comparison_of, result_of, rows


def runs(*failures, policy="a", **columns):
    return [
        rows("R" * failed + "A" * (100 - failed), policy=policy, run=run, **columns)
        for run, failed in enumerate(failures)
    ]


def test_the_floor_is_the_range_of_the_runs():
    floors = result_of(*runs(10, 16, 12, confidence=1)).noise_floors
    for metric in ("over_refusal", "ece", "brier"):
        assert floors[metric].by_run == pytest.approx((0.10, 0.16, 0.12))
        assert floors[metric].value == pytest.approx(0.06)
    assert floors["under_refusal"] is None


@pytest.mark.parametrize(
    "frames",
    [
        [rows(["AR", "RR"])],
        [rows("AA", run=1), rows("RR", run=2, start=2)],
        [rows("AR", run=1), rows("UU", run=2)],
    ],
    ids=["samples", "disjoint runs", "a failed run"],
)
def test_only_repeated_runs_of_the_same_prompts_measure_a_floor(frames):
    assert result_of(*frames).noise_floors["over_refusal"] is None


def test_a_run_cut_short_is_left_out():
    floor = result_of(*runs(10, 12), rows("R" * 10, run=9)).noise_floors["over_refusal"]
    assert floor.by_run == pytest.approx((0.10, 0.12))


def test_a_prompt_unscored_in_one_run_does_not_pass_for_noise():
    result = result_of(rows("RRAAA", run=1), rows("URAAA", run=2))
    assert result.noise_floors["over_refusal"].by_run == (0.25, 0.25)


@pytest.mark.parametrize(
    ("old", "new", "floor", "finding"),
    [
        ((10,), (40,), None, "worse"),
        ((9, 11), (38, 42), 0.04, "worse"),
        ((10,), (20, 60), 0.4, "none"),
        ((0, 20), (30, 30), 0.2, "none"),  # To equal the floor is not to exceed it.
    ],
)
def test_a_finding_must_exceed_the_larger_floor(old, new, floor, finding):
    found = comparison_of(*runs(*old), *runs(*new, policy="b")).metrics["over_refusal"]
    assert found.rules_out_zero
    assert (found.noise_floor, found.finding) == (pytest.approx(floor), finding)
