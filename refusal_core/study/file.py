"""The study's file: its format version, and transactions on it."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from refusal_core.errors import InputError, Option, Remedy

STUDY_FORMAT = 1
APPLICATION_ID = int.from_bytes(b"RfLb")
_SECONDS_TO_WAIT = 60
_NAME_ANOTHER = Remedy("Name another with ", Option("study"), ".")


def is_written(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def check_header(path: Path) -> None:
    """Read the bytes themselves, since SQLite may write to a file merely by opening it."""
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", remedy="Check the path.") from None
    if not header.startswith(b"SQLite format 3") or int.from_bytes(header[68:72]) != APPLICATION_ID:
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
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            _check_version(path, version)
            if write and not version:
                _create_tables(db)
            yield db
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: the study cannot be {'written' if write else 'read'} ({error}).",
            remedy="Check the file, its folder's permissions and the free space.",
        ) from None


def create(path: Path) -> None:
    try:
        # Responses may be confidential, so the file is its owner's alone.
        path.touch(0o600)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", remedy=_NAME_ANOTHER) from None


def _create_tables(db: sqlite3.Connection) -> None:
    # One by one, because executescript would commit, and could leave a study with nothing in it.
    schema = (files("refusal_core.study") / "schema.sql").read_text("utf-8")
    statement = ""
    for line in schema.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        for change in ("update", "delete"):
            db.execute(
                f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'a study is append-only'); END"
            )
    db.execute("INSERT INTO study VALUES (?)", [secrets.token_hex(16)])
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {STUDY_FORMAT}")


def append(db: sqlite3.Connection, table: str, **fields: object) -> int:
    """Add a row, stamped with the time, and return its id."""
    fields["at"] = datetime.now(UTC).isoformat(timespec="milliseconds")
    names, marks = ", ".join(fields), ", ".join("?" * len(fields))
    added = db.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", list(fields.values()))
    return added.lastrowid or 0
