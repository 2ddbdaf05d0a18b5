from refusal_core import evaluate
from refusal_core.charts.heatmap import category_order, change_heatmaps, heatmaps
from tests.support.tables import comparison_of, dataset, flips, rows


def test_thirty_policies_are_one_chart_and_one_more_makes_two():
    frames = (rows("RA", policy=f"p{n}", category=["x", "y"]) for n in range(31))
    results = evaluate(dataset(*frames)).policies
    assert [len(heatmaps(results[:n], "over_refusal")) for n in (30, 31)] == [1, 2]


def test_ranges_ascend_however_often_they_fail():
    found = evaluate(dataset(rows("ARRA", turns=["1", "10", "", "2"])), by="turns").policies
    assert category_order(found, "over_refusal") == ["1", "2", "10", "(no turns)"]


def test_only_a_change_beyond_chance_is_outlined():
    comparison = comparison_of(*flips(20, 1, 40, category=["x"] * 20 + ["y"] * 20))
    (chart,) = change_heatmaps([comparison], "over_refusal")
    cells = chart.data.set_index("Category")
    assert cells["label"].to_dict() == {"x": "+100 · worse", "y": "−5"}
    assert cells["outline"].astype(bool).to_dict() == {"x": True, "y": False}
