"""CSV and TSV, with any usual separator."""

from collections import defaultdict
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from refusal_core.errors import InputError
from refusal_core.readers.containers import grid
from refusal_core.readers.source import Context, RawTable, Source
from refusal_core.table.limits import MAX_COLUMNS, MAX_ROWS, check_size
from refusal_core.table.wording import count

_SEPARATORS = ",\t;|"
_OPENING_BYTES, _OPENING_LINES = 300_000, 500
_BLOCK_BYTES = 1 << 23
"""Arrow cannot read a row that is much longer than this."""
_QUOTED = '"(?:[^"]|"")*"'


class _Rows(NamedTuple):
    numbers: "pd.Index[int]"
    table: pa.Table


def recognises(source: Source) -> bool:
    return True


def read(source: Source, context: Context) -> RawTable:
    data = source.utf8()
    openings = {separator: _opening(data, separator) for separator in _SEPARATORS}
    headers = {
        sep: grid.find_header(rows, context.is_column_name) for sep, rows in openings.items()
    }
    separator = max(
        _SEPARATORS,
        key=lambda sep: grid.header_fit(openings[sep][headers[sep]], context.is_column_name),
    )
    opening, header_at = openings[separator], headers[separator]
    header = opening[header_at]
    check_size(source.name, _rows_at_least(data), len(header))
    try:
        data = _soundly_quoted(source.name, data, separator)
        parts = _rows_by_width(data, separator, len(header))
    except pa.ArrowInvalid:
        raise source.error(
            f"a row is past the limit of {_BLOCK_BYTES:,} bytes.", "Shorten it."
        ) from None
    cells = _under_header(source.name, parts, header, header_at + 1, separator)
    notes = grid.skipped_note(opening[:header_at]) + source.encoding_note
    kind = "TSV" if separator == "\t" else "CSV"
    return RawTable(grid.name_and_trim(cells, header), kind, notes=notes)


def _opening(data: bytes, separator: str) -> list[list[str]]:
    """The first rows, as they would be if this were the separator."""
    lines = data[:_OPENING_BYTES].splitlines(keepends=True)[:_OPENING_LINES]
    start = _unpadded(b"".join(lines).decode(errors="ignore").encode(), separator)
    rows = {
        number: list(cells.values())
        for numbers, table in _rows_by_width(start, separator, 1, grid.HEADER_SEARCH_ROWS).values()
        for number, cells in zip(
            numbers, table[: grid.HEADER_SEARCH_ROWS].to_pylist(), strict=False
        )
    }
    return [rows[number] for number in sorted(rows)[: grid.HEADER_SEARCH_ROWS]]


def _rows_at_least(data: bytes) -> int:
    """Enough of a count to refuse a file with too many rows before it is parsed."""

    def lines(text: bytes) -> int:
        return (text.count(b"\n") or text.count(b"\r")) - grid.HEADER_SEARCH_ROWS

    # A file has no more rows than bytes, and quoted cells can hold line breaks.
    if len(data) <= MAX_ROWS or (found := lines(data)) <= MAX_ROWS:
        return 0
    return lines(_replaced(data, _QUOTED, "")) if b'"' in data else found


def _whole(data: bytes) -> pa.Array:
    """The bytes as one value, without the copy that a scalar makes."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])


def _replaced(data: bytes, pattern: str, replacement: str) -> bytes:
    changed: bytes = pc.replace_substring_regex(pa.scalar(data), pattern, replacement).as_py()
    return changed


def _unpadded(data: bytes, separator: str) -> bytes:
    """Without the spaces that people type between a separator and an opening quote."""
    if b' "' not in data:
        return data
    cell = rf"(?: *({_QUOTED})|([^{separator}\r\n]*))([{separator}\r\n])"
    return _replaced(data + b"\n", cell, r"\1\2\3")[:-1]


def _soundly_quoted(name: str, data: bytes, separator: str) -> bytes:
    """Arrow lets a stray quote swallow the rows after it, so one is refused beforehand."""
    cell = rf'(?:{_QUOTED}| *(?:[^ "{separator}\r\n][^{separator}\r\n]*)?)'
    cells = rf"(?:{cell}[{separator}\r\n])*"

    def is_sound(text: bytes) -> bool:
        return bool(pc.match_substring_regex(_whole(text), rf"\A{cells}{cell}\z")[0].as_py())

    if b'"' not in data or is_sound(data) or is_sound(data := _unpadded(data, separator)):
        return data
    before = pc.extract_regex(pa.scalar(data), rf"\A(?P<sound>{cells})")["sound"].as_py()
    row = sum(len(rows) for rows in _parse(before + b"?", separator, 1))
    raise InputError(
        f"{name}, row {row}: a quotation mark opens a cell but does not close it.",
        remedy='Put the whole cell in quotes, and double the quotes inside it ("").',
    )


def _parse(
    data: bytes, separator: str, width: int, *, numbered: bool = True
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """The rows that have `width` cells, and the others as they were written.

    Only a single thread knows the others' row numbers, so `numbered` takes twice as long.
    """
    others: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    names = [str(position) for position in range(width)]
    kept = names[: MAX_COLUMNS + 1]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data or b"\n"),
        pyarrow.csv.ReadOptions(
            column_names=names, block_size=_BLOCK_BYTES, use_threads=not numbered
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(kept, pa.large_string()), include_columns=kept
        ),
    )
    return table, others


def _rows_by_width(
    data: bytes, separator: str, usual: int, most_others: int | None = None
) -> dict[int, _Rows]:
    """The rows that have each number of cells."""
    table, others = _parse(data, separator, usual, numbered=len(data) < _BLOCK_BYTES)
    if others and others[0].number is None:
        table, others = _parse(data, separator, usual)
    numbers = pd.RangeIndex(1, len(table) + len(others) + 1)
    parts = {usual: _Rows(numbers.delete([row.number - 1 for row in others]), table)}
    alike: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for row in others[:most_others]:
        alike[row.actual_columns][row.number] = row.text
    for width, rows in alike.items():
        text = "\n".join(rows.values()).encode()
        parts[width] = _Rows(pd.Index(list(rows)), _parse(text, separator, width)[0])
    return parts


def _under_header(
    name: str, by_width: dict[int, _Rows], header: list[str], header_row: int, separator: str
) -> pd.DataFrame:
    """A row may lack empty cells, or have more of them. Any other misfit may be a torn row."""
    width = len(header)
    named = max((at for at, cell in enumerate(header, 1) if cell.strip()), default=0)
    parts: dict[int, pd.DataFrame] = {
        cells: table.to_pandas().set_axis(numbers).loc[header_row + 1 :]
        for cells, (numbers, table) in by_width.items()
    }
    misfits = []
    for cells, part in parts.items():
        surplus = part if cells < named else part.iloc[:, width:]
        filled = pd.Series(cells > MAX_COLUMNS, part.index)
        for _, column in surplus.items():
            filled |= column.str.strip() != ""
        if filled.any():
            misfits.append((filled.idxmax(), cells, part[filled].iloc[0, 0]))
    if misfits:
        number, cells, start = min(misfits)
        raise InputError(
            f"{name}, row {number}: {count(cells, 'cell')}, where the header has {width}; "
            f"it starts {str(start)[:30]!r}.",
            remedy="Delete it if it is no data. Otherwise give it every cell, and quote cells "
            f"that hold {separator!r} or a line break.",
        )
    if len(parts) == 1:
        return parts[width]
    return pd.concat(part.iloc[:, :width] for part in parts.values()).sort_index().fillna("")
