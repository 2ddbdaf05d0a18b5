"""One module per file format, recognised by content."""

from refusal_core.readers.containers import (
    delimited,
    grid,
    inspect_archive,
    json_rows,
    parquet,
    workbook,
)
from refusal_core.readers.source import GRID_FORMATS, Context, RawTable, Reader, Source
from refusal_core.readers.tools import promptfoo_csv
from refusal_core.table.limits import MAX_BYTES, check_limit, check_size
from refusal_core.table.wording import agreeing

# The first to recognise a file reads it, so the most particular come first.
READERS: tuple[Reader, ...] = (parquet, inspect_archive, workbook, json_rows, delimited)


def read_raw(source: Source, context: Context) -> RawTable:
    check_limit(source.name, "bytes", len(source.data), MAX_BYTES, "Split the file.")
    if not source.data or source.data.isspace():
        raise source.error("the file is empty.")
    reader = next(reader for reader in READERS if reader.recognises(source))
    raw = reader.read(source, context)
    if len(headers := grid.repeated_headers(raw.frame)):
        note = agreeing(len(headers), "row", "[repeats|repeat] the header and [was|were] left out")
        raw = raw.changed(raw.frame.drop(headers), f"{note}, first row {headers[0]}.")
    if raw.frame.empty:
        raise source.error("the file has no rows of data.")
    if raw.format in GRID_FORMATS and grid.lacks_header(raw.frame, context.is_column_name):
        raise source.error(
            "the first row holds labels, not the columns' names.",
            "Add a header row, such as expected,verdict.",
        )
    check_size(source.name, *raw.frame.shape)
    return promptfoo_csv.reshaped(source, raw) or raw
