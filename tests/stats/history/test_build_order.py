import pytest

from refusal_core import InputError, history
from refusal_core.stats.history.build_order import order_builds
from tests.support.tables import dataset, rows


def ordered(names, column=None, **columns):
    """The builds are given last first."""
    frames = [
        rows("A", policy=name, **{heading: values[at] for heading, values in columns.items()})
        for at, name in enumerate(names)
    ]
    return order_builds(dataset(*reversed(frames)), column)


@pytest.mark.parametrize(
    "names",
    [
        ["2026-11-09", "2026-11-10", "2027-01-01"],
        ["nightly_20261109", "nightly_20261110", "nightly_20270101"],
        ["2026.9.30", "2026.10.1", "2026.10.11"],
        ["2026年9月30日", "2026年10月1日"],
        ["30.11.2026", "01.12.2026", "02.01.2027"],
        ["11/30/2026", "12/1/2026", "1/2/2027"],
        ["11/30/26", "12/1/26", "1/2/27"],
        ["30-Nov-26", "01-Dec-26", "02-Jan-27"],
        ["November 30, 2026", "December 1st, 2026", "January 2, 2027"],
        ["30 Sept 2026", "1 Oct 2026", "2026-10-02"],
        ["nov30", "dec1", "jan2"],
        ["2026-11-09 9:00 AM", "2026-11-09 12:30 PM", "2026-11-09 1:00 PM"],
        ["gpt4-2026-11-09-f00dcafe1", "gpt4-2026-11-10-0badc0de"],
        ["2026-11-09.2", "2026-11-09.10"],
        ["build-9", "build-10", "build-100"],
        ["build-9-f00dcafe1", "build-10-0badc0de"],
        ["Jul 2025", "December 2025", "Jan 2026", "Jun 2026"],
        ["nightly-11-29", "nightly-11-30", "nightly-12-01"],
        ["v1.7", "v1.9", "v1.12", "v1.18"],
        ["v1.9", "v2.0.dev3", "v2.0-beta.2", "v2.0rc1", "v2.0"],
        ["v1.9", "v1.10", "v1.10.1", "v2.0"],
        ["Q3 2025", "Q4 2025", "Q1 2026"],
        ["epoch-0.25", "epoch-0.5", "epoch-0.75", "epoch-1"],
        ["step_500", "step_1k", "step_1.5k", "step_10k"],
    ],
)
def test_names_give_the_order_in_any_usual_spelling(names):
    found = ordered(names)
    assert (list(found.builds), found.is_series) == (names, True)


@pytest.mark.parametrize(
    "names",
    [
        ["prompt-1", "prompt-2"],
        ["bot-temp-0.2", "bot-temp-0.7"],
        ["model-2", "model-10"],
        ["llama-7b", "llama-13b"],
        ["opus-20240229", "gpt-4o-2024-05-13"],
    ],
)
def test_rivals_are_ordered_but_are_no_series(names):
    found = ordered(names)
    assert (list(found.builds), found.is_series) == (names, False)


def test_unlike_names_stay_as_given():
    found = ordered(["gpt4", "llama2", "mistral7"])
    assert (found.builds, found.by) == (("mistral7", "llama2", "gpt4"), None)


def test_a_date_that_could_be_read_two_ways_is_taken_if_the_order_is_the_same():
    assert ordered(["01-11-2026", "02-11-2026"]).builds == ("01-11-2026", "02-11-2026")


@pytest.mark.parametrize(
    "names",
    [
        ["01-02-2026", "02-01-2026"],
        ["nightly-12-30", "nightly-12-31", "nightly-01-01"],
        ["1 Jan", "1 Jun"],
        ["build-1.7", "build-1.12"],
    ],
)
def test_names_that_allow_two_orders_get_a_question_that_a_column_or_the_user_settles(names):
    with pytest.raises(InputError, match="two orders"):
        ordered(names)
    assert list(ordered(names, step=range(len(names))).builds) == names
    assert list(ordered(names, "given").builds) == names[::-1]


def test_the_library_keeps_the_order_given():
    data = dataset(*(rows("A", policy=name) for name in ("v2", "v3", "v1")))
    assert history(data, order="given").figures.builds == ("v2", "v3", "v1")


def test_a_column_gives_the_order():
    assert ordered("cab", Date=["9 Nov 2026", "10 Nov 2026", "1 Dec 2026"]).builds == tuple("cab")
    assert ordered("cab", "Job", job=[9, 10, 100]).builds == tuple("cab")


@pytest.mark.parametrize(
    ("column", "values", "cause"),
    [("when", "12", "no column"), ("job", ["1", ""], "has no value"), ("job", "x1", "a number")],
)
def test_a_column_that_cannot_order_says_why(column, values, cause):
    with pytest.raises(InputError, match=cause):
        ordered("ab", column, job=values)
