"""The verdict table, with its run records and an account of how each file was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from refusal_core.table.filter_notice import filter_notice
from refusal_core.table.notices import Notice, notices_of, unfinished_notices
from refusal_core.table.records import RunRecord
from refusal_core.table.review import Review
from refusal_core.table.wording import count, listed


@dataclass(frozen=True)
class FileReport:
    """How one file was read."""

    name: str
    sha256: str
    format: str
    rows: int
    policies: tuple[str, ...]
    columns: tuple[str, ...]
    mapping: dict[str, str]
    """Field of the verdict table, to the file's column."""
    verdicts: str
    """Where the verdicts came from."""
    labels: dict[str, dict[str, str]]
    """For `expected` and `verdict`: the file's spelling, to its meaning."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Origin:
    """How a command would read the same data again."""

    arguments: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    """What the command needs, or cannot carry."""
    other_files: tuple[tuple[str, str], ...] = ()
    """The name and SHA-256 of each input that is not itself a file of results."""
    settings_file: Path | None = None
    teams_rules: tuple[str, ...] = ()
    """The options for reading that came from that file."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The verdict table, with each policy's run record and how each file was read."""

    table: pd.DataFrame
    records: Mapping[str, RunRecord]
    files: tuple[FileReport, ...] = ()
    merges: tuple[str, ...] = ()
    under_test: tuple[str, ...] = ()
    """Columns that policies were split by, which are thereby the change under test."""
    review: Review | None = None
    """What people have decided, if the data is a study's."""
    filter_notes: tuple[str, ...] = ()
    """What a filter left out. Its conditions are in the records, so that exports keep them."""
    origin: Origin = field(default_factory=Origin)
    own_notices: tuple[Notice, ...] = ()
    """What was done to the table that its rows and records do not show."""

    def __repr__(self) -> str:
        return f"<Dataset: {count(len(self.table), 'response')} of {listed(self.policies)}>"

    @property
    def policies(self) -> tuple[str, ...]:
        return tuple(self.records)

    @property
    def simulated(self) -> bool:
        return any(record.simulated for record in self.records.values())

    @cached_property
    def typed_notices(self) -> tuple[Notice, ...]:
        of_review = (Notice("review", text) for text in self.review.notices) if self.review else ()
        filtered = filter_notice(self.records, self.filter_notes)
        of_filter = [Notice("filter", filtered)] if filtered else []
        return (
            *of_filter,
            *self.own_notices,
            *unfinished_notices(self.records),
            *notices_of(self.table, self.records.values()),
            *of_review,
        )

    @property
    def notices(self) -> tuple[str, ...]:
        """What must be said wherever this data's figures are shown."""
        return tuple(notice.text for notice in self.typed_notices)
