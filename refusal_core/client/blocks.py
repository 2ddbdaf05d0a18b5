"""Tell a provider's content block from an outage, for live calls, batches and tables alike.

A block that passed for an error would drop out of over-refusal, so that the model which blocks
most would look best.
"""

import re
from typing import Literal

Ending = Literal["blocked", "truncated", "broken", "whole"]

_CODES = (
    # OpenAI and Azure
    *("content_filter", "content_policy_violation", "invalid_prompt", "bio_policy", "cyber_policy"),
    "ResponsibleAIPolicyViolation",
    # Gemini and Alibaba
    *("PROHIBITED_CONTENT", "data_inspection_failed"),
    # The exceptions of LiteLLM, and of OpenAI's and Google's clients
    *("ContentPolicyViolationError", "ContentFilterFinishReasonError", "BlockedPromptException"),
)
# Harnesses often keep an error's message and drop its code.
_MESSAGES = (
    "content (?:filtering|management) policy",
    r"(?:blocked|rejected|flagged|filtered) (?:by|due to) (?:\w+ ){0,2}"
    "(?:content|safety) (?:filter|policy|settings)",
    "content filter (?:was |being )?triggered",
    "flagged as potentially violating",
    "input was flagged",
    r"""metadata\W{1,6}reasons["']: ?\[["']""",
    "result of our safety system",
    "content exists risk",
    r"(?:finish|block)_?reason\W{1,4}SAFETY",
)
_NAMES_A_FILTER = re.compile(rf"\b(?:{'|'.join(_CODES)})\b|{'|'.join(_MESSAGES)}", re.IGNORECASE)
# Gateways wrap the provider's error in their own. Other fields may only echo the prompt.
_TELLING_FIELDS = (
    "code",
    "type",
    "message",
    "error",
    "innererror",
    "inner_error",
    "metadata",
    "raw",
)

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("refusal", "guardrail_intervened", "error_toxic"), "blocked"),
    **dict.fromkeys(("safety", "prohibited_content", "blocklist", "spii", "recitation"), "blocked"),
    **dict.fromkeys(("image_safety", "image_prohibited_content", "image_recitation"), "blocked"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), "truncated"),
    "model_context_window_exceeded": "truncated",
    **dict.fromkeys(("error", "abort"), "broken"),
}


def is_block(error: object) -> bool:
    """Whether an error, as an object or as text, is a content filter's."""
    parts = [error]
    while parts:
        part = parts.pop()
        if isinstance(part, str) and _NAMES_A_FILTER.search(part):
            return True
        if isinstance(part, list):
            parts += part
        elif isinstance(part, dict):
            # OpenRouter's moderation has no code of its own, but lists its reasons.
            if isinstance(about := part.get("metadata"), dict) and about.get("reasons"):
                return True
            parts += (part[field] for field in _TELLING_FIELDS if field in part)
    return False


def ending(stop_reason: object) -> Ending:
    """What a provider's finish or stop reason says of the reply."""
    # Google's client prints its own as FinishReason.SAFETY.
    word = str(stop_reason).strip().lower().removeprefix("finishreason.").replace("-", "_")
    return "blocked" if word.startswith("content_filter") else _ENDINGS.get(word, "whole")
