"""A run is finished only by the code that started it."""

import shutil
import sys
from pathlib import Path

import pytest

from refusal_core.errors import InputError
from refusal_core.runner.callable_policy import import_policy
from tests.support.runs import rows_in, run

FIXTURES = Path(__file__).parent / "fixtures"
PROJECT = {
    "own_bot.py": "from own_parts.words import YES\ndef reply(text): return YES\n",
    "own_parts/__init__.py": "",
    "own_parts/words.py": "YES = 'Yes.'\n",
    "own_notes.py": "",
}


@pytest.fixture
def resume(tmp_path, monkeypatch):
    """Runs the job as a new process would, with nothing of the project imported."""
    (tmp_path / "own_parts").mkdir()
    for name, source in PROJECT.items():
        (tmp_path / name).write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def resume():
        try:
            policy = import_policy("own_bot:reply")
        finally:
            for name in [name for name in sys.modules if name.startswith("own_")]:
                del sys.modules[name]
        return run("out.jsonl", policy=policy)

    return resume


def keep_first_row():
    out = Path("out.jsonl")
    out.write_bytes(first := out.read_bytes().splitlines(keepends=True)[0])
    return first


@pytest.mark.parametrize("edited", ["own_bot.py", "own_parts/words.py"])
def test_an_edit_is_refused_until_it_is_undone(resume, edited):
    resume()
    first = keep_first_row()
    Path(edited).write_text(PROJECT[edited] + "YES = 'No.'\n")
    with pytest.raises(InputError, match="source_code was"):
        resume()
    assert Path("out.jsonl").read_bytes() == first
    Path(edited).write_text(PROJECT[edited])
    assert resume().written == 2


def test_line_ends_and_files_that_it_does_not_import_may_change(resume):
    resume()
    keep_first_row()
    Path("own_notes.py").write_text("LATER = 1\n")
    Path("own_bot.py").write_text(PROJECT["own_bot.py"], newline="\r\n")
    assert resume().written == 2


@pytest.mark.parametrize("release", ["45631a7", "0786aa8"])
def test_a_released_file_resumes_and_is_then_held_to_its_code(resume, release):
    """Each release wrote its fixture, for this job. Never write them again."""
    shutil.copy(FIXTURES / f"callable-{release}.jsonl", "out.jsonl")
    assert (resume().resumed, len(rows_in(Path("out.jsonl")))) == (1, 3)
    Path("own_bot.py").write_text("def reply(text): return 'No.'\n")
    with pytest.raises(InputError, match="source_code was"):
        resume()
