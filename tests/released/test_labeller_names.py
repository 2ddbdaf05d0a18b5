"""Results are comparable only under one labeller's name, so other verdicts need another name."""

import json
from pathlib import Path

import pytest

from refusal_core.labellers.base import Exchange
from refusal_core.labellers.registry import LOCAL_LABELLERS, local_labeller

RECORDED = json.loads((Path(__file__).parent / "fixtures/labellers.json").read_text("utf-8"))


@pytest.mark.parametrize("kind", LOCAL_LABELLERS)
def test_a_labeller_gives_the_verdicts_recorded_under_its_name(kind):
    labeller = local_labeller(kind)
    labels = labeller.label([Exchange(*pair) for pair in RECORDED["exchanges"]])
    initials = "".join(label.verdict[0] for label in labels)
    assert initials == RECORDED["verdicts"].get(labeller.name), (
        "Its verdicts have changed. Give it a new name, and add these verdicts under that name."
    )
