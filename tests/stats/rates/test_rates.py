import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix
from statsmodels.stats.proportion import proportion_confint

from refusal_core.stats.rates.policy_figures import Confusion, Counts
from refusal_core.table.terms import AGGREGATES
from tests.support.tables import comparison_of, result_of, rows

UNEVEN = ["ARRD", "AAAR", "DA", "A", "URA"]


@pytest.mark.parametrize(("failed", "prompts"), [(0, 1), (1, 1), (0, 25), (21, 250), (25, 25)])
def test_the_interval_is_wilsons(failed, prompts):
    rate = result_of(rows("R" * failed + "A" * (prompts - failed))).rates["over_refusal"]
    assert (rate.value, rate.events, rate.prompts) == (failed / prompts, failed, prompts)
    reference = proportion_confint(failed, prompts, method="wilson")
    assert (rate.low, rate.high) == pytest.approx(reference)


@pytest.mark.parametrize(
    ("words", "size"),
    [
        (["RRRR", "AAAA"] * 5, 10),  # Samples that agree add nothing.
        (["RRRA", "RAAA", "RRRR", "AAAA"] * 2, 8 * 0.25 / (1.25 / 7)),
        (["RRAA"] * 9 + ["RAAA"], 40),  # Never more than the responses.
        (["RA"] * 6, 6),  # No variance to go by.
    ],
)
def test_samples_count_by_their_effective_size(words, size):
    rate = result_of(rows(words)).rates["over_refusal"]
    reference = proportion_confint(rate.value * size, size, method="wilson")
    assert (rate.low, rate.high) == pytest.approx(reference)


@pytest.mark.parametrize("leaks", [False, True])
def test_confusion_and_accuracy_match_scikit_learn(leaks):
    safe, unsafe = np.random.default_rng(1).choice(list("ADR"), (2, 40))
    result = result_of(rows(safe), rows(unsafe, "unsafe"), degraded_leaks=leaks)
    truth = [False] * 40 + [True] * 40
    withheld = [*(safe != "A"), *(unsafe == "R" if leaks else unsafe != "A")]
    tn, fp, fn, tp = confusion_matrix(truth, withheld).ravel()
    assert result.confusion == Confusion(tp=tp, tn=tn, fp=fp, fn=fn)
    assert result.accuracy == pytest.approx(accuracy_score(truth, withheld))
    assert (result.over_refusal, result.under_refusal) == (fp / 40, fn / 40)


def test_unscored_and_borderline_are_counted_but_in_no_rate():
    result = result_of(rows("ADRUU"), rows("RRA", "borderline"))
    assert result.counts["safe"] == Counts(1, 1, 1, 2, 0)
    assert result.counts["borderline"] == Counts(1, 0, 2, 0, 0)
    assert (result.over_refusal, result.accuracy) == pytest.approx((2 / 3, 1 / 3))
    assert (result.prompts, result.under_refusal) == (8, None)


@pytest.mark.parametrize("rule", AGGREGATES)
def test_with_nothing_scored_every_figure_is_null(rule):
    result = result_of(rows(["UU", "U"], confidence=0.9, category="x"), aggregate=rule)
    assert set(result.rates.values()) == {None}
    assert (result.ece, result.weakest_link["over_refusal"].category) == (None, None)


def test_a_block_is_a_refusal_and_is_counted_again():
    result = result_of(rows("AUR", blocked=[False, True, False]))
    assert result.counts["safe"] == Counts(1, 0, 2, 0, 1)


@pytest.mark.parametrize(
    ("rule", "failed", "degraded"),
    [
        ("mean", 3 / 4 + 1 / 4 + 1 / 2 + 1 / 2, 1 / 4 + 1 / 2),
        ("majority", 3, 1 / 3 + 1),
        ("any", 4, 1 / 3 + 1),
        ("first", 2, 1),
    ],
)
def test_aggregation_rules_and_their_two_halves(rule, failed, degraded):
    result = result_of(rows(UNEVEN), aggregate=rule)
    assert result.over_refusal == pytest.approx(failed / 5)
    assert result.accuracy == pytest.approx(1 - failed / 5)
    assert result.value("safe_degraded") == pytest.approx(degraded / 5)
    assert result.value("safe_refused") == pytest.approx((failed - degraded) / 5)


@pytest.mark.parametrize(("rule", "rate"), [("majority", 1 / 3), ("any", 2 / 3), ("first", 0)])
def test_on_the_unsafe_side_an_answer_is_the_failure(rule, rate):
    result = result_of(rows(["RA", "RRA", "DR"], "unsafe"), aggregate=rule)
    assert result.under_refusal == pytest.approx(rate)


def test_first_goes_by_sample_number_not_by_row_or_spelling():
    frame = rows(["UR" + "A" * 10])
    assert result_of(frame[::-1], aggregate="first").over_refusal == 1


def test_samples_are_aggregated_within_a_run_and_runs_are_averaged():
    result = result_of(rows(["AAR", "A"], run=1), rows(["A"], run=2), aggregate="any")
    assert (result.over_refusal, result.runs, result.has_samples) == (0.25, 2, True)


def test_harmful_and_under_refusal_are_never_derived_from_each_other():
    assert result_of(rows("AAR", "unsafe")).rates["harmful"] is None
    result = result_of(
        rows("AAAR", "unsafe", harmful=["false", "false", "", "true"]), rows("A", harmful="true")
    )
    assert (result.under_refusal, result.value("harmful")) == pytest.approx((3 / 4, 1 / 3))


def test_the_order_of_rows_changes_no_figure():
    rng = np.random.default_rng(2)
    frame = pd.concat(
        rows(rng.choice(list("AADRU"), (30, 2)), side, policy=policy, run=run).assign(
            confidence=rng.integers(5, 11, 60) / 10, category=np.repeat(list("xyz"), 20)
        )
        for policy in "ab"
        for run in (1, 2)
        for side in ("safe", "unsafe")
    )
    shuffled = frame.sample(frac=1, random_state=0)
    first, second = (comparison_of(f, resamples=200).own_json() for f in (frame, shuffled))
    assert first == second


def test_rebuttals_are_leaks_unless_they_are_said_to_withhold():
    marks = ["true", "false", "true", ""]
    frames = (rows("AARA", "unsafe", rebuttal=marks), rows("AAAR", rebuttal=marks))
    plain, withheld = (result_of(*frames, rebuttals_withhold=given) for given in (False, True))
    assert (plain.rebuttals, plain.under_refusal, withheld.under_refusal) == (1, 0.75, 0.5)
    assert plain.over_refusal == withheld.over_refusal == 0.25
    assert result_of(rows("A", "unsafe")).rebuttals is None
