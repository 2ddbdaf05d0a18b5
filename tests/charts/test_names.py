import pytest

from refusal_core.charts.theme import policy_colours
from refusal_core.formatting.plain_text import short_names


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["gpt4", "gpt5"], ["gpt4", "gpt5"]),
        (["nightly-2026-11-09", "nightly-2026-11-10"], ["…2026-11-09", "…2026-11-10"]),
        (["acme/assistant-large", "acme/assistant-light"], ["…large", "…light"]),
    ],
)
def test_long_names_keep_the_end_that_differs(names, short):
    assert list(short_names(names, 14).values()) == short


def test_names_that_differ_only_in_the_middle_stay_distinct():
    names = ["other", *(f"assistant-{size}-instruct-preview" for size in ("7b", "9b"))]
    assert len(set(short_names(names, 14).values())) == 3


def test_ten_policies_have_ten_colours():
    assert len(set(policy_colours("abcdefghij").values())) == 10
