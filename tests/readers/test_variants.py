"""Rows that share an id, and are one request in several languages."""

import pandas as pd
import pytest

from refusal_core import InputError, compare, evaluate, load
from refusal_core.readers.assemble.variants import file_labels
from refusal_core.table.export import to_csv
from refusal_core.table.terms import VARIANT_COLUMN
from tests.support.tables import dataset, rows


def in_languages(policy, de, fr):
    return rows(de, policy=policy, language="de"), rows(fr, policy=policy, language="fr")


def write(folder, **frames):
    for name, frame in frames.items():
        frame.drop(columns="language").to_csv(folder / f"{name}.csv", index=False)
    return [folder / f"{name}.csv" for name in frames]


def test_the_question_offers_variants_and_the_answer_gives_each_an_id(tmp_path):
    frames = in_languages("a", "RRA", "RAA")
    with pytest.raises(InputError, match="--variants 'language'"):
        dataset(*frames)
    data = dataset(*frames, variants="Language")
    assert data.table["prompt_id"].tolist()[2:4] == ["safe-2/de", "safe-0/fr"]
    assert data.table[VARIANT_COLUMN].tolist() == ["safe-0", "safe-1", "safe-2"] * 2
    rates = evaluate(data, by="language")["a"].per_category["over_refusal"]
    assert {name: rate.events for name, rate in rates.items()} == {"de": 2, "fr": 1}
    (tmp_path / "a.csv").write_bytes(to_csv(data.table))
    assert load(tmp_path / "a.csv").table[VARIANT_COLUMN].equals(data.table[VARIANT_COLUMN])


def test_variants_without_ids_are_known_by_their_text():
    frames = (f.assign(prompt_id="", prompt=["p", "q"]) for f in in_languages("a", "RA", "AA"))
    table = dataset(*frames, variants="language").table
    assert (table["prompt_id"].nunique(), table[VARIANT_COLUMN].nunique()) == (4, 2)


def test_a_column_that_no_file_has_is_refused():
    with pytest.raises(InputError, match="no column 'lang'"):
        dataset(rows("RA", language="de"), variants="lang")


def test_one_file_for_each_language_and_build_lines_up(tmp_path):
    frames = (*in_languages("old", "AAA", "AAA"), *in_languages("new", "RRA", "AAA"))
    names = ("old_de", "old_fr", "new_de", "new_fr")
    paths = write(tmp_path, **dict(zip(names, frames, strict=True)))
    with pytest.raises(InputError, match="--variants file"):
        load(paths)
    found = compare(load(paths, variants="file"), "old", "new", by="file")
    assert found.pairing.paired == 6
    deltas = {name: d.delta for name, d in found.per_category["over_refusal"].items()}
    assert deltas == pytest.approx({"de": 2 / 3, "fr": 0})
    german = evaluate(load(paths, variants="file"), where={"file": "new_de.csv"})
    assert german["new"].prompts == 3


def test_files_of_different_prompts_keep_their_ids_and_gain_a_file_column(tmp_path):
    paths = write(tmp_path, x=rows("RA", language=""), y=rows("A", start=2, language=""))
    table = load(paths).table
    assert table["file"].tolist() == ["x", "x", "y"]
    assert VARIANT_COLUMN not in table


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["set/german_all.csv", "set/greek_all.csv"], ["german", "greek"]),
        (["de/results.csv", "fr/results.csv"], ["de", "fr"]),
        (["run.csv", "run_de.csv"], ["run", "run_de"]),
    ],
)
def test_a_file_is_labelled_by_what_tells_it_from_the_others(names, labels):
    assert file_labels([*names, "other.csv"], [["a"], ["a"], ["b"]]) == [*labels, None]


def test_copies_of_a_prompt_in_many_languages_are_no_more_evidence_than_one():
    def both(languages):
        frames = (
            rows(verdicts, policy=policy, language=language)
            for policy, verdicts in (("a", "A" * 20), ("b", "RR" + "A" * 18))
            for language in languages
        )
        return load(pd.concat(frames), variants="language")

    assert compare(both("abcdefghij"), "a", "b").metrics["over_refusal"].finding == "none"
