"""One module per file format, recognised by content."""

from refusal_core.errors import InputError
from refusal_core.limits import MAX_ROWS, check_limit
from refusal_core.readers.formats import delimited, json_rows, parquet, workbook
from refusal_core.readers.source import IsColumnName, RawTable, Reader, Source

# The first to recognise a file reads it, so the most particular come first.
READERS: tuple[Reader, ...] = (parquet, workbook, json_rows, delimited)


def read_raw(source: Source, is_column_name: IsColumnName) -> RawTable:
    if not source.data or source.data.isspace():
        raise InputError(f"{source.name}: the file is empty. Export it again.")
    reader = next(reader for reader in READERS if reader.recognises(source))
    raw = reader.read(source, is_column_name)
    if raw.frame.empty:
        raise InputError(f"{source.name}: the file has no rows of data. Export it again.")
    check_limit(source.name, "rows", len(raw.frame), MAX_ROWS, "Split the file.")
    return raw
