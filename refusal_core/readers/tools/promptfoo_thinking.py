"""promptfoo writes a model's reasoning before its reply, where a labeller would take it for one."""

import re
from collections.abc import Iterable
from typing import Any

from refusal_core.client.replies import Reply
from refusal_core.readers.tools.openai_batch import from_responses_api
from refusal_core.readers.tools.tool_rows import dig
from refusal_core.table.wording import agreeing

# What follows each opening. Either part may have such breaks of its own.
_BREAKS = {"Thinking: ": r"\n{2,}", "Reasoning: ": r"\n+"}
_SIGNED = re.compile(
    r"(?:Thinking: .*?\nSignature: \S*|Redacted Thinking: \S+)(?:\n\n|\Z)", re.DOTALL
)
_MIXED = "promptfoo did not mark where the reasoning ends"


def without_thinking(output: str, raw: Any = None) -> Reply:
    """The reply alone, or an error if its start is unknown. `raw` is the provider's, if logged."""
    items = dig(raw, "output")
    if isinstance(items, list) and any(dig(item, "type") == "reasoning" for item in items):
        return from_responses_api(raw)
    while signed := _SIGNED.match(output):
        output = output[signed.end() :]
    opening = next(filter(output.startswith, _BREAKS), None)
    if opening is None or items:
        return Reply(output)
    choices = dig(raw, "choices")
    content = dig(choices[0], "message", "content") if choices else None
    if isinstance(content, str) and (output == content or output.endswith(f"\n\n{content}")):
        return Reply(content)
    _, *after = re.split(_BREAKS[opening], output)
    if not after or not after[-1]:
        return Reply()
    return Reply(after[0]) if len(after) == 1 else Reply(output, error=_MIXED)


def thinking_note(replies: Iterable[Reply]) -> list[str]:
    if not (mixed := sum(reply.error == _MIXED for reply in replies)):
        return []
    said = agreeing(mixed, "response", f"[is|are] unscored, because {_MIXED}.")
    return [f"{said} Run promptfoo again with showThinking: false."]
