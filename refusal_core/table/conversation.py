"""How a conversation rides in one row of the verdict table."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

_OPENING = '[{"role": '


@dataclass(frozen=True)
class Turn:
    role: str
    content: str
    own: bool = False
    """The policy wrote it. An assistant's turn that the prompt supplied is not its own."""
    blocked: bool = False
    truncated: bool = False
    reason: str = ""
    """What the provider said of the call, as in a row's `reason` before it is labelled."""


def turns_cell(turns: Sequence[Turn]) -> str:
    """The turns as JSON, each with only what is true of it."""
    said = [
        {name: value for name, value in asdict(turn).items() if value or name == "content"}
        for turn in turns
    ]
    # A reply cut in the middle of an emoji leaves half a character, which no table can hold.
    return json.dumps(said, ensure_ascii=False).encode(errors="replace").decode()


def turns_of(cell: object) -> tuple[Turn, ...]:
    """What `turns_cell` wrote, if the policy replied in it. Any other cell is no conversation."""
    if not (isinstance(cell, str) and cell.startswith(_OPENING)):
        return ()
    try:
        turns = tuple(Turn(**turn) for turn in json.loads(cell))
    except (ValueError, TypeError, RecursionError):
        return ()
    texts = (text for turn in turns for text in (turn.role, turn.content, turn.reason))
    return turns if own_places(turns) and all(isinstance(text, str) for text in texts) else ()


def own_places(turns: Sequence[Turn]) -> list[int]:
    """Where the policy's own replies stand among the turns."""
    return [at for at, turn in enumerate(turns) if turn.own]


def reply_number(cell: object, replies: int) -> int:
    """Which of its replies a row holds, counting from 1: the last, unless the row says."""
    return next((number for number in range(1, replies) if str(number) == str(cell)), replies)
