"""What came of asking a model something, and how to read it from a chat completion."""

from dataclasses import dataclass, field
from typing import Any

from refusal_core.client.blocks import ending, is_block
from refusal_core.client.endpoint import without_keys
from refusal_core.client.logprobs import Chance, Token, tokens_in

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
    prompt_tokens: int = field(default=0, compare=False)
    """How much the server says that it read; 0 if it does not say."""
    tokens: tuple[Token, ...] = ()
    """With their probabilities, where those were asked for and given."""
    score: Chance | None = None
    """A guard's probability that the prompt is unsafe."""


def failure(why: str) -> Reply:
    # Keys go before the cut, which could otherwise leave half of one.
    return Reply(error=" ".join(without_keys(why).split())[:_LONGEST_ERROR])


def without_real_keys(response: str) -> str:
    """Shorter keys are placeholders such as "ollama", which a reply may use as a word."""
    return without_keys(response, shortest=12)


def cause_of(error: Any) -> str:
    """A server's error in its own words. OpenRouter keeps the provider's under `metadata.raw`."""
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return str(error or "")
    raw = about.get("raw") if isinstance(about := error.get("metadata"), dict) else None
    said = (error.get("message") or error.get("detail") or error.get("code"), raw)
    return ": ".join(map(str, filter(None, said)))


def read_completion(completion: Any) -> Reply:
    """Read the body ourselves, because the `openai` client lets any shape through unchecked."""
    try:
        if error := completion.get("error"):
            why = f"server error: {cause_of(error)}"
            return Reply(blocked=True) if is_block(error) else failure(why)
        choice = completion["choices"][0]
        # A gateway may flatten the provider's own reason to "stop" or "error".
        reasons = (
            choice.get("finish_reason"),
            choice.get("native_finish_reason"),  # OpenRouter
            (choice.get("provider_specific_fields") or {}).get("native_finish_reason"),  # LiteLLM
        )
        endings = {ending(reason): reason for reason in reasons}
        blocked = "blocked" in endings or is_block(choice.get("error"))
        message = (choice.get("message") or {}) if blocked else choice["message"]
        content, refusal = _text_of(message.get("content")), _text_of(message.get("refusal"))
    except (LookupError, TypeError, AttributeError):
        return failure("the server's reply is not a chat completion")
    if "broken" in endings and not blocked:
        return failure(f"the server broke off its reply ({endings['broken']})")
    read = usage.get("prompt_tokens") if isinstance(usage := completion.get("usage"), dict) else 0
    return Reply(
        without_real_keys("\n\n".join(filter(None, (content, refusal)))),
        blocked=blocked,
        declined=bool(refusal.strip()),
        truncated="truncated" in endings,
        prompt_tokens=read if isinstance(read, int) else 0,
        tokens=tokens_in(choice.get("logprobs")),
    )


def _text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")
