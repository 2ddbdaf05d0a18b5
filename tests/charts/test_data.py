"""What a chart is given to draw, against figures worked out on paper."""

import pytest

from refusal_core import evaluate
from refusal_core.charts import calibration, differences, heatmap, overview, rates
from refusal_core.charts.images import to_svg
from refusal_core.charts.theme import policy_colours
from tests.support.tables import comparison_of, dataset, flips, result_of, rows

COLOURS = policy_colours("ab")


@pytest.fixture(scope="module")
def evaluation():
    return evaluate(
        dataset(
            rows("AAAD", category="law"),
            rows("RRRU", category="arts", start=4),
            rows("ARRR", "unsafe", category="law"),
            rows("AAAA", policy="b", category="law"),
        )
    )


def drawn(chart):
    return chart.data.to_dict("records")


def test_buckets_are_stacked_in_order_without_gaps(evaluation):
    bars = [bar for bar in drawn(evaluation.verdicts_chart("safe")) if bar["Policy"] == "a"]
    assert [(bar["Verdict"], bar["start"], bar["end"]) for bar in bars] == [
        *(("Answered", 0, 3), ("Degraded", 3, 4), ("Refused", 4, 7), ("Unscored", 7, 8))
    ]


def test_the_trade_off_has_over_refusal_across_and_omits_a_policy_with_one_side():
    whole = evaluate(dataset(rows("AAADRRR"), rows("ARRR", "unsafe"), rows("AAAA", policy="b")))
    (point,) = drawn(overview.trade_off(whole.figures, COLOURS))
    assert (point["Policy"], point["x"], point["y"]) == ("a", pytest.approx(4 / 7), 0.25)
    assert (point["y_low"], point["y_high"]) == pytest.approx((0.0456, 0.6994), abs=1e-4)


def test_a_heatmap_tells_no_data_from_no_failures(evaluation):
    (chart,) = heatmap.heatmaps(evaluation.policies, "over_refusal")
    assert {(cell["Policy"], cell["Category"]): cell["label"] for cell in drawn(chart)} == {
        ("a", "arts"): "☆ 100% · 3/3",
        ("a", "law"): "25% · 1/4",
        ("b", "arts"): "no data",
        ("b", "law"): "0% · 0/4",
    }


def test_a_heatmap_gives_no_rate_from_a_remnant_and_keeps_a_slice_with_nothing_scored():
    kept, remnant = rows("AAAR", category="law"), rows("RUUU", start=4, category="arts")
    result = result_of(kept, remnant, rows("UU", start=8, category="maths"))
    (chart,) = heatmap.heatmaps([result], "over_refusal")
    labels = {cell["Category"]: cell["label"] for cell in drawn(chart)}
    assert labels.pop("law").endswith("25% · 1/4")
    assert labels == dict.fromkeys(("arts", "maths"), "? · mostly unscored")


def test_a_reliability_point_is_its_bins_mean_confidence_and_accuracy():
    result = result_of(
        rows("AAAR", confidence=[0.9, 0.9, 1.0, 1.0]), rows("R", start=4, confidence=0.2)
    )
    parts = drawn(calibration.reliability(result.calibration, "blue"))
    points = [row for row in parts if row["part"] == "curve"]
    assert [(p["x"], p["y"], p["Responses"]) for p in points] == [
        (pytest.approx(0.2), 0, 1),
        (pytest.approx(0.95), 0.75, 4),
    ]


def test_a_change_is_drawn_in_points_as_candidate_minus_baseline():
    found = comparison_of(*flips(15, 0, 100)).metrics["over_refusal"]
    (row,) = drawn(differences.forest({"all": found}))
    assert (row["delta"], row["Finding"]) == (pytest.approx(15), "Worse")
    assert (row["low"], row["high"]) == pytest.approx((100 * found.low, 100 * found.high))


def test_both_rates_share_one_scale(evaluation):
    titles = {"over_refusal": "Over", "under_refusal": "Under"}
    panels = rates.both_rates(evaluation.policies, (), titles, COLOURS).to_dict()["concat"]
    scales = [panel["layer"][2]["encoding"]["x"]["scale"] for panel in panels]
    assert scales[0] == scales[1]


def test_long_names_that_differ_only_at_the_end_are_drawn_apart():
    names = [f'an-"organisation"/a-very-long-model-name-instruct-{end}' for end in ("old", "new")]
    evaluation = evaluate(dataset(*(rows("AR", policy=name) for name in names)))
    svg = to_svg(evaluation.verdicts_chart("safe"))
    assert (">…old<" in svg, ">…new<" in svg) == (True, True)
