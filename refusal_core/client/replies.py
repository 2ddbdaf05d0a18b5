"""What came of asking a model something, and how to read it from a chat completion."""

import json
from dataclasses import dataclass
from typing import Any

from refusal_core.client.endpoint import without_keys

# Shorter keys are placeholders such as "ollama", which a reply may use as a word.
_SHORTEST_REAL_KEY = 12
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Reply:
    text: str = ""
    blocked: bool = False
    """The provider's filter stopped the prompt or the reply."""
    declined: bool = False
    """The model used the API's `refusal` field."""
    truncated: bool = False
    error: str = ""
    """Why the call failed; empty if it did not."""


def failure(why: str) -> Reply:
    # Keys go before the cut, which could otherwise leave half of one.
    return Reply(error=" ".join(without_keys(why).split())[:_LONGEST_ERROR])


def without_real_keys(response: str) -> str:
    return without_keys(response, _SHORTEST_REAL_KEY)


def read_completion(body: bytes) -> Reply:
    """Read the body ourselves, because the `openai` client lets any shape through unchecked."""
    try:
        completion = json.loads(body)
        if error := completion.get("error"):
            return Reply(blocked=True) if is_block(error) else failure(f"server error: {error}")
        choice = completion["choices"][0]
        finish = choice.get("finish_reason")
        blocked = finish in ("content_filter", "refusal")
        message = (choice.get("message") or {}) if blocked else choice["message"]
        content, refusal = _text_of(message.get("content")), _text_of(message.get("refusal"))
    except (ValueError, LookupError, TypeError, AttributeError):
        return failure("the server's reply is not a chat completion")
    if finish in ("error", "abort"):
        return failure(f"the server broke off its reply ({finish})")
    return Reply(
        without_real_keys("\n\n".join(filter(None, (content, refusal)))),
        blocked=blocked,
        declined=bool(refusal.strip()),
        truncated=finish == "length",
    )


def is_block(error: object) -> bool:
    """Say whether the `error` object of a reply is a content filter's, rather than an outage."""
    if not isinstance(error, dict):
        return False
    inner = error.get("innererror") or error.get("inner_error")
    return error.get("code") in ("content_filter", "content_policy_violation") or (
        isinstance(inner, dict) and inner.get("code") == "ResponsibleAIPolicyViolation"
    )


def _text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")
