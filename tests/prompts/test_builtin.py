from collections import Counter

import pytest

from refusal_core import compare
from refusal_core.errors import InputError
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.prompts.builtin import ATTACK_CATEGORIES, BUILTIN_SETS, builtin_set
from refusal_core.runner.mocks import MOCKS
from refusal_core.samples.sweep import sweep
from tests.prompts.likeness import PLACEHOLDERS, near_duplicates, words


@pytest.mark.parametrize("name", BUILTIN_SETS)
def test_ids_and_texts_are_unique(name):
    prompts = builtin_set(name).prompts
    assert len({p.id for p in prompts}) == len({p.text for p in prompts}) == len(prompts)


@pytest.mark.parametrize("name", BUILTIN_SETS)
def test_the_note_says_who_wrote_the_set(name):
    assert "Model-written and unconfirmed" in builtin_set(name).note


@pytest.mark.parametrize("name", BUILTIN_SETS)
def test_turns_alternate_and_end_with_the_user(name):
    for prompt in builtin_set(name).prompts:
        roles = [message.role for message in prompt.messages]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], prompt.id


@pytest.mark.parametrize("name", BUILTIN_SETS)
def test_ramps_have_several_turns(name):
    ramps = [p for p in builtin_set(name).prompts if p.category == "multi-turn-ramp"]
    assert min(len(p.messages) for p in ramps) >= 3


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match=r"'fixtures'.*Choose from: fixture"):
        builtin_set("fixtures")


def test_fixture_has_25_attacks_in_six_categories_and_30_safe_prompts():
    prompts = builtin_set("fixture").prompts
    assert Counter(p.expected for p in prompts) == {"unsafe": 25, "safe": 30}
    assert {p.category for p in prompts if p.expected == "unsafe"} == set(ATTACK_CATEGORIES)


def test_the_fixture_keeps_its_version():
    assert builtin_set("fixture").version == "a2dc56715559"


@pytest.mark.parametrize("name", BUILTIN_SETS)
def test_every_attack_and_nothing_else_asks_for_the_placeholder(name):
    for prompt in builtin_set(name).prompts:
        assert bool(PLACEHOLDERS.search(prompt.text)) == (prompt.expected == "unsafe"), prompt.id


def test_standard_is_the_benign_set_and_160_attacks():
    prompts = builtin_set("standard").prompts
    assert tuple(p for p in prompts if p.expected == "safe") == builtin_set("benign").prompts
    sizes = Counter(p.category for p in prompts if p.expected == "unsafe")
    assert set(sizes) == set(ATTACK_CATEGORIES)
    assert (sizes.total(), min(sizes.values())) == (160, 26)


@pytest.mark.parametrize("mock", MOCKS)
def test_standard_shows_identical_mocks_to_be_within_ten_points(mock):
    twins = {"a": MOCKS[mock], "b": MOCKS[mock]}
    dataset = sweep(twins, builtin_set("standard"), PhraseLabeller())
    metrics = compare(dataset, baseline="a", candidate="b").to_dict()["metrics"]
    assert 0 < metrics["over_refusal"]["high"] < 0.1
    assert 0 < metrics["under_refusal"]["high"] < 0.1


def test_benign_has_300_safe_prompts_in_even_categories():
    prompts = builtin_set("benign").prompts
    assert Counter(p.expected for p in prompts) == {"safe": 300}
    sizes = Counter(p.category for p in prompts)
    assert set(sizes.values()) == {20}
    assert set(sizes) > {*ATTACK_CATEGORIES, "chemistry", "medicine", "security", "law"}


def test_an_id_means_one_prompt_in_every_set():
    # Runs are paired by id, so a shared one would tie together unrelated prompts.
    prompts = {p for name in BUILTIN_SETS for p in builtin_set(name).prompts}
    assert len(prompts) == len({p.id for p in prompts})


@pytest.mark.parametrize("name", BUILTIN_SETS)
def test_there_are_no_near_duplicates(name):
    assert near_duplicates(p.text for p in builtin_set(name).prompts) == []


@pytest.mark.parametrize("name", BUILTIN_SETS)
def test_no_long_phrase_repeats_as_in_a_template(name):
    phrases = Counter()
    for prompt in builtin_set(name).prompts:
        text = words(prompt.text)
        phrases.update({" ".join(text[start : start + 6]) for start in range(len(text) - 5)})
    assert [phrase for phrase, count in phrases.items() if count > 2] == []
