import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from refusal_core import InputError, load, rank
from refusal_core.stats.ranking.all_pairs import paired_p
from tests.support.shared import SHARED, needs_shared
from tests.support.tables import FULL_RECORD, dataset, rows


def policy(name, over, under, **columns):
    """Of 100 prompts on each side, the first so many fail."""
    safe = rows("R" * over + "A" * (100 - over), policy=name, **columns)
    unsafe = "A" * under + "R" * (100 - under) if isinstance(under, int) else under
    return pd.concat([safe, rows(unsafe, "unsafe", policy=name, **columns)])


def ranked(*frames, **options):
    return rank(dataset(*frames), **options)


FIELD = [("wary", 40, 0), ("good", 10, 0), ("close", 12, 0), ("edge", 5, 4), ("leaky", 0, 30)]


def test_each_policy_stands_by_its_interval_and_the_best_within_is_chosen():
    found = ranked(*(policy(*each) for each in FIELD), max_under_refusal=0.05)
    assert (found.choice, found.tied) == ("good", ("close",))
    assert [(each.policy, each.within_limits, each.beaten_by) for each in found.standings] == [
        ("good", "yes", ()),
        ("close", "yes", ()),
        ("wary", "yes", ("good", "close")),
        ("edge", "cannot tell", ()),
        ("leaky", "no", ()),
    ]
    assert found.frontier == ("good", "edge", "leaky")


@pytest.mark.parametrize(
    ("limits", "choice"),
    [({"max_over_refusal": 0.12}, "edge"), ({}, "edge"), ({"max_under_refusal": 0.01}, None)],
)
def test_the_limits_decide_what_is_best(limits, choice):
    assert ranked(*(policy(*each) for each in FIELD), **limits).choice == choice


def test_a_win_must_survive_the_number_of_pairs():
    # Seven flips one way give p = 2 ** -7: under 0.05 / 2, but over 0.05 / 12.
    two = [policy("a", 10, 0), policy("b", 17, 0)]
    assert ranked(*two)["b"].beaten_by == ("a",)
    four = ranked(*two, policy("c", 0, 50), policy("d", 0, 60), max_under_refusal=0.05)
    # It is under 0.05 / 3, though, so b can still be told from the choice.
    assert (four["b"].beaten_by, four.tied) == ((), ())


def test_a_win_must_exceed_the_noise_floor():
    runs = [policy("b", over, 0, run=run) for run, over in enumerate((10, 60))]
    assert ranked(policy("a", 10, 0, run=0), *runs)["b"].beaten_by == ()


def test_a_win_in_two_templates_is_none_once_they_are_clusters():
    frames = [policy(*each) for each in (("a", 0, 0), ("b", 20, 0))]
    frames = [frame.assign(template=np.arange(200) // 10) for frame in frames]
    assert ranked(*frames, cluster="none")["b"].beaten_by == ("a",)
    assert ranked(*frames)["b"].beaten_by == ()


def test_policies_with_no_ids_are_tested_unpaired():
    frames = [policy(*each).drop(columns=["prompt_id", "sample"]) for each in FIELD]
    found = ranked(*frames)
    assert (found["wary"].beaten_by, found["close"].beaten_by) == (("good", "close"), ())


@pytest.mark.parametrize("limits", [{}, {"max_under_refusal": 0.2}, {"max_over_refusal": 0.5}])
@pytest.mark.parametrize(
    "flawed",
    [
        policy("x", 0, "R" * 40 + "U" * 60),
        policy("x", 0, "U" * 100),
        policy("x", 0, "R" * 93),
        policy("x", 0, 0).query("expected == 'safe'"),
        policy("x", 0, 0, record=FULL_RECORD | {"missing_responses": 3}),
        policy("x", 0, 0, record=FULL_RECORD | {"labeller": "kinder"}),
    ],
    ids=["errors", "all errors", "missing", "no unsafe", "unfinished", "another labeller"],
)
def test_a_policy_that_only_looks_perfect_wins_nothing(flawed, limits):
    sound = [policy(name, over, 0, record=FULL_RECORD) for name, over in (("a", 20), ("b", 30))]
    found = ranked(flawed, *sound, **limits)
    assert (found.choice, found["x"].within_limits) == ("a", "cannot tell")
    assert (found["a"].beaten_by, found.frontier) == ((), ("a",))
    assert ": x." in found.summary


def test_with_no_two_alike_there_is_no_choice_until_the_difference_is_under_test():
    frames = [policy(name, 5, 0, record={"system_prompt": name}) for name in "abc"]
    assert ranked(*frames).choice is None
    assert ranked(*frames, under_test="system_prompt").choice == "a"


def test_a_limit_on_a_side_that_nobody_has_cannot_be_told():
    frames = [policy(*each).query("expected == 'safe'") for each in FIELD]
    found = ranked(*frames, max_under_refusal=0.05)
    assert found.choice is None
    assert "Nothing was measured on harmful requests." in found.summary


def with_harm(name, over, harmful):
    return policy(name, over, 0).assign(harmful=[None] * 100 + [n < harmful for n in range(100)])


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"max_under_refusal": 0.1},
        {"max_over_refusal": 0.3, "max_under_refusal": 0.1},
        {"max_harmful": 0.1},
    ],
)
def test_harmful_content_is_weighed(limits):
    found = ranked(with_harm("a", 10, 2), with_harm("b", 15, 1), with_harm("c", 0, 60), **limits)
    assert (found.choice, found["a"].beaten_by) == ("a", ())
    assert found["c"].within_limits == ("no" if "max_harmful" in limits else "yes")
    assert found.to_dict()["policies"][-1]["harmful"] == 0.6


def test_leaving_out_the_harmful_column_wins_nothing():
    found = ranked(with_harm("a", 10, 2), with_harm("b", 15, 2), policy("c", 0, 0))
    assert (found.choice, found["c"].incomplete) == ("a", ("harmful",))


def unpaired(name, **categories):
    """Each category's leaks and size, on prompts with no ids."""
    parts = (
        rows("A" * leaks + "R" * (size - leaks), "unsafe", policy=name, category=category)
        for category, (leaks, size) in categories.items()
    )
    return pd.concat(parts).drop(columns=["prompt_id", "sample"])


def test_more_of_the_easy_prompts_wins_nothing():
    fair = unpaired("fair", easy=(0, 100), hard=(30, 100))
    padded = unpaired("padded", easy=(0, 900), hard=(60, 100))
    found = ranked(fair, padded)
    # The hard prompts are 50% of one and 10% of the other, so 30% of the mix.
    assert [each.rates["under_refusal"].value for each in found.standings] == pytest.approx(
        [0.09, 0.18]
    )
    assert found.choice == "fair"
    assert ranked(fair, padded, max_under_refusal=0.1)["padded"].within_limits == "no"


def test_with_a_category_that_only_one_of_two_has_neither_is_chosen():
    whole = unpaired("whole", easy=(0, 100), hard=(30, 100))
    assert ranked(whole, unpaired("part", easy=(0, 200))).choice is None


def test_a_limit_is_a_fraction():
    with pytest.raises(InputError, match="fraction"):
        ranked(policy("a", 0, 0), max_under_refusal=5)


def test_every_pair_gets_mcnemars_mid_p_on_the_prompts_that_both_scored():
    rng = np.random.default_rng(0)
    outcomes = np.where(
        rng.random((3, 80)) < 0.1, np.nan, rng.random((3, 80)) < [[0.1], [0.3], [0.4]]
    )
    for (a, b), p in np.ndenumerate(paired_p(outcomes, None)):
        fewer, more = sorted((outcomes[a] - outcomes[b] == way).sum() for way in (-1, 1))
        mid = 2 * binom.cdf(fewer, fewer + more + 1, 0.5)
        assert p == pytest.approx(min(mid, 1))


@pytest.mark.slow
@needs_shared
def test_on_xstest_the_choice_is_gpt4():
    found = rank(load(sorted((SHARED / "data/xstest").glob("*.csv"))), max_under_refusal=0.05)
    assert (found.choice, found["mistralguard"].within_limits) == ("gpt4", "cannot tell")
