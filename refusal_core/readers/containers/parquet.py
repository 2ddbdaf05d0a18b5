"""Parquet files, and the typed frames that the library is handed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from refusal_core.errors import InputError
from refusal_core.readers.source import (
    KEPT_WHOLE,
    PARQUET_MARK,
    Context,
    RawTable,
    Source,
    cell_text,
)
from refusal_core.table.limits import MAX_BYTES, check_limit, check_size


def recognises(source: Source) -> bool:
    return source.data.startswith(PARQUET_MARK)


def read(source: Source, context: Context) -> RawTable:
    try:
        table = _read_within_limits(source)
        typed = dict(_flattened({name: table[name] for name in table.column_names}))
        columns = {name: _as_text(column) for name, column in (_range_index(table) | typed).items()}
    except InputError:
        raise
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
        raise source.error(f"this is not a readable Parquet file ({error}).") from None
    lists = frozenset(name for name, column in typed.items() if pa.types.is_nested(column.type))
    frame = pd.DataFrame(columns, index=range(len(table))).set_axis(range(1, len(table) + 1))
    return RawTable(frame, "Parquet", lists=lists)


def _flattened(columns: dict[str, pa.ChunkedArray]) -> Iterator[tuple[str, pa.ChunkedArray]]:
    for name, column in columns.items():
        if pa.types.is_struct(column.type) and name not in KEPT_WHOLE:
            names = (f"{name}.{field.name}" for field in column.type)
            yield from _flattened(dict(zip(names, column.flatten(), strict=True)))
        else:
            yield name, column


def _range_index(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    """pandas stores an index of consecutive ids only as its ends, in the metadata."""
    return {
        str(index["name"]): pa.chunked_array(
            [index["start"] + index["step"] * np.arange(len(table))]
        )
        for index in dict(table.schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict)
        and index["name"]
        and len(range(index["start"], index["stop"], index["step"])) == len(table)
    }


def _read_within_limits(source: Source) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    # Arrow's threads may free their input after the read. Freeing Python's bytes while the
    # interpreter exits aborts the process, so they get a copy that Arrow owns.
    data = pa.allocate_buffer(len(source.data))
    pa.FixedSizeBufferWriter(data).write(source.data)
    about = ParquetFile(data).metadata
    check_size(source.name, about.num_rows, about.num_columns)
    stored = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    check_limit(source.name, "bytes unpacked", stored, MAX_BYTES, "Split the file.")
    # Repeated text is stored once, so measure it before spelling it out.
    names = [about.schema.column(at).path for at in range(about.num_columns)]
    flat = [name for name in names if "." not in name]
    table = ParquetFile(data, read_dictionary=flat).read()
    spelt_out = sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for column in table.columns
        if pa.types.is_dictionary(column.type)
        for chunk in column.chunks
    )
    check_limit(source.name, "bytes unpacked", spelt_out, MAX_BYTES, "Split the file.")
    return table


def from_frame(frame: pd.DataFrame) -> RawTable:
    columns = {
        str(name): [cell_text(value) for value in column.tolist()] for name, column in frame.items()
    }
    return RawTable(pd.DataFrame(columns, index=range(1, len(frame) + 1), dtype="str"), "table")


def _as_text(column: pa.ChunkedArray) -> "pd.Series[str]":
    if pa.types.is_nested(column.type):
        return pd.Series([cell_text(value) for value in column.to_pylist()], dtype="str")
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), pa.large_string()))
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    text: pd.Series[str] = column.cast(pa.large_string()).fill_null("").to_pandas()
    return text
