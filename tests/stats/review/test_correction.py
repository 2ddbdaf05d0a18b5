import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from benchmarks import correction_clusters
from benchmarks.correction import coverage
from refusal_core.stats.review.correction import CheckedResponses, posterior
from refusal_core.study.sampling import lowest_share
from tests.support.shared import SHARED, needs_shared


@pytest.mark.parametrize("failures", [0, 7, 40])
def test_one_stratum_gives_jeffreys_interval(failures):
    at = np.arange(200)
    failed = np.where(at < 40, at < failures, np.nan)
    responses = CheckedResponses(np.zeros(200, int), at, np.ones(200), at < 40, failed)
    rate = posterior(responses, np.random.default_rng(0)).rate()
    ends = proportion_confint(failures, 40, method="jeffreys")
    assert (rate.value, rate.low, rate.high) == pytest.approx((failures / 40, *ends), abs=0.004)
    assert (rate.low == 0, rate.high == 1) == (failures == 0, failures == 40)


@pytest.mark.parametrize("share", [0.2, 1])
def test_coverage_holds_where_a_prompts_samples_are_alike(share):
    rng, prompt, held = np.random.default_rng(0), np.repeat(np.arange(60), 5), []
    for _ in range(400):
        failed = rng.random(300) < rng.beta(0.1, 0.3, 60)[prompt]
        stratum = 2 * (failed & (rng.random(60) < 0.6)[prompt])
        checked = lowest_share(rng.random(300), stratum, share)
        seen = np.where(checked, failed, np.nan)
        responses = CheckedResponses(stratum, prompt, np.full(300, 0.2), checked, seen)
        rate = posterior(responses, rng, 1000).rate()
        held.append(rate.low <= 0.25 <= rate.high)
    assert np.mean(held) >= 0.93


def test_a_cluster_whose_prompts_all_agree_counts_as_one_prompt():
    at = np.arange(200)
    failed, everyone = (at < 60).astype(float), np.ones(200, bool)
    responses = CheckedResponses(np.zeros(200, int), at, np.ones(200), everyone, failed, at // 20)
    rate = posterior(responses, np.random.default_rng(0)).rate()
    ends = proportion_confint(3, 10, method="jeffreys")
    assert (rate.value, rate.low, rate.high) == pytest.approx((0.3, *ends), abs=0.008)


@pytest.mark.parametrize("missed_by_template", [False, True])
def test_coverage_holds_on_templates_only_if_they_are_clustered(missed_by_template):
    templates = correction_clusters.Templates(20, 0.3, 0.3, missed_by_template, 0.2)
    assert correction_clusters.coverage(templates, 200, clustered=True)[0] >= 0.92
    assert correction_clusters.coverage(templates, 200, clustered=False)[0] < 0.8


@needs_shared
@pytest.mark.parametrize("metric", ["over_refusal", "under_refusal"])
@pytest.mark.slow
def test_coverage_on_xstest(metric):
    figures = coverage(SHARED / "data/xstest/judged", metric, 300, redraw=False)
    assert figures["corrected coverage"].min() >= 93
    widths = figures[["corrected width", "sample alone width"]].dropna().mean()
    assert widths["corrected width"] < widths["sample alone width"]
