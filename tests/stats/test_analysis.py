import pytest

from refusal_core import InputError
from refusal_core.options.comparing import ComparisonOptions
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.analysis import Analysis, remembered
from tests.support.tables import dataset, flips, rows


def test_an_unknown_metric_is_an_error():
    with pytest.raises(KeyError):
        Analysis(dataset(rows("AR")), Scoring()).data("a").outcomes("over-refusal")


def test_any_column_can_take_the_place_of_category():
    data = dataset(*flips(20, 0, 40, category="all", language=["ko"] * 20 + ["en"] * 19 + [""]))
    comparison = Analysis(data, Scoring(by="language")).compare(ComparisonOptions("a"))
    changes = {name: d.delta for name, d in comparison.per_category["over_refusal"].items()}
    assert changes == {"ko": 1, "en": 0, "(no language)": 0}
    assert comparison.candidate.weakest_link["over_refusal"].category == "ko"


def test_a_column_that_differs_within_a_prompt_cannot_slice_it():
    analysis = Analysis(dataset(rows(["AR"], mood=["x", "y"])), Scoring(by="mood"))
    with pytest.raises(InputError, match="differs between"):
        analysis.results(Binning())


def test_the_memo_forgets_what_was_used_longest_ago():
    analysis, worked_out = Analysis(dataset(rows("A")), Scoring()), []
    step = remembered(lambda analysis, key: worked_out.append(key))
    for key in (*range(5_000), 4_999, 0):
        step(analysis, key)
    assert worked_out[5_000:] == [0]


@pytest.mark.parametrize(
    ("labeller", "warned"), [("offline/1+83f01d77", True), ("offline review by two people", False)]
)
def test_only_our_own_labeller_gets_its_caveat(labeller, warned):
    assert bool(dataset(rows("A", labeller=labeller)).notices) == warned
