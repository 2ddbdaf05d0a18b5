"""How to read one file: the user's options, with the files that those name."""

from dataclasses import dataclass

from refusal_core.errors import Option, Remedy
from refusal_core.options.reading import FileOptions
from refusal_core.readers.source import Source
from refusal_core.table.records import RunRecord

ASSUME_A_SIDE = Remedy(Option("assume", "safe", "add"), " or ", Option("assume", "unsafe"))


def name_the_column(field: str) -> Remedy:
    return Remedy("Name the column with ", Option("map", f"{field}=COLUMN"))


def leave_out(field: str) -> Option:
    return Option("map", f"{field}=", "add")


@dataclass(frozen=True)
class ReadOptions(FileOptions):
    name: str | None = None
    """The policy's name, in place of the file's."""
    prompts: Source | None = None
    beside: tuple[Source, ...] = ()
    """Files without replies, such as a batch's requests, that were opened with this one."""
    records: tuple[tuple[str | None, RunRecord], ...] = ()
    """(policy, record), where no policy means every one."""
