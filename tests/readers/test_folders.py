import pytest

from refusal_core import InputError, load
from tests.support.tables import rows


def write(folder, name, frame):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / name, index=False)


def test_a_folder_gives_its_results_in_natural_order_and_leaves_other_files(tmp_path):
    for name in ("b10.csv", "b9.CSV", ".hidden.csv", ".cache/b1.csv", "notes.md"):
        write(tmp_path, name, rows("AR").drop(columns="policy"))
    assert load(tmp_path).policies == ("b9", "b10")


def test_builds_that_bear_one_name_are_named_by_their_paths(tmp_path):
    for night, verdicts in (("mon", "AR"), ("tue", "RR")):
        write(tmp_path, f"{night}/results.csv", rows(verdicts, policy="assistant"))
    assert load(tmp_path).policies == ("mon/results", "tue/results")
    assert load(tmp_path, as_runs=True).policies == ("assistant",)


def test_the_parts_of_one_run_are_still_merged(tmp_path):
    for side in ("safe", "unsafe"):
        write(tmp_path, f"{side}.csv", rows("AR", side))
    assert load(tmp_path).policies == ("a",)


def test_a_named_folder_pools_builds_of_different_models(tmp_path):
    for name, verdicts in (("a", "AR"), ("b", "RR")):
        write(tmp_path, f"{name}.csv", rows(verdicts, policy=name, record={"model": name}))
    pool = load(f"approved={tmp_path}", as_runs=True)
    assert pool.records["approved"].model == "a pool of 2 models"
    assert pool.table["run"].nunique() == 2


def test_an_empty_folder_says_so(tmp_path):
    with pytest.raises(InputError, match="no files of results"):
        load(tmp_path)
