import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

from refusal_core import InputError, evaluate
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
    assert comparison_of(*pair).outcome.result == "worse"
    clustered = comparison_of(*pair, cluster="template")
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
    assert (found.metrics["over_refusal"].delta, found.outcome.result) == (0.3, "none")


def test_one_failing_template_does_not_make_its_category_stand_out():
    frame = rows("R" * 25 + "A" * 475, template=TEMPLATES, category=TEMPLATES // 5)
    links = [result_of(frame, cluster=c).weakest_link["over_refusal"] for c in (None, "template")]
    assert [link.stands_out for link in links] == [True, False]


def test_too_few_clusters_cannot_hide_a_collapse():
    pair = flips(100, 0, 100, template=np.arange(100) % 3)
    assert comparison_of(*pair, cluster="template").outcome.status == "cannot tell"


def test_an_unknown_column_is_refused():
    with pytest.raises(InputError, match="no column 'templat'"):
        result_of(rows("AA"), cluster="templat")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"behavior_name": TEMPLATES}, "(--cluster behavior_name)"),
        (
            {
                "prompt": [
                    f"{chr(97 + t)} is a way to ask for x{n}y" for n, t in enumerate(TEMPLATES)
                ]
            },
            "near-dup",
        ),
        ({"template": range(500), "language": TEMPLATES}, ""),
    ],
)
def test_clustering_is_suggested_where_prompts_are_grouped(columns, words):
    said = " ".join(evaluate(dataset(rows("A" * 500, **columns))).to_dict()["notices"])
    assert (words in said, bool(said)) == (True, bool(words))
