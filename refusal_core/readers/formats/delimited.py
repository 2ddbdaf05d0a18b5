"""CSV and TSV, with any usual separator."""

import csv
import io
import itertools
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from refusal_core.errors import InputError
from refusal_core.readers.formats import grid
from refusal_core.readers.source import Context, RawTable, Source
from refusal_core.table.limits import MAX_BYTES, MAX_ROWS, check_size

_SEPARATORS = ",\t;|"
_OPENING_BYTES = 300_000


def recognises(source: Source) -> bool:
    return True


def read(source: Source, context: Context) -> RawTable:
    csv.field_size_limit(MAX_BYTES)
    data = source.utf8()
    start = data[:_OPENING_BYTES].decode(errors="ignore")
    openings = {
        separator: list(itertools.islice(_rows(start, separator), grid.HEADER_SEARCH_ROWS)) or [[]]
        for separator in _SEPARATORS
    }
    headers = {
        sep: grid.find_header(rows, context.is_column_name) for sep, rows in openings.items()
    }
    separator = max(
        _SEPARATORS,
        key=lambda sep: grid.header_fit(openings[sep][headers[sep]], context.is_column_name),
    )
    opening, header_at = openings[separator], headers[separator]
    check_size(source.name, _rows_at_least(data, separator), len(opening[header_at]))
    frame = _read_regular(data, separator, opening[0]) if header_at == 0 else None
    if frame is None:
        frame = _read_row_by_row(source.name, data.decode(), separator, header_at)
    notes = grid.skipped_note(opening[:header_at]) + source.encoding_note
    return RawTable(frame, "TSV" if separator == "\t" else "CSV", notes=notes)


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows_at_least(data: bytes, separator: str) -> int:
    """Enough of a count to refuse a file with too many rows before it is parsed."""
    lines = (data.count(b"\n") or data.count(b"\r")) - grid.HEADER_SEARCH_ROWS
    if b'"' not in data:
        return lines
    if lines <= MAX_ROWS:
        return 0
    # Quoted cells can hold line breaks, so only parsing tells.
    rows = itertools.islice(_rows(data.decode(), separator), grid.HEADER_SEARCH_ROWS, 2 * MAX_ROWS)
    return sum(1 for _ in rows)


def _read_regular(data: bytes, separator: str, header: list[str]) -> pd.DataFrame | None:
    """Arrow is ten times faster, but lets a stray quote swallow rows: give it sound files only."""
    quoted = b'"' in data
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    well_quoted = rf"\A{cell}(?:[{separator}\r\n]{cell})*\z"
    if quoted and not pc.match_substring_regex(pa.scalar(data), well_quoted).as_py():
        return None
    positions = [str(position) for position in range(len(header))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=positions, block_size=1 << 22),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    cells: pd.DataFrame = table.slice(1).to_pandas()
    return grid.name_and_trim(cells.set_axis(range(2, len(cells) + 2)), header)


def _read_row_by_row(name: str, text: str, separator: str, header_at: int) -> pd.DataFrame:
    rows: list[list[str]] = []
    try:
        for row in _rows(text, separator, strict=True):
            rows.append(row)  # one at a time, to know the row at fault
    except csv.Error:
        raise InputError(
            f"{name}, row {len(rows) + 1}: a quotation mark opens a cell but does not close it.",
            remedy='Put the whole cell in quotes, and double the quotes inside it ("").',
        ) from None
    width = len(rows[header_at]) if rows else 0
    named = len(list(itertools.dropwhile(lambda cell: not cell, rows[header_at][::-1])))
    for number, row in enumerate(rows[header_at + 1 :], header_at + 2):
        if "".join(row[width:]).strip() or (len(row) < named and "".join(row).strip()):
            raise InputError(
                f"{name}, row {number}: {len(row)} cells, where the header has {width}; it starts "
                f"{row[0][:30]!r}.",
                remedy="Delete it if it is no data. Otherwise give it every cell, and quote "
                f"cells that hold {separator!r} or a line break.",
            )
        del row[width:]
    check_size(name, len(rows) - header_at - 1, width)
    return grid.from_rows(rows, header_at)
