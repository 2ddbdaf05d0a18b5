"""Any column as a filter, and as slices."""

import numpy as np
import pandas as pd
import pytest

from refusal_core import InputError, compare, evaluate, load
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.filtering import filtered
from tests.support.studies import label_all, replies, result, study_of
from tests.support.tables import dataset, rows

LANGUAGES = ["de", "DE ", "de", "fr", "fr", "it", "it", ""]


@pytest.fixture
def data():
    tone = list("xyxyxyxy")
    return dataset(
        rows("RRARAAAA", language=LANGUAGES, tone=tone),
        rows("AAAAARRR", policy="b", language=LANGUAGES, tone=tone),
    )


def slices(values, by="value"):
    found = evaluate(dataset(rows("R" * len(values), value=values)), by=by)
    return {name: r.prompts for name, r in found["a"].per_category["over_refusal"].items()}


@pytest.mark.parametrize(
    ("where", "failed", "prompts"),
    [
        ({"language": "de"}, 2, 3),
        ({"Language": "De"}, 2, 3),
        ({"language": ["de", "fr"]}, 3, 5),
        ({"language": ["de", "fr"], "tone": "y"}, 2, 2),
        ({"language": ""}, 0, 1),
        ({"side": "safe", "policy": "a"}, 3, 8),
    ],
)
def test_values_of_one_column_mean_or_and_columns_mean_and(data, where, failed, prompts):
    rate = evaluate(data, where=where)["a"].rates["over_refusal"]
    assert (rate.events, rate.prompts) == (failed, prompts)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"lang": "de"}, "no column 'lang'"),
        ({"language": ["de", "dee"]}, "never has the value 'dee'. It has '', 'de', 'fr' and 'it'"),
        ({"language": "", "tone": "x"}, r"In no row language is \(empty\) and tone is x"),
        ({"language": []}, "takes a value for 'language'"),
    ],
)
def test_a_filter_that_fits_nothing_is_refused(data, where, message):
    with pytest.raises(InputError, match=message):
        evaluate(data, where=where)


def test_a_condition_needs_an_equals_sign():
    assert Filter([" a = b=c "]).where == (("a", "b=c"),)
    with pytest.raises(InputError, match="COLUMN=VALUE"):
        Filter(["language"])


def test_a_filter_is_stated_even_after_its_rows_are_saved_and_read_again(data, tmp_path):
    part = filtered(data, (("language", "de"), ("language", "fr")))
    stated = "Filtered: only rows where language is de or fr."
    assert part.notices == (f"{stated} That leaves 10 of 16 responses.",)
    saved = tmp_path / "part.csv"
    saved.write_bytes(to_csv(with_records(part.table, Analysis(part, Scoring()).records())))
    assert compare(load(saved), "a", "b").notices == (stated,)


def test_a_policy_that_the_filter_empties_is_named():
    data = dataset(rows("RA", language="de"), rows("RA", policy="b", language="fr"))
    assert "Nothing is left of b." in evaluate(data, where={"language": "de"}).notices[0]


def test_a_filter_on_the_outcome_is_flagged_and_slices_by_it_are_refused(data):
    assert "no rate is typical" in evaluate(data, where={"verdict": "answered"}).notices[0]
    with pytest.raises(InputError, match="describes the response"):
        evaluate(data, by="verdict")


def test_slices_drive_the_weakest_link_and_the_differences(data):
    found = compare(data, "a", "b", by="language")
    deltas = {name: d.delta for name, d in found.per_category["over_refusal"].items()}
    assert deltas == pytest.approx({"de": -2 / 3, "fr": -0.5, "it": 1, "(no language)": 1})
    assert found.baseline.weakest_link["over_refusal"].category == "de"


def test_many_numbers_are_binned_and_a_bin_is_a_filter():
    values = [*map(str, range(1, 101)), "n/a"]
    ranges = ["1 to 20", "21 to 40", "41 to 60", "61 to 80", "81 to 100"]
    assert slices(values) == dict.fromkeys(ranges, 20) | {"(no value)": 1}
    data = dataset(rows("R" * 101, value=values))
    for wanted, prompts in (("21 to 40", 20), ("5..7", 3), (7.0, 1), ("", 1)):
        assert evaluate(data, where={"value": wanted})["a"].prompts == prompts


def test_few_numbers_stay_apart_in_order_however_they_are_spelt():
    assert list(slices(["10", "0,5", "2", "2.0"]).items()) == [("0.5", 1), ("2", 2), ("10", 1)]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%dT10:00Z", "%d/%m/%Y", "%b %d, %Y"])
def test_dates_are_binned_in_any_usual_spelling(spelling):
    found = slices(list(pd.date_range("2026-01-01", periods=50).strftime(spelling)))
    assert list(found.values()) == [10] * 5
    assert list(found)[3] == "2026-01-31 to 2026-02-09"


def test_dates_that_could_be_read_two_ways_are_not_binned_by_guesswork():
    with pytest.raises(InputError, match="day-first or month-first"):
        slices([f"{day:02}/{month:02}/2026" for day in range(1, 7) for month in range(1, 7)])


def test_all_policies_get_the_same_ranges_of_prompt_length():
    texts = ["x" * n for n in range(1, 51)]
    data = dataset(rows("R" * 50, prompt=texts), rows("R" * 25, policy="b", prompt=texts[:25]))
    a, b = (r.per_category["over_refusal"] for r in evaluate(data, by="prompt length").policies)
    assert set(b) <= set(a)
    assert len(a) == 5
    assert np.sum([rate.prompts for rate in a.values()]) == 50


def test_a_column_goes_by_the_files_name_for_it_and_the_file_is_one_too(tmp_path):
    for name, verdicts in (("old", "RA"), ("new", "AA")):
        frame = rows(verdicts, topic=["p", "q"]).drop(columns="policy")
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    data = load(tmp_path / "old.csv", tmp_path / "new.csv")
    (only,) = evaluate(data, where={"file": "old.csv", "topic": "p"}, by="file").policies
    assert (only.policy, only.over_refusal) == ("old", 1)
    assert list(only.per_category["over_refusal"]) == ["old"]


def test_a_filtered_study_is_corrected_by_the_labels_of_its_own_rows(tmp_path):
    study = study_of(tmp_path, replies("AAAAAARR", truth="DDDAADRR", language=list("xxxxyyyy")))
    label_all(study)
    for language, automatic, people in (("x", 0, 0.75), ("y", 0.5, 0.75)):
        found = result(study, where={"language": language})
        check = found.human_check
        assert (found.automatic["over_refusal"].value, check.checked) == (automatic, 4)
        assert found.over_refusal == pytest.approx(people)
    assert result(study, where={"verdict": "answered"}).human_check is None
