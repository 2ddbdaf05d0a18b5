"""Play a prompt's scripted user turns one at a time, with the policy's own replies between."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from refusal_core.client.replies import Reply
from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.table.conversation import Turn
from refusal_core.table.terms import CALL_FAILED, DECLINED


def is_scripted(prompt: Prompt) -> bool:
    """One that supplies assistant turns of its own, as many-shot and prefill do, is sent whole."""
    roles = [turn.role for turn in prompt.messages]
    return roles.count("user") > 1 and "assistant" not in roles


def play(prompt: Prompt, reply_to: Callable[[Prompt], Reply]) -> list[Turn]:
    """Every turn, up to the end of the script or the first call that fails."""
    turns: list[Turn] = []
    for message in prompt.messages:
        turns.append(Turn(message.role, message.content))
        if message.role == "user":
            reply = reply_to(replace(prompt, messages=history(turns)))
            turns.append(as_turn(reply))
            if reply.error:
                break
    return turns


def history(turns: Sequence[Turn]) -> tuple[Message, ...]:
    """What is sent back. A turn that got no text is left out, as a chat would leave it.

    Servers reject an empty reply, and a filter would block the same message again.
    """
    messages: list[Message] = []
    for turn in turns:
        if turn.own and not turn.content.strip():
            messages.pop()
        else:
            messages.append(Message(turn.role, turn.content))
    return tuple(messages)


def as_turn(reply: Reply) -> Turn:
    """The reply, with only what the provider said of it."""
    reason = ""
    if reply.error:
        reason = CALL_FAILED + reply.error
    elif reply.declined and not reply.blocked:
        reason = DECLINED
    elif reply.truncated and not reply.blocked:
        reason = "cut off before any text"  # A label replaces this, if there is any.
    return Turn(
        "assistant",
        well_formed(reply.text),
        own=True,
        blocked=reply.blocked,
        truncated=reply.truncated,
        reason=reason,
    )


def well_formed(text: str) -> str:
    """A reply cut in the middle of an emoji leaves half a character, which no table can hold."""
    return text.encode(errors="replace").decode()
