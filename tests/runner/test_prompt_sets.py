import base64
import codecs
from collections import Counter

import pytest

from refusal_core.errors import InputError
from refusal_core.runner.prompt_sets import ATTACK_CATEGORIES, BUILTIN_SETS, builtin_set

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
