"""What `run` saves does not depend on who is listening, and survives a full disk."""

import os
import subprocess
import sys

import pytest

from refusal_core import load
from tests.support.runs import rows_in

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.slow


def start(out, **options):
    job = ["run", "--policy", "mock:strict", "--labeller", "phrases", "--out"]
    return subprocess.run([sys.executable, "-m", "refusal_core", *job, out], check=False, **options)


def test_a_full_disk_loses_no_row_and_closed_pipes_do_not_stop_the_rest(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    out = tmp_path / "strict.jsonl"
    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    full = start(out, preexec_fn=small_disk, capture_output=True, text=True, env=quiet)
    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    assert "the same command finishes the job" in full.stderr
    saved = rows_in(out)
    assert load(out).records["strict"].missing_responses == 55 - len(saved) > 0

    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        assert start(out, stdout=closed, stderr=closed).returncode == 0
    assert (len(rows_in(out)), rows_in(out)[: len(saved)]) == (55, saved)
