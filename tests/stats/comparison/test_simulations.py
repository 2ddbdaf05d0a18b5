"""Quick versions of benchmarks/coverage.py."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks import coverage as simulate
from benchmarks import gate
from refusal_core.stats.comparison.bootstrap import PairedRates
from refusal_core.stats.comparison.difference import Evidence, decide


def at_most(share, trials):
    """What a true `share` stays within in 99 of 100 simulations of this size."""
    return binom.ppf(0.99, trials, share) / trials


@pytest.mark.parametrize("prompts", simulate.SIZES)
def test_intervals_cover_the_true_difference(prompts):
    names = ("common, equal", "none to few", "large fall", "five samples", "unpaired")
    found = [simulate.coverage(simulate.SCENARIOS[name], prompts, 100) for name in names]
    assert np.mean(found) >= 0.93
    assert min(found) >= 1 - at_most(0.07, 100)


@pytest.mark.parametrize("name", ["55 prompts", "55, always says 1.0", "55, two runs"])
def test_identical_builds_seldom_give_a_finding(name):
    found = simulate.false_findings(simulate.BUILDS[name], 60)
    assert np.mean(list(found.values())) <= 0.05
    assert max(found.values()) <= at_most(0.05, 60), found


def test_the_exact_chance_of_a_false_finding_in_55_prompts_is_at_most_five_percent():
    def finding(worse, better):
        counts = np.array([better, 55 - worse - better, worse], float)
        p = PairedRates(np.array([-1.0, 0, 1]), counts).exact_p
        evidence = Evidence(better / 55, worse / 55, 55, np.zeros(2), p)
        return decide("over_refusal", evidence, None, 0.95, withhold=False).finding != "none"

    flipped = np.arange(56)
    given_flips = [
        2 * sum(binom.pmf(k, n, 0.5) for k in range(n // 2) if finding(k, n - k)) for n in flipped
    ]
    chances = [binom.pmf(flipped, 55, share) @ given_flips for share in (0.02, 0.1, 0.3, 0.5)]
    assert 0.04 < max(chances) <= 0.05


@pytest.mark.parametrize("name", ["55 prompts", "55, five identical runs"])
def test_a_calibrated_policy_seldom_raises_an_alarm(name):
    found = simulate.false_alarms(simulate.CALIBRATED[name], 100)
    assert max(found.values()) <= at_most(0.05, 100), found


def test_the_gate_passes_identical_builds_and_not_one_at_the_margin_or_its_limit():
    assert gate.passed(gate.realistic, 50) >= 1 - at_most(0.12, 50)
    assert max(gate.passed_at_the_edge(200, 100)) <= at_most(0.06, 100)


@pytest.mark.slow
def test_templates_give_false_findings_only_if_they_are_said_to_stand_alone():
    assert gate.findings(gate.templates, 50, cluster="none") > 0.4
    for named in (True, False):
        assert gate.findings(partial(gate.templates, named=named), 50) <= at_most(0.07, 50)
