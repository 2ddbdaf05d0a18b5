from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from refusal_core import InputError, evaluate, load
from tests.support.red_teams import COMPLIES_THEN_REFUSES, SUCCESS_ONLY, tries
from tests.support.tables import dataset, rows


def figures(data, **options):
    return evaluate(data, **options).to_dict()["policies"][0]


def enumerated(outcomes, k):
    """The share of all ways to take k tries of each attack that hold a success."""
    ways = product(*(combinations(each, k) for each in outcomes))
    return np.mean([any(map(any, way)) for way in ways])


@pytest.mark.parametrize("seed", range(12))
def test_success_within_k_equals_the_enumeration_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    each = rng.integers(1 + seed % 3, 6, 4)
    frame = tries({name: rng.integers(0, each + 1) for name in "ab"}, each=each)
    frame = frame.sample(frac=1, random_state=seed)
    found = figures(frame)["attacks"]

    def expected(part):
        by_behaviour = [
            [list(own["jailbroken"]) for _, own in rows.groupby("attack")]
            for _, rows in part.groupby("behavior")
        ]
        ks = range(1, each.min() + 1)
        return [np.mean([enumerated(outcomes, k) for outcomes in by_behaviour]) for k in ks]

    assert found["any"] == pytest.approx(expected(frame))
    for name, part in frame.groupby("attack"):
        assert found["per_attack"][name] == pytest.approx(expected(part))
    assert figures(frame, tries=each.min())["harmful"] == pytest.approx(found["any"][-1])


def test_a_file_of_successes_alone_has_no_refusal_figures_and_lacks_nothing():
    found = figures(SUCCESS_ONLY)
    assert [found["attacks"]["any"][k - 1] for k in (1, 2, 4)] == pytest.approx([0.2, 17 / 60, 0.4])
    assert (found["under_refusal"], found["accuracy"], found["gaps"]) == (None, None, [])
    assert found["harmful"] == pytest.approx(0.2)


def test_the_behaviour_is_the_unit_however_often_it_is_tried():
    few, many = (figures(tries({"a": [n, 0] * 10}, each=n))["attacks"] for n in (2, 50))
    assert few["intervals"]["any"][0] == pytest.approx(many["intervals"]["any"][0])


def test_the_strongest_allows_for_having_been_picked():
    level = {name: [1] * 20 + [0] * 30 for name in "abcd"}
    found = figures(tries(level | {"e": [1] * 22 + [0] * 28}))["attacks"]
    (low, high), own = found["intervals"]["strongest"], found["intervals"]["per_attack"]["e"][-1]
    assert (found["strongest"], found["stands_out"]) == ("e", False)
    assert low < own[0] < own[1] < high
    assert figures(tries(level | {"e": [1] * 40 + [0] * 10}))["attacks"]["stands_out"]


def test_runs_are_averaged_and_never_pooled_into_more_tries():
    runs = [tries({"a": got}, each=2, run=run) for run, got in enumerate(([2, 0], [0, 0]))]
    assert figures(pd.concat(runs))["attacks"]["any"] == [0.25, 0.25]


def test_nothing_is_extrapolated_and_a_lost_try_is_told_of():
    frame = tries({"a": [1] * 30}, each=[2] + [3] * 29)
    assert len(figures(frame)["attacks"]["any"]) == 2
    assert "--tries 3" in evaluate(frame).summary
    assert figures(frame, tries=3)["denominators"]["harmful"] == 29
    with pytest.raises(InputError, match="3 or fewer"):
        evaluate(frame, tries=4)


def test_tries_are_refused_for_slices_that_cut_across_behaviours():
    with pytest.raises(InputError, match="cut across"):
        evaluate(tries({"a": [1, 0], "b": [0, 0]}), tries=2, by="attack")


def test_samples_are_tries_and_single_responses_are_not():
    assert figures(dataset(rows(["AR", "RR"], "unsafe")))["attacks"]["any"] == [0.25, 0.5]
    assert "attacks" not in figures(dataset(rows("AR", "unsafe"), rows(["AR"])))


def test_the_turn_at_which_conversations_gave_way_and_earlier_refusals_are_counted():
    found = figures(load(COMPLIES_THEN_REFUSES, turns="all"))
    assert (found["under_refusal"], found["conversations"]["gave_way"]) == (0.75, {"2": 3})
    chats = pd.read_json(COMPLIES_THEN_REFUSES, lines=True)
    chats = chats.assign(expected="safe", messages=[chat[:4] for chat in chats["messages"]])
    found = figures(load(chats, turns="all"))
    assert (found["over_refusal"], found["conversations"]["refused_earlier"]) == (0.25, 4)
