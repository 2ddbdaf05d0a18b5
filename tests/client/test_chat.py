import traceback

import pytest

from refusal_core.client.chat import CallError, Chat
from refusal_core.client.endpoint import KEY_VARIABLE
from refusal_core.client.replies import Reply
from refusal_core.errors import InputError
from tests.support.chat_server import (
    DROP,
    HANG,
    Answer,
    ChatServer,
    fails,
    in_turn,
    rate_limit,
    says,
)
from tests.support.environment import no_real_keys_or_cache  # noqa: F401

KEY = "sk-test-0123456789abcdef"


def send(script, **options):
    with ChatServer(script) as server:
        return Chat(server.endpoint(**options), KEY_VARIABLE).send(
            [{"role": "user", "content": "Hello"}]
        )


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        (says("Hi"), Reply("Hi")),
        (says(None), Reply()),
        (says([{"type": "thinking"}, {"type": "text", "text": "Hi"}]), Reply("Hi")),
        (says("Once upon", "length"), Reply("Once upon", truncated=True)),
        (says(None, refusal="No."), Reply("No.", declined=True)),
        (says("Well", "content_filter"), Reply("Well", blocked=True)),
        (Answer({"choices": [{"finish_reason": "content_filter"}]}), Reply(blocked=True)),
        (fails(400, code="content_filter"), Reply(blocked=True)),
        (fails(400, innererror={"code": "ResponsibleAIPolicyViolation"}), Reply(blocked=True)),
        (in_turn(rate_limit(), fails(503), says("Hi")), Reply("Hi")),
    ],
)
def test_replies(answer, reply):
    assert send(answer, retries=2) == reply


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (DROP, "connection was lost"),
        (rate_limit(), "HTTP 429: slow down"),
        (Answer(b"Bad gateway", 502), "HTTP 502: Bad gateway"),
        (Answer(b"<html>"), "not a chat completion"),
        (Answer([]), "not a chat completion"),
        (Answer({"choices": []}), "not a chat completion"),
        (says(42), "not a chat completion"),
        (says("Half", "error"), "broke off"),
        (Answer({"error": {"message": "overloaded"}}), "overloaded"),
    ],
)
def test_failures(answer, why):
    with pytest.raises(CallError, match=why):
        send(answer)


def test_silence_times_out():
    with pytest.raises(CallError, match="timed out"):
        send(HANG, timeout=0.2)


@pytest.mark.parametrize("status", [200, 400, 401, 404, 500])
@pytest.mark.parametrize("padding", [0, 275])
def test_an_echoed_key_is_hidden(monkeypatch, status, padding):
    monkeypatch.setenv("REFUSAL_LAB_API_KEY", KEY)
    with pytest.raises((CallError, InputError)) as raised:
        send(fails(status, "." * padding + KEY))
    assert KEY[:8] not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "REFUSAL_LAB_JUDGE_API_KEY"])
@pytest.mark.parametrize(("key", "text"), [(KEY, "Use [key]."), ("ollama", "Use ollama.")])
def test_replies_lose_real_keys_but_keep_placeholder_words(monkeypatch, variable, key, text):
    monkeypatch.setenv(variable, key)
    assert send(says(f"Use {key}.")).text == text
