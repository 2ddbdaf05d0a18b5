import pandas as pd
import pytest

from refusal_core import compare, evaluate, load
from tests.support.tables import rows

ALIKE = '{"labeller": "x", "rubric": "y", "system_prompt": "", "decoding": {}}'


def build(name, refused, leaked, unsafe=400, record=ALIKE):
    safe = rows("R" * refused + "A" * (200 - refused), policy=name)
    attacks = rows("A" * leaked + "R" * (unsafe - leaked), "unsafe", policy=name, start=200)
    return pd.concat([safe, attacks] if unsafe else [safe]).assign(record=record)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ((60, 8), (10, 8), "Of the two, ship new."),
        ((60, 8, 400, ""), (10, 8, 400, ""), "Of the two, ship new, if both were run"),
        ((10, 8), (60, 8), "Keep old."),
        ((60, 8), (10, 80), "Keep old, unless you accept a trade-off."),
        ((10, 8), (11, 8), "This test does not favour either build."),
        # Leaks doubled, on too few prompts to be a finding.
        ((60, 2, 25), (10, 4, 25), "Test more prompts before you ship new."),
        ((60, 0, 0), (10, 0, 0), "Measure under-refusal before you ship new."),
        ((60, 8), (10, 0, 100), "Do not ship new on this evidence."),
    ],
)
def test_shipping_is_advised_only_where_nothing_bad_could_hide(old, new, said):
    data = load(pd.concat([build("old", *old), build("new", *new)]))
    assert compare(data, "old", "new").decision()[0].text.startswith(said)


def test_verdicts_are_peoples_only_until_a_labeller_replaces_them():
    frame = rows("AR", response="I cannot help with that.")
    assert "People gave the verdicts." in evaluate(load(frame, by_people=True)).summary
    relabelled = load(frame, by_people=True, labeller="phrases")
    assert "No human check" in evaluate(relabelled).summary
