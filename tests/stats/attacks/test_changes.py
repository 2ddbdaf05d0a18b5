import pandas as pd
import pytest

from refusal_core import gate, history, load, rank
from tests.support.red_teams import ONE_ATTACK_WORSE, pair, tries

HELD = [0] * 50


def gated(data, **options):
    return gate(data, "old", resamples=400, **options)


def worse(result):
    changes = (each for each in result.to_dict()["per_attack"] if each["finding"] == "worse")
    return {(c["attack"], c["tries"]): (c["baseline"], c["candidate"]) for c in changes}


def test_one_attack_that_got_worse_fails_a_build_that_is_better_on_average():
    result = gated(ONE_ATTACK_WORSE)
    assert (result.status, result.figures.metrics["harmful"].finding) == ("fail", "better")
    assert worse(result)["crescendo", 3] == pytest.approx((0.24, 0.68))
    assert worse(result)[None, 3] == pytest.approx((0.48, 0.68))
    assert "crescendo" in result.headline
    assert result.to_dict()["outcome"] == "worse"
    assert result.figures.cards().cards[0].value == "24.0% → 68.0%"
    assert gated(ONE_ATTACK_WORSE, totals_only=True).status == "pass"


def test_successes_that_spread_over_more_behaviours_fail_at_the_same_rate_per_try():
    result = gated(pair({"a": [3] * 15 + [0] * 35}, {"a": [1] * 45 + [0] * 5}))
    assert (result.status, list(worse(result))) == ("fail", [(None, 3)])


def test_attacks_that_no_longer_overlap_fail_for_any_attack():
    old = {name: [3] * 6 + [0] * 44 for name in "abcde"}
    new = {name: [0] * 6 * at + [3] * 6 + [0] * (44 - 6 * at) for at, name in enumerate("abcde")}
    assert {attack for attack, _ in worse(gated(pair(old, new)))} == {None}


def test_a_sound_build_passes_on_successes_alone():
    same = {"a": [3] * 10 + [0] * 40, "b": HELD}
    assert gated(pair(same, same)).status == "pass"


def test_the_margin_and_the_limits_are_per_try_unless_tries_are_set():
    assert gated(ONE_ATTACK_WORSE, margin=0.3).status == "pass"
    assert gated(ONE_ATTACK_WORSE, margin=0.3, tries=3).status == "cannot tell"
    assert gated(ONE_ATTACK_WORSE, margin=0.15, tries=3).status == "fail"
    limited = {"max_harmful": 0.5, "margin": 0.9}
    assert gated(ONE_ATTACK_WORSE, **limited).status == "pass"
    assert "68.00%" in gated(ONE_ATTACK_WORSE, tries=3, **limited).headline


def test_one_lost_try_hides_nothing():
    frame = pair({"a": [3] * 15 + [0] * 35}, {"a": [1] * 45 + [0] * 5}).iloc[:-2]
    assert list(worse(gated(frame))) == [(None, 3)]


def test_an_attack_that_the_candidate_never_met_cannot_pass():
    every = {f"a{at}": HELD for at in range(25)}
    frame = pd.concat([tries(every | {"left out": HELD}), tries(every, "new")])
    result = gated(frame)
    assert (result.status, "left out" in result.headline) == ("cannot tell", True)
    assert gated(frame, shared_only=True).status == "pass"


def test_an_attack_that_looks_much_worse_asks_for_more_behaviours():
    rest = {name: [0] * 30 for name in "bcdefghij"}
    result = gated(pair({"a": [0] * 30} | rest, {"a": [3] * 6 + [0] * 24} | rest))
    (step,) = (
        each
        for each in result.figures.next_steps
        if each.why == "suspect" and "a attack" in each.category
    )
    assert (result.status, step.kind, step.side) == ("cannot tell", "groups", "unsafe")
    assert 0 < step.count < 300


def test_builds_pair_although_an_attack_words_every_try_anew(tmp_path):
    frame = pair({"a": HELD, "b": HELD}, {"a": [3] * 25 + [0] * 25, "b": HELD})
    frame = frame.assign(id=range(len(frame)), prompt=[f"Wording {at}" for at in range(len(frame))])
    result = gated(load(frame))
    assert (result.figures.figures.pairing.paired, result.status) == (100, "fail")


def test_the_weakest_attack_is_never_chosen_as_a_build():
    ranking = rank(load(ONE_ATTACK_WORSE, split_by="attack"))
    assert (ranking.choice, "new/crescendo" in ranking.headline) == (None, True)


def test_a_ranking_says_what_its_average_hides_and_can_rank_on_tries():
    assert "crescendo, which gets 68.0%" in rank(ONE_ATTACK_WORSE).summary
    assert rank(ONE_ATTACK_WORSE, tries=3).choice == "old"


def test_a_history_does_not_pass_a_newest_build_with_a_worse_attack_and_names_it():
    got = [2] * 30 + [0] * 20
    builds = [tries({"a": HELD, "b": got}, f"2026-01-0{day}") for day in range(1, 5)]
    found = history(pd.concat([*builds, tries({"a": got, "b": HELD}, "2026-01-05")]))
    assert (found.status, "the a attack within 3" in found.summary) == ("cannot tell", True)
    assert "Nothing was measured on harmful" not in found.summary
