"""JSON and JSON Lines that hold one object per response."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.readers.source import IsColumnName, RawTable, Source, cell_text
from refusal_core.records import RECORD_COLUMN

_SPACE = re.compile(r"\s*")
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')


def recognises(source: Source) -> bool:
    opening = source.data[:400].decode(source.encoding, errors="ignore")
    return source.suffix in {".json", ".jsonl", ".ndjson"} or bool(_OPENING.match(opening))


def read(source: Source, is_column_name: IsColumnName) -> RawTable:
    values = json_values(source)
    rows = _rows_of(values[0], source.name, is_column_name) if len(values) == 1 else values
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(
                f"{source.name}, record {number}: this is not a JSON object. "
                "Give each response an object with named fields."
            )
    return table_of(rows, "JSON" if len(values) == 1 else "JSON Lines")


def table_of(rows: list[dict[str, Any]], format_name: str) -> RawTable:
    flat = [dict(_flattened(row)) for row in rows]
    frame = pd.DataFrame(flat, index=range(1, len(flat) + 1), dtype="str").fillna("")
    return RawTable(frame, format_name, row_word="record")


def json_values(source: Source) -> list[Any]:
    """Each top-level value: one in a JSON file, one a line in JSON Lines."""
    text, decoder, values, position = source.text(), json.JSONDecoder(), [], 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = decoder.raw_decode(text, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}, column {error.colno}: this is not valid JSON "
            f"({error.msg}). Correct it there, or export the file again."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{source.name}: the JSON is nested too deeply, or holds a number of thousands of "
            "digits. Export one flat object per response."
        ) from None
    return values


def _rows_of(document: Any, name: str, is_column_name: IsColumnName) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if "format" in document and ("policies" in document or "metrics" in document):
        raise InputError(
            f"{name}: this is an aggregate report, which has no rows. "
            "Open the verdict or response files that it was made from."
        )
    if _holds_columns(document, is_column_name):
        columns = {
            key: dict(enumerate(cells)) if isinstance(cells, list) else cells
            for key, cells in document.items()
        }
        index = next(iter(columns.values()))
        return [{key: cells.get(at) for key, cells in columns.items()} for at in index]
    tables = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
        if "role" not in value[0]
    ]
    if len(tables) > 1:
        raise InputError(
            f"{name}: {', '.join(map(repr, tables))} each hold a list of rows. "
            "Save each as its own file, or join them with a policy field."
        )
    if not tables:
        return [document]
    shared = {key: value for key, value in document.items() if isinstance(value, str)}
    return [shared | row if isinstance(row, dict) else row for row in document[tables[0]]]


def _holds_columns(document: dict[str, Any], is_column_name: IsColumnName) -> bool:
    """As pandas writes by default: one list or object of cells per column."""
    columns = list(document.values())
    return (
        all(isinstance(cells, list | dict) and len(cells) == len(columns[0]) for cells in columns)
        and sum(map(is_column_name, document)) >= 2
    )


def _flattened(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in row.items():
        if isinstance(value, dict) and key != RECORD_COLUMN:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield cell_text(prefix + key), cell_text(value)
