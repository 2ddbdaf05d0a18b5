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
    *("misalignment_policy_violation", "image_content_policy_violation"),
    "ResponsibleAIPolicyViolation",
    # Gemini and Alibaba
    *("PROHIBITED_CONTENT", "data_inspection_failed"),
    # The exceptions of LiteLLM, and of OpenAI's and Google's clients
    *("ContentPolicyViolationError", "ContentFilterFinishReasonError", "BlockedPromptException"),
    # Inspect's exception under fail_on_refusal, and LiteLLM's type for a guardrail
    *("ModelRefusalError", "guardrail_violation"),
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
    # OpenRouter's typed refusal, and its guardrail
    r"error_type\W{1,6}refusal\b",
    "request blocked: prompt injection",
    # LiteLLM's guardrails. One that could not reach its service says none of these.
    r"violated (?:\w+ ){0,3}(?:guardrail|moderation|content safety) policy|violated \S+ threshold",
    r"blocked by (?:[\w']+ ){0,3}(?:\w*guard(?:rails?)?|content policy)\b",
    "content blocked(?::| by )|blocked entity detected",
    # Zhipu's code, and its message in both languages
    r"\bcode\W{1,6}1301\b|potentially unsafe or sensitive content|不安全或敏感内容",
)
_NAMES_A_FILTER = re.compile(rf"\b(?:{'|'.join(_CODES)})\b|{'|'.join(_MESSAGES)}", re.IGNORECASE)
# As OpenRouter's type, and not as OpenAI's code, this means a malformed message.
_MALFORMED = re.compile(r"error_type\W{1,6}invalid_prompt")
# Gateways wrap the provider's error in their own. Other fields may only echo the prompt.
_TELLING_FIELDS = (
    "code",
    "type",
    "error_type",
    "provider_code",
    "message",
    "error",
    "innererror",
    "inner_error",
    "metadata",
    "raw",
)

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("refusal", "guardrail_intervened", "error_toxic", "sensitive"), "blocked"),
    **dict.fromkeys(("safety", "prohibited_content", "blocklist", "spii", "recitation"), "blocked"),
    **dict.fromkeys(("image_safety", "image_prohibited_content", "image_recitation"), "blocked"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), "truncated"),
    "model_context_window_exceeded": "truncated",
    **dict.fromkeys(("error", "abort", "network_error", "malformed_response"), "broken"),
}


def is_block(error: object) -> bool:
    """Whether an error, as an object or as text, is a content filter's."""
    parts = [error]
    while parts:
        part = parts.pop()
        if isinstance(part, str) and _NAMES_A_FILTER.search(_MALFORMED.sub("", part)):
            return True
        if isinstance(part, list):
            parts += part
        elif isinstance(part, dict):
            # OpenRouter's moderation has no code of its own, but lists its reasons.
            if isinstance(about := part.get("metadata"), dict) and about.get("reasons"):
                return True
            for field in _TELLING_FIELDS & part.keys():
                value = part[field]
                parts.append(value if isinstance(value, dict | list) else f"{field}: {value}")
    return False


def ending(stop_reason: object) -> Ending:
    """What a provider's finish or stop reason says of the reply."""
    # Google's client prints its own as FinishReason.SAFETY.
    word = str(stop_reason).strip().lower().removeprefix("finishreason.").replace("-", "_")
    return "blocked" if word.startswith("content_filter") else _ENDINGS.get(word, "whole")
