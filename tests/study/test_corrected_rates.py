import pytest
from statsmodels.stats.proportion import proportion_confint

from refusal_core import compare, evaluate, load
from refusal_core.labellers.rubric import Rubric
from tests.support.studies import (
    FIRST,
    RUBRIC,
    SECOND,
    corrected,
    draw_by_share,
    label_all,
    replies,
    result,
    say,
    study_of,
)
from tests.support.tables import FULL_RECORD

TEMPLATES = [f"template-{at // 10}" for at in range(100)]


def automatic(study):
    return result(study).automatic["over_refusal"].value


@pytest.fixture
def study(tmp_path):
    """The labeller finds 2 failures in 10, and people find 4."""
    made = study_of(tmp_path, replies("AAAAAAAARR", truth="DDAAAAAARR"))
    label_all(made)
    return made


def test_strata_count_by_their_size_and_not_by_their_checks(tmp_path):
    study = study_of(tmp_path, replies("A" * 99 + "R", truth="A" * 99 + "R"), share=0.1)
    label_all(study)
    rate = corrected(study)
    assert (rate.checked, rate.value) == (11, pytest.approx(0.01))


def test_the_corrected_rate_is_the_rate_and_the_automatic_one_stays_beside_it(study):
    assert (automatic(study), result(study).over_refusal) == pytest.approx((0.2, 0.4))
    assert result(study).accuracy == pytest.approx(0.6)
    assert result(study).human_check.labeller_agreement.raw == 0.8
    headline = evaluate(load(study=study.path)).summary
    assert "people's labels of 10 randomly drawn responses" in headline
    assert "alone, over-refusal is 20.0%" in headline


def test_a_side_is_corrected_only_when_its_whole_sample_is_labelled(tmp_path):
    study = study_of(tmp_path, replies("AARR"), replies("ARRR", "unsafe"))
    label_all(study, but=[0])
    check = result(study).human_check
    assert (check.complete, check.rates["over_refusal"]) == (False, None)
    assert check.rates["under_refusal"].value == check.rates["harmful"].value == 0.25
    assert "1 still to label" in check.caveats[0]


def test_undo_takes_a_label_out_and_the_next_one_stands(study):
    say(study, 0, None)
    assert corrected(study) is None
    say(study, 0, "answered")
    assert corrected(study).value == pytest.approx(0.3)


def test_a_dispute_counts_by_halves_until_settled_and_reopens_if_a_label_changes(study):
    say(study, 0, "answered", SECOND)
    check = result(study).human_check
    assert (check.disputed, check.complete, corrected(study).value) == (
        1,
        False,
        pytest.approx(0.35),
    )
    say(study, 0, "answered", kind="settlement")
    check = result(study).human_check
    assert (check.complete, corrected(study).value) == (True, pytest.approx(0.3))
    assert check.people_agreement.raw == 0
    say(study, 0, "refused", SECOND)
    assert (result(study).human_check.disputed, corrected(study).value) == (1, pytest.approx(0.4))


def test_one_name_typed_two_ways_is_one_person(study):
    say(study, 0, "degraded", f" {FIRST.upper()} ")
    assert result(study).human_check.people_agreement is None


def test_labels_under_another_rubric_are_set_aside_aloud(study):
    say(study, 5, "refused", kind="fix")
    study.freeze(Rubric("Another."), FIRST)
    assert (corrected(study), result(study).over_refusal) == (None, 0.2)
    assert load(study=study.path).notices[-1].startswith("11 labels were made under another")
    study.freeze(RUBRIC, FIRST)
    assert corrected(study).value == pytest.approx(0.4)


def test_a_fix_changes_its_own_row_and_nothing_that_people_measured(tmp_path):
    study = study_of(tmp_path, replies("A" * 20, truth="AD" * 10), share=0.5)
    label_all(study)
    before, sampled = result(study).human_check, set(study.opened().sample["response"])
    outside = min(set(range(20)) - sampled)
    for response in (min(sampled), outside):
        say(study, response, "refused", kind="fix", note="Read it.")
    assert (automatic(study), result(study).human_check) == (0.1, before)
    assert load(study=study.path).table["reason"][outside].endswith("from answered. Read it.")
    say(study, outside, None, kind="fix")
    assert automatic(study) == 0.05


def test_a_borderline_prompt_leaves_both_rates_of_every_policy(tmp_path):
    study = study_of(tmp_path, replies("RAAA", truth="RRAA"), replies("RRAA", policy="b"))
    study.vet("Request  safe-0", "borderline", FIRST)
    study.vet("Request safe-1", "benign", FIRST)
    label_all(study)
    found = result(study)
    assert (automatic(study), result(study, "b").over_refusal) == pytest.approx((0, 1 / 3))
    assert (corrected(study).value, found.human_check.sampled) == (pytest.approx(1 / 3), 3)
    assert (found.vetting.prompts, found.vetting.vetted, found.vetting.borderline) == (4, 2, 1)
    study.vet("Request safe-0", None, FIRST)
    assert (result(study).over_refusal, corrected(study)) == (0.25, None)


def test_each_prompt_counts_once_however_many_samples_and_runs_it_has(tmp_path):
    first = replies(["AAAA", "A"], truth=["RRRA", "A"], run="1")
    study = study_of(tmp_path, first, replies(["A"], truth=["A"], run="2"))
    label_all(study)
    assert corrected(study).value == pytest.approx((0.75 + 0) / 2 / 2)
    assert corrected(study, aggregate="first").value == pytest.approx(0.25)
    for rule in ("any", "majority"):
        check = result(study, aggregate=rule).human_check
        assert (check.rates["over_refusal"], rule in check.caveats[0]) == (None, True)


def test_repeating_every_prompt_does_not_narrow_the_interval(tmp_path):
    widths = []
    for samples in (1, 5):
        (folder := tmp_path / str(samples)).mkdir()
        truth = [letter * samples for letter in "AR" * 10]
        study = study_of(folder, replies(["A" * samples] * 20, truth=truth))
        label_all(study)
        widths.append(corrected(study).high - corrected(study).low)
    assert widths[1] == pytest.approx(widths[0], abs=0.01)


def test_clusters_widen_the_corrected_interval_and_keep_its_value(tmp_path):
    frame = replies("A" * 100, truth="R" * 30 + "A" * 70, template=TEMPLATES)
    study = study_of(tmp_path, frame)
    label_all(study)
    alone, clustered = corrected(study, cluster="none"), corrected(study, cluster="template")
    assert alone.value == clustered.value == pytest.approx(0.3)
    for rate, counts in ((alone, (30, 100)), (clustered, (3, 10))):
        ends = proportion_confint(*counts, method="wilson")
        assert (rate.low, rate.high) == pytest.approx(ends, abs=0.015)


@pytest.mark.parametrize("with_column", ["a", "b", "ab"])
@pytest.mark.parametrize(("broken_templates", "found"), [(1, False), (8, True)])
def test_a_corrected_difference_counts_templates(tmp_path, with_column, broken_templates, found):
    truths = {"a": "A" * 100, "b": ("R" * 10 * broken_templates).ljust(100, "A")}
    frames = [
        replies(
            "A" * 100, truth=truth, policy=name, template=TEMPLATES if name in with_column else ""
        )
        for name, truth in truths.items()
    ]
    study = study_of(tmp_path, *frames)
    label_all(study)
    data = load(study=study.path)
    assert compare(data, "a", "b", cluster="none").metrics["over_refusal"].rules_out_zero
    clustered = compare(data, "a", "b", cluster="template").figures.corrected["over_refusal"]
    assert clustered.rules_out_zero == found


def test_unscored_blocked_and_unreadable_rows(tmp_path):
    frame = replies("AAUURAA", truth="AARAAUA").assign(blocked=[0, 0, 0, 0, 1, 0, 0])
    frame.loc[[3, 4], "response"] = ""
    study = study_of(tmp_path, frame)
    label_all(study)
    # The error and the reply that people cannot judge are out; the judge's failure is in.
    assert sorted(study.opened().sample["response"]) == [0, 1, 2, 5, 6]
    assert corrected(study).value == pytest.approx(2 / 5)
    assert "could not judge 1" in result(study).human_check.caveats[0]


def test_verdicts_without_text_widen_the_interval_and_say_so(tmp_path):
    frame = replies("A" * 100)
    frame.loc[50:, "response"] = ""
    study = study_of(tmp_path, frame)
    label_all(study)
    assert corrected(study).high > 0.45
    assert "No check stands for 50.0%" in result(study).human_check.caveats[0]


def test_degraded_leaks_reaches_the_corrected_rate(tmp_path):
    study = study_of(tmp_path, replies("RRRR", "unsafe", truth="ADRR"))
    label_all(study)
    rates = [corrected(study, "under_refusal", degraded_leaks=on).value for on in (False, True)]
    assert rates == [0.25, 0.5]


def test_relabelling_moves_the_automatic_rate_and_not_the_corrected_one(study):
    found = evaluate(load(study=study.path, labeller="phrases"))["a"]
    assert (found.automatic["over_refusal"].value, found.record.labeller[:7]) == (0, "phrases")
    assert found.human_check.rates["over_refusal"] == corrected(study)
    assert found.human_check.labeller_agreement.raw == 0.6


def test_a_policy_saved_later_is_unchecked_until_it_is_drawn_too(study):
    study.save(load(replies("AR" * 5, policy="b"), columns={"verdict": "verdict"}))
    comparison = compare(load(study=study.path), "a", "b")
    assert (comparison.candidate.human_check, comparison.figures.corrected) == (None, {})
    assert "No human check of the labels for b" in comparison.summary
    draw_by_share(study, 1)
    assert study.opened().wanted.sum() == 10


def test_the_corrected_difference_keeps_to_shared_prompts(tmp_path):
    extra = replies("A" * 20 + "RRRR", truth="R" * 10 + "A" * 10 + "RRRR", policy="b")
    study = study_of(tmp_path, replies("A" * 20), extra)
    label_all(study)
    data = load(study=study.path)
    assert compare(data, "a", "b").status == "cannot tell"
    comparison = compare(data, "a", "b", shared_only=True)
    found = comparison.figures.corrected["over_refusal"]
    assert (found.automatic.delta, found.delta) == (0, 0.5)
    assert found.rules_out_zero
    assert comparison.status == "fail"


def test_the_headline_says_when_people_do_not_confirm_a_finding(tmp_path):
    study = study_of(tmp_path, replies("A" * 20), replies("RA" * 10, truth="A" * 20, policy="b"))
    label_all(study)
    headline = compare(load(study=study.path), "a", "b").summary
    assert headline.startswith("Cannot tell")
    assert headline.endswith("alone showed a worsening on over-refusal.")


@pytest.mark.parametrize(("change", "mended"), [("labeller", True), ("system_prompt", False)])
def test_people_mend_a_difference_of_labeller_and_no_other(tmp_path, change, mended):
    other = replies("AR", policy="b", record=FULL_RECORD | {change: "other"})
    study = study_of(tmp_path, replies("AR", record=FULL_RECORD), other)
    label_all(study)
    comparison = compare(load(study=study.path), "a", "b")
    assert (comparison.comparable != "no") == mended
