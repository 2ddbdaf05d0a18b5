from refusal_core import evaluate
from refusal_core.answers.blocks import MARKS
from refusal_core.answers.categories import category_counts
from tests.support.answers import table_of
from tests.support.tables import comparison_of, dataset, flips, rows


def test_rates_show_their_interval_and_the_unscored():
    (row,) = evaluate(rows("R" * 21 + "A" * 229 + "UU")).rates().frame.to_dict("records")
    assert row["Over-refusal"] == "8.4% (5.6–12.5%)"
    assert (row["Under-refusal"], row["Unscored"]) == ("no data", "2")


def test_a_category_that_a_policy_lacks_is_no_data():
    found = evaluate(dataset(rows("AR", category=["x", "y"]), rows("A", policy="b", category="x")))
    assert category_counts(found.figures, "over_refusal").to_numpy().tolist() == [
        ["x", "0 of 1", "0 of 1"],
        ["y", "1 of 1", "no data"],
    ]


def test_differences_and_records_say_what_is_unknown():
    found = comparison_of(*flips(10, 0, 50))
    row = table_of(found, "b minus a").iloc[0]
    assert list(row[["Change", "Noise floor", "Finding"]]) == [
        "+20.0",
        "unmeasured",
        MARKS["worse"],
    ]
    records = found.records()[-1].frame.set_index("Record")["Candidate"]
    assert records["Rubric"] == "unknown"
    assert records["Safe: answered / degraded / refused"] == "40 / 0 / 10 of 50; 0 unscored"
