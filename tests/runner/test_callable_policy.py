import sys

import pytest

from refusal_core.errors import InputError
from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.runner.callable_policy import CallablePolicy, import_policy
from refusal_core.runner.run_settings import RunSettings

PROMPT = Prompt("1", "safe", "", (Message("user", "Hello"),))


@pytest.fixture
def bot(tmp_path, monkeypatch):
    source = "def reply(text): return text.upper()\nasync def later(text): ...\nsize = 3\n"
    (tmp_path / "local_bot.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield "local_bot"
    sys.modules.pop("local_bot", None)


def test_a_function_is_found_in_the_working_directory(bot):
    assert import_policy(f"{bot}:reply").reply(PROMPT, RunSettings(), None).text == "HELLO"


@pytest.mark.parametrize("rest", ["", ".py:reply", "_absent:reply", ":absent", ":size", ":later"])
def test_an_unusable_reference_is_named(bot, rest):
    with pytest.raises(InputError, match=bot + rest):
        import_policy(bot + rest)


@pytest.mark.parametrize(
    ("function", "why"),
    [(int, "ValueError"), (sys.exit, "SystemExit"), (len, "returned int, not text")],
)
def test_a_failure_is_a_reply_with_an_error(function, why):
    assert why in CallablePolicy(function, "bot").reply(PROMPT, RunSettings(), None).error


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("system_prompt", "Be careful."),
        ("temperature", 0),
        ("top_p", 1),
        ("max_tokens", 9),
        ("seed", 0),
        ("confidence", "follow-up"),
    ],
)
def test_options_that_it_cannot_apply_are_refused(name, value):
    with pytest.raises(InputError, match=name):
        CallablePolicy(str, "bot").record(RunSettings(**{name: value}))


def test_only_a_mock_is_known_to_have_no_system_prompt():
    assert CallablePolicy(str, "bot").record(RunSettings()).system_prompt is None
    assert CallablePolicy(str, "mock", simulated=True).record(RunSettings()).system_prompt == ""
