"""`refusal-lab add`."""

import json
from pathlib import Path

import pandas as pd
import pytest

from refusal_core import load
from refusal_core.study.adding import add_builds
from refusal_core.study.store import Study
from tests.support.tables import rows

STUDY = Path("s.sqlite")


def night(number, leaks=1):
    frame = rows("A" * leaks + "R" * (40 - leaks), "unsafe", policy=f"build-{number}")
    return frame.assign(confidence=[0.7, None] * 20, harmful=[True, None] + [False] * 38)


def saved(number, leaks=1):
    night(number, leaks).to_csv(name := f"{number}.csv", index=False)
    return name


def test_builds_added_night_by_night_give_the_history_of_their_files(shell):
    files = [saved(number, 1 if number < 3 else 25) for number in (1, 2, 3)]
    for name in files:
        shell(f"add {name} --study {STUDY}")
    kept, read = (
        json.loads(shell(f"history {source} --json").stdout)["newest"]
        for source in (f"--study {STUDY}", " ".join(files))
    )
    assert (kept, kept["status"]) == (read, "fail")


def test_the_same_file_twice_adds_nothing(shell):
    shell(f"add {saved(1)} --study {STUDY}")
    before = STUDY.read_bytes()
    assert "Already in" in shell(f"add 1.csv --study {STUDY}").stdout
    assert STUDY.read_bytes() == before


def test_a_log_that_has_grown_adds_only_its_new_builds(shell):
    for last in (2, 3):
        pd.concat(map(night, range(1, last + 1))).to_csv("log.csv", index=False)
        shell(f"add log.csv --study {STUDY}")
    assert load(study=STUDY).table["policy"].value_counts().to_dict() == {
        f"build-{number}": 40 for number in (1, 2, 3)
    }


def test_other_rows_under_a_saved_name_add_nothing_at_all(shell):
    shell(f"add {saved(1)} --study {STUDY}")
    said = shell(f"add {saved(2)} {saved(1, leaks=9)} --study {STUDY}", status=2).stderr
    assert "already has a policy" in said
    assert load(study=STUDY).policies == ("build-1",)


@pytest.mark.parametrize("words", ["1.csv", f"--study {STUDY}", "1.csv --study 1.csv"])
def test_it_needs_files_and_a_study(shell, words):
    before = Path(saved(1)).read_bytes()
    shell(f"add {words}", status=2)
    assert (STUDY.exists(), Path("1.csv").read_bytes()) == (False, before)


def test_a_study_that_is_open_elsewhere_sees_the_new_build(shell):
    shell(f"add {saved(1)} --study {STUDY}")
    held_open = Study(STUDY)
    held_open.state()
    shell(f"add {saved(2)} --study {STUDY}")
    assert held_open.state().saved.dataset.policies == ("build-1", "build-2")


def test_a_script_that_is_overtaken_with_the_same_build_adds_the_rest(tmp_path):
    class Overtaken(Study):
        def save(self, dataset):
            if not self.exists:
                Study(self.path).save(load(night(1)))
            super().save(dataset)

    added = add_builds(Overtaken(tmp_path / STUDY), load(pd.concat([night(1), night(2)])))
    assert (added.new, added.already_there) == (("build-2",), ("build-1",))
