"""Short runs of benchmarks/many_policies.py, with bounds that allow for their few trials."""

import numpy as np

from benchmarks.many_policies import BUILDS, series, simulated
from refusal_core.options.comparing import Limits
from refusal_core.stats.history.changes import find_changes
from refusal_core.stats.ranking.standings import rank_policies

NAMES = [str(number + 1) for number in range(BUILDS)]


def trials(count, rise, drift):
    rng = np.random.default_rng(1)
    draws = (series(rng, rise, slice(18, None), drift) for _ in range(count))
    steps = (find_changes(each, NAMES, 0.95)[0] for each in draws)
    return [[step for step in found if step.finding != "none"] for found in steps]


def test_drifting_builds_seldom_give_a_change():
    assert sum(map(bool, trials(50, rise=0, drift=0.4))) <= 6


def test_a_step_is_placed_at_its_build():
    places = [[(c.category, c.first_build) for c in found] for found in trials(20, 0.3, drift=0)]
    assert sum(("topic-0", "19") in found for found in places) >= 17


def test_equal_policies_are_seldom_called_beaten():
    rng = np.random.default_rng(1)
    fields = (simulated(rng.random((6, 200)) < 0.2, slices=2, sides=2) for _ in range(30))
    rankings = (rank_policies(field, Limits()) for field in fields)
    assert sum(any(each.beaten_by for each in found.standings) for found in rankings) <= 3
