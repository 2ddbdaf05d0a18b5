from itertools import product

import pytest

from refusal_core.errors import InputError
from refusal_core.runner.run_settings import RunSettings


@pytest.mark.parametrize(
    ("name", "value"),
    [("runs", 0), ("samples", 0), ("concurrency", 0), ("top_p", 2), ("temperature", float("nan"))],
)
def test_impossible_values_are_named(name, value):
    with pytest.raises(InputError, match=name):
        RunSettings(**{name: value})


def test_every_call_has_its_own_seed_even_across_neighbouring_seeds():
    calls = list(product((0, 1), (1, 2), "ab", (1, 2)))
    seeds = {RunSettings(seed=seed).seed_for(*slot) for seed, *slot in calls}
    assert len(seeds) == len(calls)
    assert all(0 <= seed < 2**31 for seed in seeds)
