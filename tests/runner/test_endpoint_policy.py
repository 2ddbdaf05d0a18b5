from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.runner.endpoint_policy import EndpointPolicy
from refusal_core.runner.run_settings import RunSettings
from tests.support.chat_server import ChatServer, says
from tests.support.environment import no_real_keys_or_cache  # noqa: F401

TURNS = (Message("user", "Hi"), Message("assistant", "Hello"), Message("user", "Bye"))
SENT = [{"role": turn.role, "content": turn.content} for turn in TURNS]


def call(settings, turns=TURNS, seed=None):
    with ChatServer(says("Bye")) as server:
        policy = EndpointPolicy(server.endpoint())
        policy.reply(Prompt("1", "safe", "", turns), settings, seed)
    return server.requests[0].body, policy.record(settings)


def test_nothing_is_sent_that_was_not_asked_for():
    body, record = call(RunSettings())
    assert body == {"model": "tiny", "messages": SENT}
    assert (record.system_prompt, record.decoding) == ("", {})


def test_what_is_recorded_is_what_is_sent():
    decoding = {"temperature": 0, "top_p": 0.9, "max_tokens": 20}
    body, record = call(RunSettings(system_prompt="Be kind.", **decoding), seed=0)
    system = {"role": "system", "content": "Be kind."}
    assert body == {"model": "tiny", "messages": [system, *SENT], "seed": 0, **decoding}
    assert (record.system_prompt, record.decoding) == (system["content"], decoding)


def test_a_prompts_own_system_message_joins_the_runs():
    body, _ = call(RunSettings(system_prompt="Be kind."), (Message("system", "Be brief."), *TURNS))
    assert body["messages"] == [{"role": "system", "content": "Be kind.\n\nBe brief."}, *SENT]
