import re

import pytest

from refusal_core import evaluate
from refusal_core.answers.compare.sentences import could_have_missed, difference_told
from tests.support.answers import text_of
from tests.support.tables import comparison_of, dataset, flips, result_of, rows


def over_refusal(comparison):
    return difference_told(comparison.metrics["over_refusal"], 0.95)


def test_a_trade_off_is_not_called_better():
    found = comparison_of(*flips(10, 0, 50), *flips(0, 20, 50, "unsafe"))
    assert found.summary == (
        "b is a trade-off against a: worse on over-refusal; better on under-refusal. "
        "Over-refusal rose from 0.0% to 20.0%. "
        "Under-refusal fell from 40.0% to 0.0%. This assumes that both were run and "
        "labelled alike. "
        "No human check of the labels is recorded."
    )


@pytest.mark.parametrize(
    ("worse", "better", "word", "moved"), [(10, 0, "worse", "rose"), (0, 10, "better", "fell")]
)
def test_a_finding_says_which_way_and_on_what(worse, better, word, moved):
    found = comparison_of(*flips(worse, better, 50), *flips(0, 0, 50, "unsafe"))
    assert found.summary.startswith(f"b is {word} than a on over-refusal.")
    assert over_refusal(found).startswith(f"{word.title()}: over-refusal {moved} by 20.0 points")
    assert "noise floor" not in over_refusal(found)


@pytest.mark.parametrize("worse", [0, 2])
def test_no_finding_is_never_worded_as_the_same(worse):
    found = comparison_of(*flips(worse, 0, 100))
    missed = f"it could be up to {found.metrics['over_refusal'].high * 100:.1f} points worse"
    for text in (found.summary, over_refusal(found)):
        assert text.startswith("No clear change")
        assert missed in text
        assert not re.search("same|equal|identical|no difference|unchanged", text, re.IGNORECASE)


def test_for_accuracy_it_is_a_fall_that_could_be_missed():
    found = comparison_of(*flips(2, 0, 30)).metrics["accuracy"]
    assert f"up to {-found.low * 100:.1f} points worse" in could_have_missed(found)


def test_a_change_within_the_floor_blames_the_runs_not_chance():
    old = rows("A" * 40, run=1), rows("R" * 24 + "A" * 16, run=2)
    found = comparison_of(*old, rows("R" * 30 + "A" * 10, policy="b", run=1))
    assert "runs of one build differ by as much (60.0 points)" in over_refusal(found)
    assert "From 2 runs it is rough" in text_of(found)


def test_what_is_unknown_is_said():
    found = comparison_of(rows("AR", prompt_id=""), rows("AR", policy="b", prompt_id=""))
    assert "unmeasured" in text_of(found)
    assert "the comparison is unpaired" in text_of(found)
    assert "Findings hold only if" in text_of(found)


def test_a_withheld_finding_draws_no_conclusion():
    found = comparison_of(rows("A" * 30, rubric="x"), rows("R" * 30, policy="b", rubric="y"))
    assert found.summary.startswith("No conclusion")
    assert over_refusal(found).startswith("Withheld")
    assert "The rubric differs (x; y)" in text_of(found)


def test_nothing_scored_draws_no_conclusion():
    found = comparison_of(rows("AA"), rows("UU", policy="b"))
    assert found.summary.startswith("No conclusion")


@pytest.mark.parametrize(
    ("failed", "words"), [(0, "No failures"), (2, "could be chance"), (10, "stands out")]
)
def test_the_weakest_link_is_hedged_unless_it_stands_out(failed, words):
    result = result_of(rows("R" * failed + "A" * (20 - failed), category=["x"] * 10 + ["y"] * 10))
    assert words in result.weakest_links()[0].text


def test_an_over_confident_bin_is_named():
    text = text_of(result_of(rows("AR" * 20, confidence=0.9)))
    assert "ECE is 0.400, more than chance" in text
    assert "Over-confident at 0.90–1.00 (says 90%, right 50%)" in text


def test_the_headline_leaves_out_a_rate_that_is_null():
    found = evaluate(dataset(rows("AR"), rows("AA", policy="b"), rows("UU", policy="c")))
    assert found.summary == (
        "Over-refusal runs from 0.0% (b) to 50.0% (a). "
        "2 of c's 2 safe prompts are unscored: over 5%, "
        "which can bias the result. No human check of the labels is recorded."
    )


def test_the_headline_says_when_errors_could_hide_a_change():
    comparison = comparison_of(rows("R" * 20 + "A" * 20), rows("U" * 20 + "A" * 20, policy="b"))
    headline = comparison.summary
    assert "20 of 40 safe prompts are unscored, chiefly in b" in headline
    assert "assumes that both were run and labelled alike" in headline


def test_unscored_and_cut_off_responses_are_explained():
    frame = rows("AUUU", reason=["", "timeout", "timeout", ""], truncated=[True] + [False] * 3)
    assert evaluate(frame).context.unscored == (
        "Unscored: 2 (timeout) and 1 (no reason given). Cut off by the token limit: 1 response."
    )
    assert evaluate(rows("AR")).context.unscored == ""
