"""The study's file: its format version, and transactions on it."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from refusal_core.errors import InputError, Option, Remedy

_FORMATS = ("schema.sql", "format-2.sql", "format-3.sql")
"""Each takes a study from the format before it to its own."""
STUDY_FORMAT = len(_FORMATS)
APPLICATION_ID = int.from_bytes(b"RfLb")
_SECONDS_TO_WAIT = 60
_CREATING = threading.Lock()
_NAME_ANOTHER = Remedy("Name another with ", Option("study"), ".")


def is_written(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_study(path: Path) -> bool:
    try:
        return is_written(path) and _header(path)[0] == APPLICATION_ID
    except InputError:
        return False


def _header(path: Path) -> tuple[int, int]:
    """The application's id and the format; zeros for a file that is no database.

    Only SQLite may open a study: closing it in any other way drops every lock that this process
    holds on it. Opened as immutable, a file is neither changed nor given a journal.
    """
    try:
        with _connection(path, "mode=ro&immutable=1") as db:
            # Or a file that is shorter than its header says, as in mid-commit, would be an error.
            db.execute("PRAGMA writable_schema = ON")
            return db.execute("PRAGMA application_id").fetchone()[0], version_of(db)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}.", remedy="Check the path and permissions.") from None
    except sqlite3.DatabaseError:
        return 0, 0


def _connection(path: Path, how: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?{how}", _SECONDS_TO_WAIT, uri=True))


def check_header(path: Path) -> None:
    application, version = _header(path)
    if application != APPLICATION_ID:
        raise InputError(f"{path}: this is not a Refusal Lab study.", remedy=_NAME_ANOTHER)
    _check_version(path, version)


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
    try:
        with _connection(path, "mode=rw") as db, db:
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
        # A file that is there is not opened, and no thread uses a new one until it is closed.
        with _CREATING, suppress(FileExistsError) if exist_ok else nullcontext():
            path.touch(0o600, exist_ok=False)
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
