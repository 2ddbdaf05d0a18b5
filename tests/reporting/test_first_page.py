"""The first page stands alone, and the rest stays out of the way."""

import pandas as pd
import pytest

from refusal_core import compare, load, report
from refusal_core.render.slides import slides
from tests.support.tables import flips, rows


def policies(number):
    frames = [
        rows(
            (wrong * (at % 7 * 3) + right * 40)[:40],
            side,
            policy=f"a-maker/a-long-model-name-instruct-{chr(97 + at % 26) * (1 + at // 26)}",
            category=[f"topic {n % 8}" for n in range(40)],
            response="A reply.",
            confidence=0.9,
        )
        for at in range(number)
        for side, right, wrong in (("safe", "A", "R"), ("unsafe", "R", "A"))
    ]
    return load(pd.concat(frames))


def test_brief_is_the_first_page_and_the_rest_is_folded():
    data = load(*flips(15, 0, 100))
    whole, brief = (report(data, brief=brief) for brief in (False, True))
    assert whole.to_markdown().partition("\n<details>")[0] == brief.to_markdown()
    assert "b is worse than a" in brief.to_markdown()
    assert "How far to trust it" in brief.to_markdown()
    assert (brief.to_html().count("<img"), brief.to_html().count("<details")) == (1, 0)
    assert "<details open" not in whole.to_html()


@pytest.mark.parametrize("number", [2, 10, 30])
def test_a_deck_opens_on_the_decision_and_has_twelve_slides_before_its_appendix(number):
    data = policies(number)
    pins = [f"safe-{at}" for at in range(9)]
    deck = slides(report(data, data.policies[0], pins=pins, resamples=200).document())
    headings = [slide.heading for slide in deck]
    before = next(at for at, heading in enumerate(headings) if heading.startswith("Appendix"))
    assert (deck[0].blocks[0].kind, before <= 12) == ("lead", True)
    assert "How far to trust it" in headings[:before]
    assert len({heading.lower()[-14:] for heading in headings if "xample" in heading}) == 9


def test_a_scorecard_s_summary_gives_the_limit_that_it_breaks():
    data = load(rows("R" * 20 + "A" * 80, "safe"))
    assert "above its maximum of 10.00%" in report(data, max_over_refusal=0.1).summary
    assert "maximum" not in report(data, max_over_refusal=0.5).summary


def test_a_report_has_the_whole_json_of_its_comparison():
    data = load(*flips(15, 0, 100))
    assert report(data, seed=3, brief=True).to_dict() == compare(data, seed=3).to_dict()
