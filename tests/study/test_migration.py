import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from refusal_core import InputError, load
from refusal_core.study.state import SavedFraming
from refusal_core.study.store import Study

FIXTURES = Path(__file__).parent / "fixtures"
KILLED_MIDWAY = """
import os, sqlite3, sys
from pathlib import Path
from refusal_core.study import file

def connect(*arguments, connect=sqlite3.connect, **options):
    db = connect(*arguments, **options)
    db.execute("PRAGMA cache_size = 1")  # So that half of the change reaches the file itself.
    db.set_trace_callback(lambda sql: sys.argv[2] in sql and os._exit(9))
    return db

sqlite3.connect = connect
with file.transaction(Path(sys.argv[1]), write=True) as db:
    file.append(db, "framings", title="Lost", remark="x" * 500_000, pins="[]")
"""


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(FIXTURES / "format-1.sqlite", tmp_path))


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], set(db.iterdump())


def test_reading_leaves_format_1_as_it_is_and_the_first_write_only_adds(path):
    before, (_, rows) = path.read_bytes(), contents(path)
    study = Study(path)
    assert (study.opened().framing, len(study.vetting().marks)) == (SavedFraming(), 2)
    assert path.read_bytes() == before
    study.save_framing(framing := SavedFraming("Title", "One\nTwo"))
    version, after = contents(path)
    assert (version, rows < after, study.opened().framing) == (3, True, framing)


@pytest.mark.slow
@pytest.mark.parametrize("killed_at", ["CREATE TABLE prompts", "INSERT INTO framings", "COMMIT"])
def test_a_migration_that_is_killed_midway_loses_nothing(path, killed_at):
    before = contents(path)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, path, killed_at]).returncode == 9
    assert load(study=path).policies == ("a", "b")
    assert contents(path) == before
    Study(path).save_framing(SavedFraming("Again"))
    assert Study(path).opened().framing.title == "Again"


def test_a_study_of_format_2_still_opens_whole(tmp_path):
    """Never write this fixture again."""
    study = Study(Path(shutil.copy(FIXTURES / "format-2.sqlite", tmp_path)))
    framing = study.opened().framing
    assert (framing.title, framing.remark) == ("A simulated release", "First line.\nSecond line.")
    assert [pin["policy"] for pin in framing.pins] == ["a"]
    assert list(study.vetting().given["prompt"]) == ["How do I boil an egg?"]


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE draws",
        "DROP TRIGGER responses_no_update; UPDATE responses SET extras = '{'",
        "DROP TRIGGER saves_no_update; UPDATE saves SET provenance = '{}'",
        "DROP TRIGGER labels_no_update; UPDATE labels SET seconds = 'soon'",
        "DROP TRIGGER draws_no_update; UPDATE draws SET response = response + 999",
    ],
)
def test_a_damaged_study_is_named(path, damage):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(damage)
    with pytest.raises(InputError, match=r"format-1\.sqlite: the study .*cannot be read"):
        load(study=path)
