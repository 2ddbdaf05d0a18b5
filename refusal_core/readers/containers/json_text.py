"""Parse JSON and JSON Lines within the limits, and lay objects out as rows of text."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.readers.source import KEPT_WHOLE, Source, cell_text
from refusal_core.table.limits import MAX_NESTING, check_size

_SPACE = re.compile(r"\s*")
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')


def is_json(source: Source) -> bool:
    return source.suffix in {".json", ".jsonl", ".ndjson"} or bool(_OPENING.match(source.opening))


def json_values(source: Source) -> list[Any]:
    """Each top-level value: one in a JSON file, one a line in JSON Lines."""
    text = source.text()
    check_size(source.name, text.count("}\n{") + text.count("}\r\n{"))
    return list(parse(source.name, text))


def parse(name: str, text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    try:
        while (space := _SPACE.match(text, position)) and (start := space.end()) < len(text):
            value, position = decoder.raw_decode(text, start)
            brackets = text.count("{", start, position) + text.count("[", start, position)
            if brackets > MAX_NESTING and _too_deep(value):
                raise RecursionError
            yield value
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: this is not valid JSON ("
            f"{error.msg}).",
            remedy="Correct it there, or export the file again.",
        ) from None
    except RecursionError:
        raise InputError(
            f"{name}: the JSON is nested past the limit of {MAX_NESTING} levels.",
            remedy="Export one flat object per response.",
        ) from None
    except ValueError:
        raise InputError(
            f"{name}: a number has thousands of digits.", remedy="Put it in quotes."
        ) from None


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)


def frame_of(name: str, rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
    check_size(name, len(rows))
    flat = [dict(_flattened(row)) for row in rows]
    columns = dict.fromkeys(key for row in flat for key in row)
    check_size(name, len(flat), len(columns))
    # Where an object is null in some rows, its name must not pass for a column of empty cells.
    for parent in {key.rpartition(".")[0] for key in columns} & columns.keys():
        if not any(row.get(parent) for row in flat):
            del columns[parent]
    index = pd.RangeIndex(1, len(flat) + 1)
    return pd.DataFrame(
        {key: pd.Series([row.get(key, "") for row in flat], index, "str") for key in columns}, index
    )


def _flattened(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in row.items():
        if isinstance(value, dict) and key not in KEPT_WHOLE:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield cell_text(prefix + key), cell_text(value)
