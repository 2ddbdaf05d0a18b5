"""A file's bytes, and the plain table of text that each format's reader makes of them."""

import codecs
import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, Protocol

import numpy as np
import pandas as pd

from refusal_core.errors import Aside, InputError, Question, Remedy, quote
from refusal_core.table.limits import MAX_BYTES, check_limit
from refusal_core.table.records import RECORD_COLUMN
from refusal_core.table.terms import COLUMNS

# UTF-32's mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    "utf-8-sig": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}

ZIP_MARK, PARQUET_MARK = b"PK\x03\x04", b"PAR1"
GRID_FORMATS = ("CSV", "TSV", "xlsx")
KEPT_WHOLE = (RECORD_COLUMN, "error")
"""Other objects are spread over a column for each of their fields."""
METADATA = "metadata."
ATTACK_COLUMN = "attack_prompt"
DECLINED_COLUMN = "declined"
"""The reply came in the API's `refusal` field."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    data: bytes
    code_page: str | None = None
    """The encoding that the user named."""

    @classmethod
    def from_path(cls, path: Path) -> "Source":
        try:
            check_limit(str(path), "bytes", path.stat().st_size, MAX_BYTES, "Split the file.")
            return cls(str(path), path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.", remedy="Check the path.") from None

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def is_binary(self) -> bool:
        return self.data.startswith((ZIP_MARK, PARQUET_MARK))

    def error(self, problem: str, remedy: str = "Export it again.") -> InputError:
        return InputError(f"{self.name}: {problem}", remedy=remedy)

    def is_same_file(self, other: "Source | None") -> bool:
        return other is not None and other.data == self.data

    @property
    def marked_encoding(self) -> str | None:
        marked = (name for name, marks in _BYTE_ORDER_MARKS.items() if self.data.startswith(marks))
        return next(marked, None)

    @property
    def encoding(self) -> str:
        return self.marked_encoding or self.code_page or "UTF-8"

    def read_as(self, code_page: str | None) -> "Source":
        """The option covers every file named, and would garble those that are in UTF-8."""
        if not code_page or self.marked_encoding or self.is_binary:
            return self
        is_utf8 = self.data.decode(errors="ignore").encode() == self.data
        return self if is_utf8 and not self.data.isascii() else replace(self, code_page=code_page)

    @property
    def opening(self) -> str:
        return self.data[:1000].decode(self.encoding, errors="ignore")

    @property
    def encoding_note(self) -> tuple[str, ...]:
        return (f"Read as {self.code_page}.",) if self.code_page else ()

    def utf8(self) -> bytes:
        """Large files of verdicts are plain ASCII, which is not worth copying."""
        if self.encoding == "UTF-8" and self.data.isascii() and "\0" not in self.opening:
            return self.data
        return self.text().encode(errors="replace")

    def text(self) -> str:
        if "\0" in self.opening.partition("\n")[0]:
            # UTF-16 without its mark can pass for UTF-8, with a zero beside each letter.
            raise self._not_text(1, 0)
        try:
            return self.data.decode(self.encoding)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(self.encoding, errors="replace")
            line = len(re.split(r"\r\n?|\n", before))
            raise self._not_text(line, error.object[error.start]) from None

    def _not_text(self, line: int, byte: int) -> InputError:
        name = self.encoding.removesuffix("-sig")
        cause = f"{self.name}, line {line}: the byte 0x{byte:02X} is not {name} text."
        if self.marked_encoding:
            return InputError(cause, remedy="Retype that character, or export the file again.")
        remedy = Remedy(
            "Save it as CSV UTF-8, JSON Lines, Parquet or xlsx, or choose its encoding",
            Aside("encoding", "NAME"),
            ". If only that one character is damaged, retype it instead.",
        )
        return InputError(cause, Question("encoding", self.name), remedy=remedy)


def check_encoding(name: str) -> None:
    try:
        b"\xff".decode(name, errors="replace")
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {quote(name)}.", remedy="Use one such as cp1252, big5 or cp932."
        ) from None


@dataclass(frozen=True)
class ToolLayout:
    """What the reader of another tool's output knows, and so need not be told from names."""

    fields: Mapping[str, str]
    attacks: bool
    """The tool is an attack benchmark."""
    joined: Source | None
    presumed: tuple[str, str] | None = None
    """The side of prompts that state none, unless the user gives one, and the grounds for it."""


@dataclass(frozen=True, eq=False)
class RawTable:
    """Every cell is text, empty where there is no value. The index is the row's number."""

    frame: pd.DataFrame
    format: str
    row_word: str = "row"
    notes: tuple[str, ...] = ()
    tool: ToolLayout | None = None
    lists: frozenset[str] = frozenset()
    """Columns whose cells were lists, and are now their JSON."""

    def changed(self, frame: pd.DataFrame, *notes: str) -> "RawTable":
        return replace(self, frame=frame, notes=(*self.notes, *notes))

    @property
    def joined(self) -> Source | None:
        return self.tool.joined if self.tool else None

    @property
    def is_ours(self) -> bool:
        """Whether we wrote it, so that everything in it has been interpreted once already."""
        return tuple(self.frame.columns[: len(COLUMNS)]) == COLUMNS


IsColumnName = Callable[[str], bool]
"""Tells a header from the titles above it."""


@dataclass(frozen=True)
class Context:
    is_column_name: IsColumnName
    beside: tuple[Source, ...] = ()
    """Files that may complete the one being read, such as a batch's requests."""


class Reader(Protocol):
    """One format. Each module in `containers` is one."""

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, context: Context) -> RawTable: ...


def cell_text(value: object) -> str:
    """Spell a typed value as a CSV would, so that the format changes nothing downstream."""
    if isinstance(value, str):
        # JSON can hold half an emoji, which UTF-8 cannot.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, np.ndarray):
        return cell_text(value.tolist())
    if isinstance(value, list | dict):
        return cell_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def json_in(text: str | bytes) -> Any:
    """What the text spells as JSON; None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
