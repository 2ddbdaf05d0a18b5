"""A file's bytes, and the plain table of text that each format's reader makes of them."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Protocol

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Question, Remedy, quote
from refusal_core.table.limits import MAX_BYTES, check_limit
from refusal_core.table.records import RECORD_COLUMN
from refusal_core.table.terms import COLUMNS

# What Windows, Excel and PowerShell write. A longer list only adds wrong guesses.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"),
)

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
    """What the user said that it is in. Text that is plainly Unicode needs no telling."""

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

    @cached_property
    def encoding(self) -> str:
        # Plain ASCII, as large files of verdicts are, leaves nothing to detect. UTF-16 has NULs.
        if self.data.isascii() and b"\0" not in self.data:
            return "ascii"
        import chardet

        found = chardet.detect(
            self.data, max_bytes=len(self.data) + 1, include_encodings=_ENCODINGS
        )
        guess = (found["encoding"] or "").lower()
        return guess if guess.startswith("utf") else self.code_page or guess or "utf-8"

    def read_as(self, code_page: str | None) -> "Source":
        return Source(self.name, self.data, code_page) if code_page else self

    @property
    def opening(self) -> str:
        return self.data[:1000].decode(self.encoding, errors="ignore")

    @property
    def encoding_note(self) -> tuple[str, ...]:
        if self.encoding.startswith(("ascii", "utf")):
            return ()
        if self.code_page:
            return (f"Read as {self.encoding}.",)
        return (
            f"Read as {self.encoding}, which is a guess. If letters look wrong, save it as UTF-8, "
            "or choose its encoding (--encoding).",
        )

    def utf8(self) -> bytes:
        return self.data if self.encoding == "ascii" else self.text().encode()

    def text(self) -> str:
        try:
            return self.data.decode(self.encoding)
        except UnicodeError:
            raise InputError(
                f"{self.name}: this is not text in {self.code_page or 'a known encoding'}.",
                Question("encoding", self.name),
                remedy=Remedy.aside(
                    "Save it as CSV UTF-8, JSON Lines, Parquet or xlsx, or choose its encoding",
                    Option("encoding", "NAME"),
                ),
            ) from None


def check_encoding(name: str) -> None:
    try:
        b"a".decode(name, errors="ignore")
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
    """One format. Each module in `formats` is one."""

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
