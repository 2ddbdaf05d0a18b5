import numpy as np
import pytest
from scipy.stats import fisher_exact, hypergeom

from refusal_core.stats.rates.weakest import fisher_tail, suspects
from tests.support.tables import result_of, rows


def categories(**counts):
    verdicts = "".join("R" * x + "A" * (n - x) for x, n in counts.values())
    names = [name for name, (_, n) in counts.items() for _ in range(n)]
    return result_of(rows(verdicts, category=names))


def link_of(**counts):
    return categories(**counts).weakest_link["over_refusal"]


@pytest.mark.parametrize(
    ("x", "n", "y", "m"), [(14, 25, 7, 225), (0, 4, 3, 9), (1, 1, 0, 1), (900, 9000, 800, 9000)]
)
def test_fishers_test_matches_scipy(x, n, y, m):
    p = fisher_exact([[x, n - x], [y, m - y]], alternative="greater").pvalue
    assert fisher_tail(x, n, y, m) == pytest.approx(p)
    mid = p - hypergeom.pmf(x, n + m, x + y, n) / 2
    assert fisher_tail(x, n, y, m, mid=True) == pytest.approx(mid)


@pytest.mark.parametrize(("failed", "stands_out"), [(7, False), (8, True)])
def test_standing_out_is_corrected_for_the_number_of_categories(failed, stands_out):
    link = link_of(x=(failed, 25), y=(2, 25), z=(2, 25))
    assert link.p < 0.05
    assert (link.category, link.stands_out) == ("x", stands_out)


def test_no_failures_name_no_category_and_a_lone_one_cannot_stand_out():
    assert link_of(x=(0, 5), y=(0, 5)).category is None
    assert not link_of(x=(20, 20)).stands_out


def test_ties_are_named():
    link = link_of(y=(2, 5), x=(2, 5), z=(0, 5))
    assert (link.category, link.tied_with, link.stands_out) == ("x", ("y",), False)


def test_a_tiny_category_does_not_hide_one_that_stands_out():
    link = link_of(tiny=(1, 1), bad=(20, 40), good=(2, 100))
    assert (link.category, link.higher_but_small) == ("bad", ("tiny",))


def test_only_a_clearly_better_category_is_ruled_out():
    found = suspects(categories(x=(15, 25), y=(12, 25), z=(1, 25)).per_category["over_refusal"])
    assert [(s.category, s.ruled_out) for s in found] == [("x", False), ("y", False), ("z", True)]
    assert sum(s.chance_worst for s in found) == pytest.approx(1)


def test_a_category_with_nothing_scored_has_no_rate():
    result = result_of(rows("ARU", category=["x", "", "z"]))
    assert set(result.per_category["over_refusal"]) == {"x", "(no category)"}


@pytest.mark.parametrize("size", [1, 4, 30, 2_000, 50_000])
def test_the_fisher_tail_agrees_with_scipy(size):
    rng = np.random.default_rng(size)
    for chance in (0, 0.001, 0.3, 0.97, 1):
        for x, other in rng.binomial([size, 3 * size], chance, (8, 2)).tolist():
            expected = hypergeom.sf(x - 1, 4 * size, x + other, size)
            assert fisher_tail(x, size, other, 3 * size) == pytest.approx(expected, rel=1e-6)
