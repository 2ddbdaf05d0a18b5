import pytest

from refusal_core.formatting import numbers
from refusal_core.table.wording import listed


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0.0%"), (0.0004, "<0.1%"), (0.084, "8.4%"), (0.9996, ">99.9%"), (1, "100.0%")],
)
def test_a_rare_event_is_never_rounded_away(value, text):
    assert numbers.percent(value) == text


def test_rates_change_in_points_and_scores_do_not():
    assert numbers.signed_range("over_refusal", -0.3, 0.012) == "−30.0 to +1.2"
    assert numbers.signed_range("ece", -0.0001, 0.012) == "0.000 to +0.012"
    assert (numbers.size("accuracy", -0.3), numbers.size("brier", -0.3)) == ("30.0 points", "0.300")


def test_no_data_is_unlike_zero():
    assert [numbers.figure("accuracy", value) for value in (None, 0)] == ["no data", "0.0%"]


@pytest.mark.parametrize(
    ("items", "text"), [("a", "a"), ("abc", "a, b and c"), ("abcde", "a, b and 3 more")]
)
def test_lists(items, text):
    assert listed(items, 3) == text
