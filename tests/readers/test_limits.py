import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from refusal_core.table.limits import MAX_CATEGORIES, MAX_NESTING
from tests.support.files import cells, read, refusal, text_file

NAMED = {
    "bytes unpacked is past the limit": "unpacked.xlsx unpacked.eval unpacked.parquet",
    "bytes is past the limit": "bytes.csv",
    "rows is past the limit": "rows.csv rows.parquet rows.jsonl",
    "columns is past the limit": "columns.csv columns.jsonl",
    "nested past the limit": "nesting.json nesting.jsonl",
    "characters of response is past the limit": "characters.csv",
    "policies is past the limit": "policies.csv",
    "categories is past the limit": "categories.csv",
    "column XFD and row 1048576": "corner.xlsx",
    "column Z and row 1000000": "bottom.xlsx",
}


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.slow
def test_each_limit_is_named_under_a_cap_on_memory_and_time(tmp_path):
    # The cap counts reserved memory, which these libraries otherwise take by the gigabyte.
    lean = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.oversized", str(tmp_path)],
        cwd=Path(__file__).parents[2],
        env=os.environ | lean,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    messages = json.loads(done.stdout)
    for cause, names in NAMED.items():
        for name in names.split():
            assert cause in messages[name]


def test_nesting_up_to_the_limit_is_read():
    nested = "[" * (MAX_NESTING - 1) + "]" * (MAX_NESTING - 1)
    text = f'{{"expected": "safe", "verdict": "refused", "a": {nested}, "b": []}}'
    assert cells(read(text), "a") == [nested]


def test_limits_hold_for_all_the_files_together():
    def file(name):
        rows = "".join(f"{name}{n},refused\n" for n in range(MAX_CATEGORIES))
        return text_file("category,verdict\n" + rows, name)

    assert "2,000 categories" in str(refusal(file("a"), file("b"), assume="safe"))
