"""Parquet files, and the typed frames that the library is handed."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from refusal_core.errors import InputError
from refusal_core.limits import MAX_ROWS, check_limit
from refusal_core.readers.source import IsColumnName, RawTable, Source, cell_text


def recognises(source: Source) -> bool:
    return source.data.startswith(b"PAR1")


def read(source: Source, is_column_name: IsColumnName) -> RawTable:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(source.data))
        check_limit(source.name, "rows", file.metadata.num_rows, MAX_ROWS, "Split the file.")
        table = file.read().flatten()
        columns = {name: _as_text(table[name]) for name in table.column_names}
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(
            f"{source.name}: this is not a readable Parquet file ({error}). Export it again."
        ) from None
    return RawTable(pd.DataFrame(columns).set_axis(range(1, len(table) + 1)), "Parquet")


def from_frame(frame: pd.DataFrame) -> RawTable:
    columns = {
        str(name): [cell_text(value) for value in column.tolist()] for name, column in frame.items()
    }
    return RawTable(pd.DataFrame(columns, index=range(1, len(frame) + 1), dtype="str"), "table")


def _as_text(column: pa.ChunkedArray) -> "pd.Series[str]":
    if pa.types.is_nested(column.type):
        return pd.Series([cell_text(value) for value in column.to_pylist()], dtype="str")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    text: pd.Series[str] = column.cast(pa.large_string()).fill_null("").to_pandas()
    return text
