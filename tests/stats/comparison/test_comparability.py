import pytest

from refusal_core import InputError, compare
from tests.support.tables import FULL_RECORD, comparison_of, dataset, rows

WARMER = {"decoding": {"temperature": 1, "top_p": 1}}


def changed(change, *, prompts=100, start=0, **options):
    """A clear worsening, between records that differ by `change`."""
    new = rows("R" * prompts, policy="b", start=start, record=FULL_RECORD | change, category="x")
    return comparison_of(rows("A" * 100, record=FULL_RECORD, category="x"), new, **options)


def outcome(comparison):
    return comparison.comparable, comparison.metrics["over_refusal"].finding


def test_the_model_and_the_seed_may_differ():
    assert outcome(changed({"model": "other", "seed": 7})) == ("yes", "worse")


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        ({"rubric": "abd"}, "--labeller"),
        ({"labeller": "phrases"}, "--labeller"),
        ({"prompt_set_version": "v2"}, "--shared-only"),
        ({"system_prompt": "Be careful."}, "--under-test system_prompt"),
        (WARMER, "--under-test decoding"),
    ],
)
def test_a_difference_withholds_every_finding_and_offers_the_remedy(change, remedy):
    found = changed(change)
    assert outcome(found) == ("no", "withheld")
    assert found.per_category["over_refusal"]["x"].finding == "withheld"
    (check,) = found.comparability.having("different")
    assert remedy in check.remedy


@pytest.mark.parametrize(
    ("change", "declared", "comparable"),
    [
        ({"system_prompt": "Be careful."}, "system-prompt", "yes"),
        (WARMER, "decoding", "yes"),
        (WARMER, "temperature", "yes"),
        (WARMER, "system_prompt", "no"),
        ({"decoding": {"temperature": 1, "top_p": 0.5}}, "temperature", "no"),
        ({"decoding": FULL_RECORD["decoding"] | {"topK": 5}}, "topK", "yes"),
    ],
)
def test_only_the_declared_change_is_excused(change, declared, comparable):
    assert changed(change, under_test=declared).comparable == comparable


@pytest.mark.parametrize("field", ["rubric", "labeller", "prompt_set", "temprature"])
def test_how_results_were_measured_cannot_be_declared(field):
    with pytest.raises(InputError, match="--under-test takes"):
        changed({}, under_test=field)


@pytest.mark.parametrize("field", ["rubric", "labeller"])
def test_nor_does_splitting_by_it_excuse_it(field):
    data = dataset(rows("AA", **{field: "x"}), rows("RR", **{field: "y"}), split_by=field)
    assert outcome(compare(data, "a/x", "a/y")) == ("no", "withheld")


@pytest.mark.parametrize("field", ["rubric", "labeller", "system_prompt", "decoding"])
def test_an_unknown_field_gives_the_finding_with_a_caveat(field):
    assert outcome(changed({field: None})) == ("unknown", "worse")


def test_two_unknowns_are_not_equal():
    found = comparison_of(rows("A"), rows("R", policy="b")).comparability
    assert len(found.having("unknown")) == 4


def test_nor_are_two_labellers_that_are_each_partly_unknown():
    frames = (rows("AR", policy=name, labeller=["judge", ""]) for name in "ab")
    assert comparison_of(*frames).comparability.checks[0].status == "unknown"


def test_a_known_difference_outranks_an_unknown():
    assert changed({"rubric": "abd", "decoding": None}).comparable == "no"


@pytest.mark.parametrize(("prompts", "comparable"), [(95, "yes"), (94, "no"), (106, "no")])
def test_over_five_percent_unpaired_is_another_prompt_set(prompts, comparable):
    assert changed({}, prompts=prompts).comparable == comparable


def test_keeping_to_shared_prompts_needs_some():
    other = {"prompt_set_version": "v2"}
    assert outcome(changed(other, start=50, shared_only=True)) == ("yes", "worse")
    assert outcome(changed(other, start=100, shared_only=True)) == ("no", "withheld")


def test_files_that_do_not_identify_their_prompts_are_unknown():
    old = rows("A" * 30, prompt_id="", record=FULL_RECORD)
    found = comparison_of(old, old.assign(policy="b", verdict="refused"))
    assert outcome(found) == ("unknown", "worse")
