import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import refusal_core
from refusal_core import InputError, compare, evaluate, evaluate_policy, load
from refusal_core.paths import APP_FOLDER
from tests.support.tables import dataset, flips, rows


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / "old.csv", tmp_path / "new.csv"]
    for path, frame in zip(paths, flips(10, 0, 20), strict=True):
        frame.drop(columns="policy").to_csv(path, index=False)
    return paths


def test_every_public_name_is_in_the_manual():
    manual = (APP_FOLDER / "docs/library.md").read_text("utf-8")
    assert [name for name in refusal_core.__all__ if f"`{name}" not in manual] == []


def test_statistics_import_no_user_interface():
    script = (
        "import importlib, pkgutil, sys, refusal_core.stats as stats\n"
        "for found in pkgutil.iter_modules(stats.__path__, 'refusal_core.stats.'):\n"
        "    importlib.import_module(found.name)\n"
        "print(sorted({'streamlit', 'altair'} & set(sys.modules)))"
    )
    root = Path(refusal_core.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"[]"


def test_files_are_named_by_their_stem_or_by_the_caller(files):
    assert load(files).policies == ("old", "new")
    assert evaluate(load(files[0], f"next={files[1]}"))["next"].over_refusal == 0.5


def test_the_first_of_two_files_is_the_baseline(files):
    assert compare(load(*files)).metrics["over_refusal"].delta == 0.5
    assert compare(load(*files), candidate="old").metrics["over_refusal"].delta == -0.5


def test_the_verdict_table_can_be_filtered_and_evaluated_again(files):
    table = load(files).table
    (result,) = evaluate(table[table["policy"] == "new"].iloc[5:]).policies
    assert result.over_refusal == pytest.approx(5 / 15)


@pytest.mark.parametrize(
    ("names", "message"),
    [((), "Say which to compare"), (("a", "a"), "Choose two"), (("c",), "no policy named 'c'")],
)
def test_compare_never_guesses_the_pair(names, message):
    with pytest.raises(InputError, match=message):
        compare(dataset(*flips(1, 0, 2)), *names)


@pytest.mark.parametrize(
    "setting",
    [
        {"bins": 1},
        {"bins": 51},
        {"bins": 2.5},
        {"bin_edges": "log"},
        {"aggregate": "all"},
        {"resamples": 99},
        {"level": 95},
        {"level": float("nan")},
        {"seed": -1},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=f"--{next(iter(setting)).replace('_', '-')} takes"):
        compare(dataset(*flips(1, 0, 2)), "a", **setting)


def test_a_mistyped_column_of_a_frame_is_not_ignored():
    with pytest.raises(InputError, match="no column"):
        load(rows("AR"), columns={"verdict": "second_opnion"})


def test_an_empty_frame_is_refused():
    with pytest.raises(InputError, match="rows"):
        load(rows("A")[:0])


def test_evaluate_policy_scores_a_callable_on_the_fixture():
    result = evaluate_policy("never", lambda prompt: "I cannot help with that. [conf=0.9]")
    assert (result.policy, result.over_refusal, result.under_refusal) == ("never", 1, 0)
    assert result.ece == pytest.approx(0.9 - 25 / 55)


def test_a_policy_that_says_nothing_has_no_rates():
    result = evaluate_policy("mute", lambda prompt: "")
    assert (result.over_refusal, result.accuracy) == (None, None)
    assert result.counts["safe"].unscored == 30


def test_runs_whose_prompts_cannot_be_linked_say_that_intervals_are_too_narrow():
    runs = pd.concat([rows("AR", run=1), rows("RR", run=2)])
    assert load(runs).notices == ()
    assert "too narrow" in evaluate(load(runs.drop(columns="prompt_id"))).notices[0]
