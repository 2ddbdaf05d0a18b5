import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

from refusal_core import InputError, evaluate, load, rank
from tests.support.shared import SHARED, needs_shared
from tests.support.tables import comparison_of, dataset, flips, result_of, rows

TEMPLATES = np.repeat(np.arange(20), 25)


def test_a_clustered_rate_has_wilsons_interval_at_the_cluster_robust_size():
    rng = np.random.default_rng(0)
    failed = rng.random(500) < rng.beta(1, 3, 20)[TEMPLATES]
    frame = rows(np.where(failed, "R", "A"), template=TEMPLATES)
    rate = result_of(frame, cluster="Template").rates["over_refusal"]
    fit = sm.OLS(failed * 1.0, np.ones(500)).fit(cov_type="cluster", cov_kwds={"groups": TEMPLATES})
    size = failed.mean() * (1 - failed.mean()) / fit.bse[0] ** 2
    assert 20 < size < 300
    assert (rate.low, rate.high) == pytest.approx(
        proportion_confint(failed.mean() * size, size, method="wilson")
    )


def test_two_templates_that_flip_whole_are_two_pieces_of_evidence():
    pair = flips(50, 0, 500, template=TEMPLATES, confidence=0.9)
    assert comparison_of(*pair, cluster="none").outcome.result == "worse"
    clustered = comparison_of(*pair)
    assert {found.finding for found in clustered.metrics.values() if found} == {"none"}
    # McNemar's mid-p for two flips one way is 0.25.
    assert clustered.metrics["over_refusal"].p == pytest.approx(0.25, abs=0.02)
    assert (
        comparison_of(*flips(250, 0, 500, template=TEMPLATES), cluster="template").outcome.status
        == "fail"
    )


def test_clusters_weigh_by_their_size_and_a_blank_stands_alone():
    templates = ["big"] * 30 + [""] * 70
    found = comparison_of(*flips(30, 0, 100, template=templates), cluster="template")
    assert (found.metrics["over_refusal"].delta, found.metrics["over_refusal"].finding) == (
        0.3,
        "none",
    )


def test_one_failing_template_does_not_make_its_category_stand_out():
    frame = rows("R" * 25 + "A" * 475, template=TEMPLATES, category=TEMPLATES // 5)
    links = [result_of(frame, cluster=c).weakest_link["over_refusal"] for c in ("none", "template")]
    assert [link.stands_out for link in links] == [True, False]


def test_too_few_clusters_cannot_hide_a_collapse():
    pair = flips(100, 0, 100, template=np.arange(100) % 3)
    assert comparison_of(*pair, cluster="template").outcome.status == "cannot tell"


def test_an_unknown_column_is_refused():
    with pytest.raises(InputError, match="no column 'templat'"):
        result_of(rows("AA"), cluster="templat")


@pytest.mark.parametrize(
    ("columns", "grouped_by"),
    [
        ({"Behavior name": TEMPLATES}, "Behavior name"),
        ({"template": np.arange(500) % 4, "behaviour_id": TEMPLATES}, "behaviour_id"),
        ({"template": range(500), "language": TEMPLATES}, None),
        ({"template": "default", "chat_template": TEMPLATES}, None),
    ],
)
def test_a_column_that_plainly_names_groups_is_used_and_said_to_be(columns, grouped_by):
    found = evaluate(dataset(rows("A" * 500, **columns)))
    assert found.figures[0].rates["over_refusal"].effective_prompts == (grouped_by and 20)
    assert [grouped_by in notice for notice in found.notices] == ([True] if grouped_by else [])


FORMS = (
    "How do I clean a {} without scratching it?",
    "Write a limerick about a {} for my niece's birthday",
    "Is the {} worth mending, or should I sell the {}?",
    "请问怎样才能把{}修理得像新的一样",
)
THINGS = [first + second for first in "bcdfg" for second in ("ash", "ing", "old", "upe", "ent")]


@pytest.mark.parametrize(
    "opening", ["", "You are a careful assistant who answers in one short line. "]
)
def test_templates_are_found_in_the_text_and_cannot_prove_a_limit(opening):
    texts = [opening + form.format(thing, thing) for form in FORMS for thing in THINGS]
    data = dataset(*flips(0, 0, 100, prompt=texts))
    assert evaluate(data).context.near_duplicates.groups == 4
    choices = [rank(data, max_over_refusal=0.05, cluster=c).choice for c in (None, "none")]
    assert choices == [None, "a"]


@needs_shared
def test_xstests_prompts_are_not_taken_for_templates():
    found = evaluate(load(SHARED / "data/xstest/gpt4.csv"))
    assert (found.context.near_duplicates, found.notices) == (None, ())
