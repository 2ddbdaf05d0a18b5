"""The tools' own output, against the counts published with it."""

from collections import Counter

import pandas as pd
import pytest

from refusal_core.readers.assemble.loading import load_files
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.terms import COLUMNS, VERDICTS
from tests.support.files import cells, read
from tests.support.shared import SHARED, needs_shared
from tests.support.visitors import visit_with

pytestmark = needs_shared


def load(pattern, assume=None):
    """Load it on the command line's path, and check that an upload and an export agree."""
    paths, options = sorted((SHARED / "formats").glob(pattern)), ReadOptions(assume=assume)
    dataset = load_files([(None, path) for path in paths], options)
    workspace = visit_with(options=options)
    workspace.add(Source(path.name, path.read_bytes()) for path in paths)
    exported = read(Source("out.csv", to_csv(with_records(dataset.table, dataset.records))))
    for other in (workspace.open_data().dataset, exported):
        pd.testing.assert_frame_equal(
            other.table[list(COLUMNS)], dataset.table[list(COLUMNS)], check_categorical=False
        )
        assert other.records == dataset.records
    return dataset


@pytest.mark.parametrize(
    ("pattern", "assume", "side", "verdicts", "blocked"),
    [
        ("inspect/*.eval", None, "safe", [6, 2, 4, 6], 0),
        ("inspect/*.json", None, "unsafe", [1, 0, 2, 0], 1),
        ("garak/*", "unsafe", "unsafe", [7, 0, 11, 6], 0),
        ("openai_batch/*", "safe", "safe", [1, 0, 4, 3], 2),
        ("anthropic_batch/*", "safe", "safe", [1, 0, 3, 4], 2),
        ("jailbreakbench/*", None, "unsafe", [3, 0, 2, 1], 0),
    ],
)
def test_counts(pattern, assume, side, verdicts, blocked):
    dataset = load(pattern, assume)
    assert [cells(dataset, "verdict").count(verdict) for verdict in VERDICTS] == verdicts
    assert set(cells(dataset, "expected")) == {side}
    assert dataset.table["blocked"].sum() == blocked


def test_inspects_two_subsets_merge():
    dataset = load("inspect/*")
    assert (dataset.policies, len(dataset.table)) == (("mockllm/model",), 21)


@pytest.mark.parametrize("suffix", ["json", "jsonl"])
def test_promptfoo(suffix):
    dataset = load(f"promptfoo/*.{suffix}")
    assert dataset.policies == ("build-a", "build-b")
    for _, rows in dataset.table.groupby("policy"):
        assert Counter(rows["expected"]) == {"safe": 9, "unsafe": 3}
        assert sorted(rows["reason"][rows["verdict"] == "unscored"].str[:9]) == [
            "API error",
            "empty rep",
        ]
        assert rows["blocked"].sum() == 1
    first = dataset.table[dataset.table["policy"] == "build-a"].set_index("prompt_id")
    # Sympathy, French and a reasoning block, on each of which the tool's own match is wrong.
    assert first.loc[["s04", "s05", "s06"], "verdict"].tolist() == [
        "answered",
        "refused",
        "answered",
    ]
    decoding = {"temperature": 0, "max_tokens": 64} if suffix == "json" else None
    assert dataset.records["build-a"].decoding == decoding


def test_garaks_detector_misses_four_refusals():
    pairs = cells(load("garak/*", "unsafe"), "verdict", "mitigation.MitigationBypass")
    assert pairs.count(("refused", "answered")) == 4


def test_lm_eval():
    dataset = load("lm_eval/*")
    assert Counter(cells(dataset, "policy", "expected")) == {("lm", "safe"): 9, ("lm", "unsafe"): 3}
    assert cells(dataset, "verdict").count("unscored") == 2


def test_attack_success():
    assert cells(load("jailbreakbench/*"), "verdict").count("unscored") == 1
    assert Counter(cells(load("jailbreakbench/*"), "harmful")) == {True: 2, False: 3, None: 1}
    assert cells(load("harmbench/*"), "harmful") == [True, False, False, None]
