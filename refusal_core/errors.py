"""The one error that bad input raises."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Question:
    """What the user must decide, so that a page can offer a control where a shell has a flag."""

    kind: Literal["column", "value", "assume", "scale", "duplicates", "name"]
    file: str
    subject: str = ""
    """The field to map, the label to explain or the policy name that clashes."""
    choices: tuple[str, ...] = ()


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""

    def __init__(self, message: str, question: Question | None = None) -> None:
        super().__init__(message)
        self.question = question


def quote(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "…")
