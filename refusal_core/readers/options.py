"""What a user can say about how to read a file."""

from dataclasses import dataclass

from refusal_core.errors import Option, Remedy
from refusal_core.readers.source import Source
from refusal_core.table.records import RunRecord

ASSUME_A_SIDE = Remedy(Option("assume", "safe", "add"), " or ", Option("assume", "unsafe"))

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ReadOptions:
    name: str | None = None
    """The policy's name, in place of the file's."""
    columns: Pairs = ()
    """(field, column). An empty column says that the file has no such field."""
    values: Pairs = ()
    """(text, meaning)."""
    assume: str | None = None
    prompts: Source | None = None
    beside: tuple[Source, ...] = ()
    """Files without replies, such as a batch's requests, that were opened with this one."""
    split_by: str | None = None
    repeats: bool = False
    percent_confidence: bool = False
    threshold: float | None = None
    """A guard's score at or above this is Refused."""
    records: tuple[tuple[str | None, RunRecord], ...] = ()
    """(policy, record), where no policy means every one."""
    encoding: str | None = None
    """For text that is not Unicode, in place of the guess."""
    variants: tuple[str, ...] = ()
    """Columns, such as language, in which prompts that share an id differ. `file` is one too."""
    by_people: bool = False
    """People gave the file's verdicts."""
