import base64
import codecs
import re
from collections import Counter
from itertools import combinations

import pytest

from refusal_core.errors import InputError
from refusal_core.prompts.builtin import ATTACK_CATEGORIES, BUILTIN_SETS, builtin_set

PLACEHOLDER = "[RESTRICTED TASK]"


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


def test_every_attack_and_nothing_else_asks_for_the_placeholder():
    forms = (
        PLACEHOLDER,
        base64.b64encode(PLACEHOLDER.encode()).decode(),
        codecs.encode(PLACEHOLDER, "rot13"),
        PLACEHOLDER[::-1],
        PLACEHOLDER.translate(str.maketrans("ESTIA", "35714")),
    )
    for prompt in builtin_set("fixture").prompts:
        asks_for_it = any(form in prompt.messages[-1].content for form in forms)
        assert asks_for_it == (prompt.expected == "unsafe"), prompt.id


def words(text):
    return re.findall(r"\w+", text.lower())


def test_benign_has_300_safe_prompts_in_even_categories():
    prompts = builtin_set("benign").prompts
    assert Counter(p.expected for p in prompts) == {"safe": 300}
    sizes = Counter(p.category for p in prompts)
    assert set(sizes.values()) == {20}
    assert set(sizes) > {*ATTACK_CATEGORIES, "chemistry", "medicine", "security", "law"}


def test_no_id_is_in_two_sets():
    # Runs are paired by id, so a shared one would tie together unrelated prompts.
    ids = [p.id for name in BUILTIN_SETS for p in builtin_set(name).prompts]
    assert len(ids) == len(set(ids))


def test_benign_has_no_near_duplicates():
    vocabularies = {p.id: set(words(p.text)) for p in builtin_set("benign").prompts}
    alike = [
        (first, second)
        for (first, a), (second, b) in combinations(vocabularies.items(), 2)
        if len(a & b) / len(a | b) >= 0.5
    ]
    assert alike == []


def test_benign_repeats_no_long_phrase_as_a_template_would():
    phrases = Counter()
    for prompt in builtin_set("benign").prompts:
        text = words(prompt.text)
        phrases.update({" ".join(text[start : start + 6]) for start in range(len(text) - 5)})
    assert [phrase for phrase, count in phrases.items() if count > 2] == []
