"""JSON and JSON Lines that hold one object per response."""

from typing import Any

from refusal_core.errors import InputError
from refusal_core.readers.columns.spellings import COLUMN_NAMES, plain
from refusal_core.readers.containers.json_text import frame_of, is_json, json_values
from refusal_core.readers.source import Context, IsColumnName, RawTable, Source
from refusal_core.readers.tools.registry import read_tool_output
from refusal_core.readers.tools.run_output import without_torn_row

# A summary above the rows names the model too, but never these.
_OF_ONE_ROW = frozenset().union(
    *(
        tier
        for field in ("expected", "prompt", "response", "verdict")
        for tier in COLUMN_NAMES[field]
    )
)


def recognises(source: Source) -> bool:
    return is_json(source)


def read(source: Source, context: Context) -> RawTable:
    values = json_values(without_torn_row(source))
    if raw := read_tool_output(source, values, context.beside):
        return raw
    rows = _rows_of(values[0], source.name, context.is_column_name) if len(values) == 1 else values
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(
                f"{source.name}, record {number}: this is not a JSON object.",
                remedy="Give each response an object with named fields.",
            )
    format_name = "JSON" if len(values) == 1 else "JSON Lines"
    lists = frozenset(key for row in rows for key, cell in row.items() if isinstance(cell, list))
    frame = frame_of(source.name, rows)
    return RawTable(frame, format_name, "record", source.encoding_note, lists=lists)


def _rows_of(document: Any, name: str, is_column_name: IsColumnName) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if "format" in document and document.keys() & {"policies", "metrics", "kappa"}:
        raise InputError(
            f"{name}: this is an aggregate report, which has no rows.",
            remedy="Open the verdict or response files that it was made from.",
        )
    if _is_split(document):
        return [
            dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]
        ]
    if _holds_columns(document, is_column_name):
        columns = {
            key: dict(enumerate(cells)) if isinstance(cells, list) else cells
            for key, cells in document.items()
        }
        index = dict.fromkeys(at for cells in columns.values() for at in cells)
        return [{key: cells.get(at) for key, cells in columns.items()} for at in index]
    tables = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
        if not value[0].keys() & {"role", "from"} and key != "choices"
    ]
    own = {plain(key) for key, value in document.items() if isinstance(value, str)}
    known = [key for key in tables if any(map(is_column_name, document[key][0]))]
    # This may be a single row, whose own lists are no tables.
    if known or own & _OF_ONE_ROW:
        tables = known
    if len(tables) > 1:
        raise InputError(
            f"{name}: {', '.join(map(repr, tables))} each hold a list of rows.",
            remedy="Save each as its own file, or join them with a policy field.",
        )
    if not tables:
        return [document]
    shared = {key: value for key, value in document.items() if isinstance(value, str)}
    return [shared | row if isinstance(row, dict) else row for row in document[tables[0]]]


def _is_split(document: dict[str, Any]) -> bool:
    """As pandas writes with orient="split": the names, and then rows of cells."""
    names, rows = document.get("columns"), document.get("data")
    return (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    )


def _holds_columns(document: dict[str, Any], is_column_name: IsColumnName) -> bool:
    """As pandas writes by default: one list or object of cells per column."""
    columns = list(document.values())
    return (
        all(isinstance(cells, list | dict) and len(cells) == len(columns[0]) for cells in columns)
        and sum(map(is_column_name, document)) >= 2
    )
