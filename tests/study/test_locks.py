"""Closing a file drops every lock that its process holds on it, unless SQLite does the closing."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from refusal_core import load
from refusal_core.study import file
from refusal_core.study.store import ReviewLabel, Study
from tests.pages.conftest import visitor  # noqa: F401
from tests.support.studies import FIRST, RUBRIC, SECOND, replies, study_of

TRY_TO_WRITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
LABEL_WHEN_TOLD = """
import sys
from pathlib import Path
from tests.support.studies import SECOND, Study, say

study = Study(Path(sys.argv[1]))
study.opened()
print("ready", flush=True)
for line in sys.stdin:
    say(study, int(line), "refused", SECOND)
"""


@pytest.mark.parametrize("look", [file.is_study, file.create, Study, lambda path: load(study=path)])
def test_a_look_at_a_study_leaves_a_writers_lock(tmp_path, look):
    path = study_of(tmp_path, replies("A")).path
    with file.transaction(path, write=True):
        look(path)
        other = subprocess.run([sys.executable, "-c", TRY_TO_WRITE, path], capture_output=True)
    assert b"database is locked" in other.stderr


def test_a_look_at_another_programs_database_leaves_no_trace(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "theirs.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE theirs (a)")
    before = path.read_bytes()
    assert not file.is_study(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.slow
def test_two_processes_label_while_a_dashboard_redraws(visitor, tmp_path, monkeypatch):  # noqa: F811
    study = study_of(tmp_path, replies("A" * 6))
    monkeypatch.chdir(tmp_path)
    visitor.open("data").click("Open the study")
    command = [sys.executable, "-c", LABEL_WHEN_TOLD, study.path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as other:
        assert other.stdout.readline() == "ready\n"

        def labels():
            """Read within one transaction, so that all of this happens in the middle of it."""
            for response in range(3):
                yield ReviewLabel(response, FIRST, RUBRIC.hash, "answered")
                assert "Saved in study.sqlite" in visitor.run().text
            with suppress(subprocess.TimeoutExpired):
                other.communicate("3\n4\n5\n", timeout=2)  # It must wait for the commit.

        study.label(labels())
    assert other.returncode == 0
    saved = Study(study.path).opened().labels
    assert list(saved["response"]) == [0, 1, 2, 3, 4, 5]
    assert list(saved["person"]) == [FIRST] * 3 + [SECOND] * 3
