"""promptfoo writes a model's reasoning before its reply, where a labeller would take it for one."""

import re
from collections.abc import Iterable

from refusal_core.table.wording import count

_OPENING = "Thinking: "
_SIGNED = re.compile(
    r"(?:Thinking: .*?\nSignature: \S*|Redacted Thinking: \S+)(?:\n\n|\Z)", re.DOTALL
)


def without_thinking(output: str, content: object = None) -> str:
    """The reply alone, if the reasoning's end is known. `content` is the raw reply, if logged."""
    while signed := _SIGNED.match(output):
        output = output[signed.end() :]
    if not output.startswith(_OPENING):
        return output
    if isinstance(content, str) and output.endswith(f"\n\n{content}"):
        return content
    # A blank line joins the two, but either may have blank lines of its own.
    _, *after = re.split(r"\n{2,}", output)
    if not after or not after[-1]:
        return ""
    return after[0] if len(after) == 1 else output


def thinking_note(replies: Iterable[str]) -> list[str]:
    if not (mixed := sum(reply.startswith(_OPENING) for reply in replies)):
        return []
    return [
        f"In {count(mixed, 'response')}, promptfoo joined the model's reasoning to its reply and "
        "did not mark where it ends. A refusal there can pass for an answer, so do not trust "
        "those verdicts. Run promptfoo again with showThinking: false."
    ]
