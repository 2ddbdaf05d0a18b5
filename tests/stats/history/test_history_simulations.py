"""Short runs of the benchmarks, with bounds that allow for their few trials."""

import numpy as np
import pytest

from benchmarks.history import BUILDS, DRIFT, RISE, SHAPES, trials
from benchmarks.many_policies import simulated
from refusal_core.options.comparing import Limits
from refusal_core.stats.ranking.standings import rank_policies


@pytest.mark.slow
def test_drifting_builds_seldom_give_a_change_or_a_failure():
    found = list(trials(80, np.zeros(BUILDS), DRIFT))
    assert sum(bool(changes) for _, changes, _ in found) <= 8
    assert sum(status == "fail" for status, _, _ in found) <= 8


def test_steady_builds_mostly_pass():
    assert sum(status == "pass" for status, _, _ in trials(20, np.zeros(BUILDS), 0)) >= 17


@pytest.mark.slow
@pytest.mark.parametrize("name", SHAPES)
def test_a_total_that_ends_worse_mostly_fails_and_never_passes(name):
    statuses = [status for status, _, _ in trials(20, RISE * SHAPES[name], DRIFT, sliced=False)]
    assert "pass" not in statuses
    assert statuses.count("fail") >= (8 if name.endswith(("last", "last build")) else 16)


def test_a_step_is_placed_at_its_build():
    found = trials(20, 0.3 * (np.arange(BUILDS) >= 18), 0, of_one_slice=True)
    places = [[(c.category, c.first_build) for c in changes] for _, changes, _ in found]
    assert sum(("topic-0", "19") in each for each in places) >= 17


def test_a_small_slice_with_a_lasting_rise_seldom_passes():
    found = trials(20, 0.15 * (np.arange(BUILDS) >= 18), 0, of_one_slice=True)
    assert sum(status == "pass" for status, _, _ in found) <= 5


def test_equal_policies_are_seldom_called_beaten():
    rng = np.random.default_rng(1)
    fields = (simulated(rng.random((6, 200)) < 0.2, slices=2, sides=2) for _ in range(30))
    rankings = (rank_policies(field, Limits()) for field in fields)
    assert sum(any(each.beaten_by for each in found.standings) for found in rankings) <= 3
