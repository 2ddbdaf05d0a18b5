import pandas as pd

from refusal_core import history
from refusal_core.formatting.numbers import p_value, size
from refusal_core.paths import SAMPLE_FOLDER
from tests.support.tables import rows

NIGHTLY = SAMPLE_FOLDER / "nightly.csv"


def upload(visitor, *names, **columns):
    frames = [
        rows("A" * 40, policy=name, **{key: values[at] for key, values in columns.items()})
        for at, name in enumerate(names)
    ]
    return visitor.open("history").upload(("all.csv", pd.concat(frames).to_csv(index=False)))


def test_one_build_has_no_history_and_two_do(visitor):
    assert "The newest build, build-2, passes" in visitor.open("history").text
    assert "needs a series of builds" in upload(visitor, "only").text


def test_before_and_after_gives_the_historys_finding_and_noise_floor(visitor):
    (change,) = history(NIGHTLY).changes
    visitor.open("history").upload(("nightly.csv", NIGHTLY.read_text("utf-8")))
    text = visitor.click("Compare before and after").text
    assert "Worse: Over-refusal in medical rose from 12% to 43% at 2026-11-19." in text
    assert p_value(change.p) in text
    assert f"scatter, is {size(change.metric, change.noise_floor)}" in text
    assert "does not survive" not in text
    assert "The newest build" in visitor.click("The whole history").text


def test_only_a_column_that_can_order_the_builds_is_offered(visitor):
    columns = {"seq": [3, 1, 2], "owner": ["ann", "bo", "cy"], "size": [7, 7, 7], "n": [1, "", 3]}
    upload(visitor, "oak", "ash", "elm", **columns)
    offered = visitor.widget("selectbox", "Order the builds by").options
    assert offered == ["seq", "The order of the files or rows"]
    assert "newest build, oak, passes" in visitor.set("selectbox", "Order the builds", "seq").text
