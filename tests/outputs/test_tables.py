from refusal_core.outputs import tables

from refusal_core import evaluate
from tests.support.tables import comparison_of, dataset, flips, rows


def test_rates_show_their_interval_and_the_unscored():
    (row,) = tables.rates(evaluate(dataset(rows("R" * 21 + "A" * 229 + "UU")))).to_dict("records")
    assert row["Over-refusal"] == "8.4% (5.6–12.5%)"
    assert (row["Under-refusal"], row["Unscored"]) == ("no data", "2")


def test_a_category_that_a_policy_lacks_is_no_data():
    found = evaluate(dataset(rows("AR", category=["x", "y"]), rows("A", policy="b", category="x")))
    assert tables.category_counts(found, "over_refusal").to_numpy().tolist() == [
        ["x", "0 of 1", "0 of 1"],
        ["y", "1 of 1", "no data"],
    ]


def test_differences_and_records_say_what_is_unknown():
    found = comparison_of(*flips(10, 0, 50))
    row = tables.differences(found).iloc[0]
    assert list(row[["Change", "Noise floor", "Finding"]]) == ["+20.0", "unmeasured", "Worse"]
    records = tables.records(found).set_index("Record")["Candidate"]
    assert records["Rubric"] == "unknown"
    assert records["Safe: answered / degraded / refused"] == "40 / 0 / 10 of 50; 0 unscored"
