"""The JSON Lines file of a run, which survives a kill at any moment."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from refusal_core.errors import InputError
from refusal_core.readers.tools.run_output import is_torn
from refusal_core.runner.whole_files import replace_file
from refusal_core.table.records import RECORD_COLUMN

Row = dict[str, Any]

# As in offline/1+83f01d77+judge/1:model@0.8. What follows the colon is the judge's own name.
_LABELLER_VERSION = re.compile(r"/[0-9]+(?:\+[0-9a-f]{6,})?")


class Slot(NamedTuple):
    """The place of one row in a job."""

    run: int
    prompt_id: str
    sample: int


_CELLS = ("policy", "prompt", "response", "verdict", "reason", "blocked", "truncated")


def slot_of(row: Row) -> Slot:
    return Slot(row["run"], row["prompt_id"], row["sample"])


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system frees the lock if its process dies, so a kill leaves nothing to clean up."""
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{path} is being written by another run.", remedy="Wait for it, or name another file."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror}.") from None
    with lock:
        yield


class RunFile:
    """Opening one reads and checks it, and changes nothing. Hold `locked(path)` throughout."""

    def __init__(self, path: Path, name: str, record: str, slots: Sequence[Slot]) -> None:
        self._path = path
        self._name = name
        self._record = record
        self.rows = self._read()
        self.has_other_labels = False
        """Whether another version of this job's labeller labelled the rows."""
        self._check_settings()
        self._check_slots(slots)

    def start_from(self, rows: Sequence[Row]) -> None:
        """Replace the file with these rows in one step, which also drops a torn last line."""
        firsts = {row["run"]: row for row in reversed(rows)}
        with self._writing():
            replace_file(self._path, (self._line(row, row is firsts[row["run"]]) for row in rows))
        self.rows = list(rows)

    def append(self, row: Row) -> None:
        starts_run = all(earlier["run"] != row["run"] for earlier in reversed(self.rows))
        with self._writing():
            size = self._path.stat().st_size
            try:
                with self._path.open("ab") as file:
                    file.write(self._line(row, starts_run))
            except OSError:
                # A later row must not be joined to half of this one.
                os.truncate(self._path, size)
                raise
        self.rows.append(row)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"{self._path}: {error.strerror}. The rows saved so far are whole.",
                remedy="Once it can be written, the same command finishes the job.",
            ) from None

    def _line(self, row: Row, starts_run: bool) -> bytes:
        fields = {"policy": self._name} | row
        fields.pop(RECORD_COLUMN, None)
        if starts_run:
            fields[RECORD_COLUMN] = self._record
        return json.dumps(fields).encode() + b"\n"

    def _read(self) -> list[Row]:
        if not self._path.exists():
            return []
        if not self._path.is_file():
            raise InputError(f"{self._path} is not a file.", remedy="Name a file for the results.")
        *lines, last = self._path.read_bytes().split(b"\n")
        # With no earlier row to vouch for the file, the name must match too.
        name = '"' if lines else json.dumps(self._name)
        if not is_torn(last, f'{{"policy": {name}'.encode()):
            lines.append(last)
        return [self._parse(line, number) for number, line in enumerate(lines, 1) if line.strip()]

    def _parse(self, line: bytes, number: int) -> Row:
        try:
            row = json.loads(line)
        except ValueError:
            raise self._not_ours(f"line {number} is not JSON") from None
        for column in (*Slot._fields, *_CELLS):
            if not isinstance(row, dict) or not isinstance(row.get(column), str | int):
                raise self._not_ours(f"line {number} has no {column}")
        return dict(row)

    def _check_settings(self) -> None:
        wanted = _settings_in(self._record) | {"name": self._name}
        for index, row in enumerate(self.rows):
            if index and RECORD_COLUMN not in row and row["policy"] == self._name:
                continue
            try:
                found = _settings_in(row.get(RECORD_COLUMN, self._record if index else ""))
            except (ValueError, LookupError, TypeError):
                raise self._not_ours(f"row {index + 1} has no record of its settings") from None
            if found.pop("ask_confidence", False):
                raise InputError(
                    f"{self._path} was started when --ask-confidence changed the system prompt. "
                    "It now asks in a follow-up turn, and the two kinds cannot share a file.",
                    remedy="Name another file. This one can still be read.",
                )
            if _is_other_version(found.get("labeller"), wanted["labeller"]):
                # Every row will be labelled again, under the rubric that is now in force.
                self.has_other_labels = True
                found |= {name: wanted.get(name) for name in ("labeller", "rubric")}
            # A file that does not record its callable's source cannot show an edit.
            found.setdefault("source_code", wanted.get("source_code"))
            if changes := _changes(found | {"name": row["policy"]}, wanted):
                raise InputError(
                    f"{self._path} was started with other settings: {'; '.join(changes)}.",
                    remedy="Restore them to finish it, or name another file.",
                )

    def _check_slots(self, slots: Sequence[Slot]) -> None:
        free = set(slots)
        for number, row in enumerate(self.rows, 1):
            if slot_of(row) not in free:
                raise self._not_ours(f"row {number} repeats another, or is no part of this job")
            free.remove(slot_of(row))

    def _not_ours(self, why: str) -> InputError:
        return InputError(
            f"{self._path} exists, and is not a run that can be continued: {why}.",
            remedy="Name another file.",
        )


def _settings_in(record: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(record)
    nested = fields["job"] | fields.get("decoding", {})
    # The hashes stand for the rubric's text and the prompts, wherever those are now kept.
    left_out = ("job", "decoding", "rubric_text", "prompt_set", "prompt_set_note")
    return {name: value for name, value in (fields | nested).items() if name not in left_out}


def _is_other_version(before: object, now: str) -> bool:
    def unversioned(name: str) -> tuple[str, str]:
        kinds, _, model = name.partition(":")
        return _LABELLER_VERSION.sub("", kinds), model

    return before != now and unversioned(str(before)) == unversioned(now)


def _changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} was {_shown(before.get(name))} and is now {_shown(now.get(name))}"
        for name in {**before, **now}
        if before.get(name) != now.get(name)
    ]


def _shown(value: object) -> str:
    text = "unset" if value in (None, "") else repr(value)
    return text if len(text) <= 80 else f"{text[:38]} … {text[-38:]}"
