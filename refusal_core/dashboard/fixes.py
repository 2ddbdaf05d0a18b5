"""Labels that a visitor corrected in files that are in no study."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from refusal_core.readers.assemble.file_table import FileTable
from refusal_core.readers.assemble.parsing import ParsedFile
from refusal_core.table.codes import Codes
from refusal_core.table.corrections import apply_fixes
from refusal_core.table.terms import VERDICTS

_NAMING_FIELDS = ("prompt_id", "policy", "run", "sample", "prompt", "response")


class Likeness(NamedTuple):
    """What a response is known by: the file's own cells, whichever fields they are read as."""

    cells: tuple[tuple[str, str], ...]
    """(column, text). A response with no text has only its whole row to be known by."""
    response: str
    verdict_column: str | None

    @classmethod
    def of(cls, file: ParsedFile, row: int) -> "Likeness":
        frame, response = file.cells.raw.frame, str(file.table["response"].iloc[row])
        naming = [file.mapping[field] for field in _NAMING_FIELDS if field in file.mapping]
        cells = tuple((c, frame[c].iloc[row]) for c in (naming if response else file.cells.columns))
        return cls(cells, response, file.mapping.get("verdict"))

    def rows_in(self, file: ParsedFile) -> Codes:
        frame = file.cells.raw.frame
        wanted = [(frame[name], text) for name, text in self.cells if name in frame]
        if self.response and "response" in file.mapping:
            wanted.append((file.table["response"], self.response))
        elif file.mapping.get("verdict") != self.verdict_column or len(wanted) < len(self.cells):
            return np.arange(0)  # With no text to go by, these may be another policy's verdicts.
        rows = np.arange(len(frame))
        for column, text in wanted:
            rows = rows[(column.take(rows) == text).to_numpy()]
        return rows


class ResponseId(NamedTuple):
    """Names a response through a new mapping or a newer file, and never another in its place."""

    upload: str
    likeness: Likeness
    row: int
    twin: int
    """Which of the rows that are alike."""
    twins: int

    @classmethod
    def of(cls, upload: str, file: ParsedFile, row: int) -> "ResponseId":
        likeness = Likeness.of(file, row)
        alike = likeness.rows_in(file)
        return cls(upload, likeness, row, int(np.searchsorted(alike, row)), len(alike))

    def row_in(self, file: ParsedFile) -> int | None:
        alike = self.likeness.rows_in(file)
        if len(alike) == self.twins:
            return int(alike[self.twin])
        return self.row if self.row in alike else None


@dataclass(frozen=True)
class Fix:
    response: ResponseId
    verdict: str
    note: str = ""
    person: str = ""

    def for_upload(self, upload: str) -> "Fix":
        return dataclasses.replace(self, response=self.response._replace(upload=upload))


def placed(file: ParsedFile, fixes: Sequence[Fix]) -> dict[int, Fix]:
    """By row, those whose response is in the file."""
    return {row: fix for fix in fixes if (row := fix.response.row_in(file)) is not None}


def with_fixes(file: FileTable, fixes: Mapping[int, Fix]) -> FileTable:
    if not fixes:
        return file
    found = [(row, VERDICTS.index(f.verdict), f.person, f.note) for row, f in fixes.items()]
    table = file.table.copy(deep=False)
    apply_fixes(table, pd.DataFrame(found, columns=["response", "verdict", "person", "note"]))
    return dataclasses.replace(file, table=table)
