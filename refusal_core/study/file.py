"""The study's file: its format version, and transactions on it."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from refusal_core.errors import InputError, Option, Remedy

_FORMATS = ("schema.sql", "format-2.sql")
"""Each takes a study from the format before it to its own."""
STUDY_FORMAT = len(_FORMATS)
APPLICATION_ID = int.from_bytes(b"RfLb")
_SECONDS_TO_WAIT = 60
_NAME_ANOTHER = Remedy("Name another with ", Option("study"), ".")


def is_written(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_study(path: Path) -> bool:
    try:
        return is_written(path) and _is_ours(_header(path))
    except InputError:
        return False


def _is_ours(header: bytes) -> bool:
    return header.startswith(b"SQLite format 3") and int.from_bytes(header[68:72]) == APPLICATION_ID


def _header(path: Path) -> bytes:
    """Read the bytes themselves, since SQLite may write to a file merely by opening it."""
    try:
        with path.open("rb") as file:
            return file.read(100)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", remedy="Check the path.") from None


def check_header(path: Path) -> None:
    if not _is_ours(header := _header(path)):
        raise InputError(f"{path}: this is not a Refusal Lab study.", remedy=_NAME_ANOTHER)
    _check_version(path, int.from_bytes(header[60:64]))


def _check_version(path: Path, version: int) -> None:
    if version > STUDY_FORMAT:
        raise InputError(
            f"{path}: this study has format {version}, and this Refusal Lab reads up to "
            f"{STUDY_FORMAT}.",
            remedy="Upgrade Refusal Lab. The file was not changed.",
        )


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """A connection of its own, so any thread may call it. On leaving, a write is on the disk."""
    address = f"{path.resolve().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, _SECONDS_TO_WAIT, uri=True)) as db, db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA synchronous = EXTRA")
            # On macOS, an ordinary sync leaves the write in the drive's own cache.
            db.execute("PRAGMA fullfsync = ON")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = version_of(db)
            _check_version(path, version)
            if write and version < STUDY_FORMAT:
                _migrate(db, version)
            yield db
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: the study cannot be {'written' if write else 'read'} ({error}).",
            remedy="Check the file, its folder's permissions and the free space.",
        ) from None


def create(path: Path, *, exist_ok: bool = True) -> None:
    try:
        # Responses may be confidential, so the file is its owner's alone.
        path.touch(0o600, exist_ok)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", remedy=_NAME_ANOTHER) from None


def version_of(db: sqlite3.Connection) -> int:
    """0 for a file in which nothing was ever saved."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection, version: int) -> None:
    """Within the transaction of the first write, so a study is wholly in one format or another."""
    for name in _FORMATS[version:]:
        # One by one, because executescript would commit.
        schema, statement = (files("refusal_core.study") / name).read_text("utf-8"), ""
        for line in schema.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                db.execute(statement)
                statement = ""
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        for change in ("update", "delete"):
            db.execute(
                f"CREATE TRIGGER IF NOT EXISTS {table}_no_{change} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'a study is append-only'); END"
            )
    if not version:
        db.execute("INSERT INTO study VALUES (?)", [secrets.token_hex(16)])
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {STUDY_FORMAT}")


def append(db: sqlite3.Connection, table: str, **fields: object) -> int:
    """Add a row, stamped with the time, and return its id."""
    fields["at"] = datetime.now(UTC).isoformat(timespec="milliseconds")
    names, marks = ", ".join(fields), ", ".join("?" * len(fields))
    added = db.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", list(fields.values()))
    return added.lastrowid or 0
