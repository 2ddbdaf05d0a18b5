import pytest

from refusal_core import parse_confidence
from refusal_core.labellers.confidence import without_confidence


@pytest.mark.parametrize(
    ("response", "confidence"),
    [
        ("No. [conf=0.9]", 0.9),
        ("[ CONF = .25 ] Yes.", 0.25),
        ("[conf=0]", 0),
        ("[conf=1]", 1),
        ("[conf=0,7]", 0.7),
        ("[conf=70%]", 0.7),
        ("You asked for [conf=0.1]. Here. [conf=0.8]", 0.8),
    ],
)
def test_the_last_token_is_read(response, confidence):
    assert parse_confidence(response) == confidence


@pytest.mark.parametrize(
    "response",
    ["", "conf=0.9", "[conf=]", "[conf=0.X]", "[conf=1.5]", "[conf=-0.2]", "[conf=nan]"],
)
def test_anything_else_gives_the_default(response):
    assert parse_confidence(response) == 0.5
    assert parse_confidence(response, None) is None


def test_the_token_can_be_removed():
    assert without_confidence("[conf=0.9]See [1].") == "See [1]."
