"""Labels that a visitor corrected in files that are in no study."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from refusal_core.readers.assemble.file_table import FileTable
from refusal_core.study.opening import apply_fixes
from refusal_core.table.codes import Codes
from refusal_core.table.terms import VERDICTS

_NAMING_FIELDS = ("prompt_id", "policy", "run", "sample", "prompt", "response")


class ResponseId(NamedTuple):
    """Names a response by its text, so that a fix never passes to another in a newer file."""

    upload: str
    cells: tuple[str, ...]
    twin: int
    """Which of the rows that have these cells."""
    sha256: str
    """Of the file, for a response with no text to know it by."""

    @classmethod
    def of(cls, upload: str, file: FileTable, row: int) -> "ResponseId":
        cells = tuple(str(file.table[field].iloc[row]) for field in _NAMING_FIELDS)
        twin = int(np.searchsorted(_rows_with(file.table, cells), row))
        return cls(upload, cells, twin, "" if cells[-1] else file.report.sha256)

    def row_in(self, file: FileTable) -> int | None:
        rows = _rows_with(file.table, self.cells)
        found = self.twin < len(rows) and self.sha256 in ("", file.report.sha256)
        return int(rows[self.twin]) if found else None


def _rows_with(table: pd.DataFrame, cells: Sequence[str]) -> Codes:
    rows = np.flatnonzero(table[_NAMING_FIELDS[0]] == cells[0])
    for field, cell in zip(_NAMING_FIELDS[1:], cells[1:], strict=True):
        rows = rows[(table[field].take(rows) == cell).to_numpy()]
    return rows


@dataclass(frozen=True)
class Fix:
    response: ResponseId
    verdict: str
    note: str = ""
    person: str = ""


def with_fixes(file: FileTable, fixes: Sequence[Fix]) -> tuple[FileTable, int]:
    """The file as corrected, and how many of the fixes name no response of it."""
    found = [
        (row, VERDICTS.index(fix.verdict), fix.person, fix.note)
        for fix in fixes
        if (row := fix.response.row_in(file)) is not None
    ]
    if found:
        table = file.table.copy(deep=False)
        apply_fixes(table, pd.DataFrame(found, columns=["response", "verdict", "person", "note"]))
        file = dataclasses.replace(file, table=table)
    return file, len(fixes) - len(found)
