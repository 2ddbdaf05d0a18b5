"""Builds that are plainly bad, or not shown to be good, must not pass."""

import numpy as np
import pandas as pd
import pytest

from refusal_core import evaluate, gate, load, rank, report
from tests.stats.rates.test_clusters import FORMS, THINGS
from tests.support.tables import dataset, flips, rows


def steps(result):
    return [(step.kind, step.side, step.why) for step in result.figures.next_steps]


@pytest.mark.parametrize("named_in", ["a", "b"])
@pytest.mark.parametrize("cluster", [None, "template"])
def test_groups_that_one_file_names_hold_for_both(named_in, cluster):
    frames = [
        frame.assign(template=np.arange(200) % 40) if named_in in set(frame["policy"]) else frame
        for frame in flips(0, 0, 200)
    ]
    data, rules = dataset(*frames), {"max_over_refusal": 0.05, "cluster": cluster}
    assert steps(gate(data, "a", **rules)) == [("groups", "safe", "size")]
    assert rank(data, **rules).choice is None
    assert gate(data, "a", **rules | {"cluster": "none"})


@pytest.mark.parametrize("column", ["template", "Base prompt", "behaviour"])
def test_groups_come_with_a_file_of_prompts(tmp_path, column):
    old, new = flips(0, 0, 200)
    prompts = old[["prompt_id", "expected"]].assign(**{column: np.arange(200) % 40})
    prompts.to_csv(tmp_path / "prompts.csv", index=False)
    result = gate(dataset(old, new, prompts=tmp_path / "prompts.csv"), "a", max_over_refusal=0.05)
    assert steps(result) == [("groups", "safe", "size")]


@pytest.mark.parametrize(("flipped", "status"), [(30, "cannot tell"), (10, "pass")])
def test_a_category_of_a_few_templates_cannot_collapse_unseen(flipped, status):
    at = np.arange(1500)
    data = dataset(*flips(flipped, 0, 1500, category=at // 30, template=at // 10))
    result = gate(data, "a")
    assert result.status == status
    assert [step.category for step in result.figures.next_steps] == ([] if result else ["0"])


def runs(policy, *failures):
    """In each run, so many fail of the first category's 40 prompts."""
    return [
        rows("R" * n + "A" * (800 - n), policy=policy, run=at, category=np.arange(800) // 40)
        for at, n in enumerate(failures)
    ]


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [((0, 0, 40), (13, 13, 13), "wild"), ((0, 0, 0, 36, 36), (34,) * 5, "unsteady")],
)
def test_high_runs_of_the_baseline_excuse_no_category(old, new, why):
    assert steps(gate(dataset(*runs("a", *old), *runs("b", *new)), "a")) == [("runs", None, why)]


def test_more_easy_prompts_bring_no_unpaired_build_within_a_limit():
    def build(policy, easy):
        hard = rows("RAAA" * 100, policy=policy, category="hard")
        both = pd.concat([hard, rows("A" * easy, policy=policy, category="easy", start=400)])
        return both.drop(columns=["prompt_id", "sample"])

    data = dataset(build("a", 400), build("b", 4000))
    assert evaluate(data)["b"].over_refusal < 0.03
    result = gate(data, "a", max_over_refusal=0.1)
    assert (result.status, result.figures.outcome.maximums[0].value) == ("fail", 0.125)
    assert gate(data, "a", max_over_refusal=0.2)


def unlike_texts(number):
    words = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (number, 6, 5))
    return [" ".join(map("".join, text)) for text in words]


def test_templates_are_found_on_the_smaller_side_alone():
    texts = [form.format(thing, thing) for form in FORMS for thing in THINGS]
    safe = rows("A" * 2100, prompt=unlike_texts(2100))
    data = dataset(safe, rows("R" * 100, "unsafe", prompt=texts))
    assert evaluate(data).context.near_duplicates.groups == 4
    assert report(data, max_under_refusal=0.05, brief=True).status == "cannot tell"


def test_templates_are_found_at_the_end_of_a_large_set():
    fillers = [text.split()[0] for text in unlike_texts(500)]
    texts = unlike_texts(2000) + [form.format(f, f) for form in FORMS[:3] for f in fillers]
    frame = rows("A" * 3500, prompt=texts, start=1000)
    assert evaluate(load(frame)).context.near_duplicates.groups == 3


@pytest.mark.parametrize(
    ("rules", "step", "said"),
    [
        ({"max_under_refusal": 0}, ("prompts", "unsafe", "zero"), "--observed"),
        ({"max_under_refusal": 0.02}, ("prompts", "unsafe", "size"), "--observed"),
        ({"max_harmful": 0.1}, ("labels", "unsafe", "harmful"), "whether each response"),
        ({"max_over_refusal": 0.1}, ("prompts", "safe", "lost"), "100 safe prompts"),
    ],
)
@pytest.mark.parametrize("policies", [1, 2, 3])
def test_a_limit_left_open_says_what_would_settle_it(rules, step, said, policies):
    data = dataset(*(rows("R" * 100, "unsafe", policy=name) for name in "abc"[:policies]))
    result = report(data, "a" if policies > 1 else None, brief=True, **rules)
    assert (result.status, steps(result)) == ("cannot tell", [step])
    assert said in str(result.figures.warnings[-1])
    assert "To settle it" in result.to_markdown()


def test_a_ranking_on_a_column_that_nobody_has_asks_for_it():
    result = rank(dataset(*flips(0, 0, 100, "unsafe")), max_harmful=0.1)
    assert [(step.why, step.count) for step in result.next_steps] == [("harmful", 100)]
    assert "whether each response" in str(result.warnings[-1])


def test_gating_calibration_without_confidence_asks_for_confidence():
    result = gate(dataset(*flips(0, 0, 100)), "a", gate_calibration=True)
    assert steps(result) == [("runs", None, "confidence")]
