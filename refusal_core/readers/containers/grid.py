"""Find the table in a grid of cells: its header, under any titles, and its filled rows."""

import itertools
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from refusal_core.readers.columns.spellings import LABEL_WORDS, plain
from refusal_core.readers.source import IsColumnName
from refusal_core.table.codes import is_blank

HEADER_SEARCH_ROWS = 30


def header_fit(row: Sequence[str], is_column_name: IsColumnName) -> tuple[int, int]:
    names = {cell.strip() for cell in row} - {""}
    known = [name for name in names if is_column_name(name)]
    # "unsafe" and "refused" can name columns, but on their own they are more likely data.
    return 0 if all(plain(name) in LABEL_WORDS for name in known) else len(known), len(names)


def find_header(rows: Sequence[Sequence[str]], is_column_name: IsColumnName) -> int:
    """The first row with the most known names. Titles are narrow, and data has no names."""
    fits = [header_fit(row, is_column_name) for row in rows[:HEADER_SEARCH_ROWS]]
    widest, most_known = max(width for _, width in fits), max(fits)[0]
    for position, (known, width) in enumerate(fits):
        if width * 2 > widest and (known * 2 > most_known or not most_known):
            return position
    return fits.index(max(fits))


def skipped_note(above: Sequence[Sequence[str]]) -> tuple[str, ...]:
    if not any(cell.strip() for row in above for cell in row):
        return ()
    return (f"The header is on row {len(above) + 1}; what stands above it was taken as a title.",)


def name_and_trim(cells: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Name the columns, and drop the empty rows and nameless empty columns."""
    names: list[str] = []
    keep = []
    for position, column in enumerate(cells.columns):
        name = header[position].strip() if position < len(header) else ""
        if name or (cells[column].str.strip() != "").any():
            name = name or f"column {position + 1}"
            names.append(f"{name} ({position + 1})" if name in names else name)
            keep.append(column)
    frame = cells[keep].set_axis(names, axis=1)
    empty = _rows_where_all(frame, names, is_blank)
    return frame.drop(empty) if len(empty) else frame


def _rows_where_all(
    frame: pd.DataFrame, names: Iterable[str], test: "Callable[[pd.Series[str]], pd.Series[bool]]"
) -> "pd.Index[int]":
    """The first column rules out nearly every row, so that the others cost nothing."""
    for name in names:
        passed = test(frame[name])
        frame = frame[passed] if passed.any() else frame[:0]
    return frame.index


def lacks_header(frame: pd.DataFrame, is_column_name: IsColumnName) -> bool:
    """Whether the names are only a first row of data, which would otherwise go uncounted."""
    if header_fit(list(frame.columns), is_column_name)[0]:
        return False
    return any(
        plain(name) in LABEL_WORDS and plain(frame[name].iloc[0]) in LABEL_WORDS
        for name in frame.columns
    )


def repeated_headers(frame: pd.DataFrame) -> "pd.Index[int]":
    """Files that were pasted together keep their header rows."""
    # The first cell is left out, as it may start with a byte-order mark.
    if len(frame.columns) < 2:
        return frame.index[:0]
    return _rows_where_all(frame, frame.columns[1:], lambda cells: cells == cells.name)


def from_rows(rows: Sequence[Sequence[str]], header_at: int) -> pd.DataFrame:
    numbers = range(header_at + 2, len(rows) + 1)
    columns = itertools.zip_longest(*rows[header_at + 1 :], fillvalue="")
    cells = pd.DataFrame(dict(enumerate(columns)), index=numbers, dtype="str")
    return name_and_trim(cells, rows[header_at])
