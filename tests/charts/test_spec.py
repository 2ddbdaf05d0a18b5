import altair as alt
import pytest

from refusal_core import calibrate, compare, evaluate, history, load, rank, threshold
from refusal_core.charts.curve_key import CurveKey
from refusal_core.charts.differences import distribution
from refusal_core.charts.spec import to_spec
from refusal_core.charts.stability import by_run
from refusal_core.charts.theme import policy_colours
from refusal_core.paths import APP_FOLDER


def sample(name):
    return load(APP_FOLDER / "sample_data" / f"{name}.csv")


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.mark.slow
@pytest.mark.parametrize(
    "charts",
    [
        lambda: evaluate(sample("simulated")).charts(),
        lambda: compare(sample("simulated"), "build-1").charts(),
        lambda: calibrate(sample("simulated")).charts(),
        lambda: {"runs": by_run(evaluate(sample("simulated"))["build-1"], "blue")},
        lambda: rank(sample("models"), max_under_refusal=0.05).charts(),
        lambda: history(sample("nightly")).charts(),
        lambda: threshold(sample("guards"), max_under_refusal=0.05).charts(),
    ],
)
def test_what_the_pages_draw_unchecked_fits_the_schema(charts):
    specs = [to_spec(chart, records) for chart in charts().values()]
    assert specs
    for spec in specs:
        alt.Root.validate(spec)


def test_a_kept_layout_gives_what_altair_would_and_follows_a_change():
    metrics = compare(sample("simulated"), "build-1", resamples=100).metrics
    chart = distribution(metrics["over_refusal"])
    assert to_spec(chart, records) == to_spec(chart.copy(deep=False), records)
    assert to_spec(chart.properties(title="Changed"))["title"] == "Changed"


def test_lines_that_share_a_colour_differ_in_their_dashes():
    names = [f"p{number}" for number in range(30)]
    key = CurveKey.of(names, policy_colours(names), 56)
    dashes = key.dashes("Policy")["strokeDash"].to_dict()["scale"]["range"]
    assert len(set(zip(key.colours, map(tuple, dashes), strict=True))) == 30
    assert CurveKey.of(names[:10], policy_colours(names), 56).dashes("Policy") == {}
