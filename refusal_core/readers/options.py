"""What a user can say about how to read a file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from refusal_core.errors import Option, Remedy
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.rubric import Rubric, default_rubric
from refusal_core.readers.source import Source
from refusal_core.table.records import RunRecord

ASSUME_A_SIDE = Remedy(Option("assume", "safe", "add"), " or ", Option("assume", "unsafe"))

Pairs = tuple[tuple[str, str], ...]
LabelAll = Callable[[Labeller, Sequence[Exchange]], Iterable[Label]]
"""Runs a labeller. The shell and the page each pass one that shows progress."""


def label_quietly(labeller: Labeller, exchanges: Sequence[Exchange]) -> Iterable[Label]:
    return labeller.label(exchanges)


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
    labeller: Labeller | None = None
    """Label the responses with this, whatever verdicts the file has."""
    rubric: Rubric = field(default_factory=default_rubric)
    """Recorded with every verdict that a labeller gives."""
