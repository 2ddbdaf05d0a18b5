"""What holds for any input."""

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from refusal_core import evaluate
from refusal_core.readers.options import ReadOptions
from refusal_core.table.terms import EXPECTED, VERDICTS
from tests.support.damage import damaged_files
from tests.support.files import FORMATS, read, saved
from tests.support.visitors import visit_with

QUICK = settings(max_examples=10, deadline=None, derandomize=True, database=None)
ROW = st.tuples(
    st.sampled_from("ab"),
    st.integers(0, 11),
    st.integers(1, 2),
    st.sampled_from(VERDICTS),
    st.none() | st.integers(0, 20).map(lambda n: n / 20),
)
ROWS = st.lists(ROW, min_size=4, max_size=40, unique_by=lambda row: row[:3])


def frame_of(rows):
    frame = pd.DataFrame(rows, columns=["policy", "id", "sample", "verdict", "confidence"])
    return frame.assign(expected=[EXPECTED[n % 3] for n in frame["id"]], category=frame["id"] % 2)


def figures(rows, kind):
    dataset = read(saved(frame_of(rows), kind))
    return {each["policy"]: each for each in evaluate(dataset).to_dict()["policies"]}


@QUICK
@given(rows=ROWS, kind=st.sampled_from(FORMATS), data=st.data())
def test_row_order_and_file_format_change_no_figure(rows, kind, data):
    assert figures(data.draw(st.permutations(rows)), kind) == figures(rows, "csv")


@QUICK
@given(rows=ROWS)
def test_scored_unscored_and_borderline_rows_add_up_to_the_rows_read(rows):
    counts = [each["counts"] for each in figures(rows, "csv").values()]
    assert sum(
        count[side][verdict] for count in counts for side in EXPECTED for verdict in VERDICTS
    ) == len(rows)


def test_a_damaged_file_is_read_or_named_but_never_gives_a_traceback():
    for seed in range(60):
        workspace = visit_with(options=ReadOptions(assume="unsafe"))
        workspace.add(damaged_files(seed))
        for each in workspace.open_data().files:
            assert each.file or each.joined_to or each.upload.name in str(each.problem)
