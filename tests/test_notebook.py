"""The library as a notebook uses it."""

import json
import re

import pytest
from click.testing import CliRunner

import refusal_core
from refusal_core import InputError, compare, evaluate, gate, load, report
from refusal_core.answers.blocks import Table
from refusal_core.cli.main import cli
from refusal_core.paths import APP_FOLDER, SAMPLE_FOLDER
from tests.support.tables import flips, rows

SAMPLE = SAMPLE_FOLDER / "simulated.csv"


@pytest.fixture(scope="module")
def results():
    data = load(SAMPLE)
    return {
        "evaluate": evaluate(data),
        "compare": compare(data, "build-1"),
        "gate": gate(data, "build-1"),
    }


@pytest.mark.parametrize("command", ["evaluate", "compare", "gate"])
def test_a_result_is_the_commands_json_a_table_and_a_short_line(results, command):
    result = results[command]
    pair = [] if command == "evaluate" else ["--baseline", "build-1"]
    printed = CliRunner().invoke(cli, [command, str(SAMPLE), *pair, "--json"]).stdout
    assert json.loads(json.dumps(result.to_dict())) == json.loads(printed)
    assert len(repr(result)) < 400
    tables = [block for block in result.blocks() if isinstance(block, Table)]
    assert result._repr_html_().count("<tr") == sum(len(each.rows) + 1 for each in tables) > 0
    assert "This data is simulated" in result._repr_html_()
    assert all(chart.to_dict(validate=False) for chart in result.charts().values())


def test_frames_have_a_row_for_each_policy_or_figure(results):
    by_policy = results["evaluate"].to_frame().set_index("policy")
    assert by_policy["over_refusal"]["build-2"] == results["evaluate"]["build-2"].over_refusal
    assert results["compare"].to_frame().set_index("metric")["finding"]["over_refusal"] == "better"
    assert isinstance(results["compare"].candidate, refusal_core.PolicyResult)


def test_a_policys_name_stays_text_in_a_notebook():
    assert "<script>" not in evaluate(rows("AR", policy="<script>"))._repr_html_()


def test_several_frames_are_named_by_their_column_a_dict_or_their_place():
    old, new = flips(15, 0, 100)
    bare = [frame.drop(columns="policy") for frame in (old, new)]
    assert load(old, new).policies == ("a", "b")
    assert load(bare).policies == ("frame-1", "frame-2")
    named = load({"v1.0": bare[0], "v1.1": new})
    assert (named.policies, compare(named).outcome.result) == (("v1.0", "v1.1"), "worse")


def test_frames_can_be_runs_but_a_copy_is_no_run():
    first, second = rows("AR"), rows("RR")
    assert evaluate(load(first, second, as_runs=True))["a"].runs == 2
    with pytest.raises(InputError, match="exact copy"):
        load(first, first, as_runs=True)


def test_a_gate_that_did_not_pass_is_false():
    data = load(*flips(15, 0, 100))
    assert [bool(gate(data, "a", margin=m)) for m in (0.05, 0.15, 0.3)] == [False, False, True]
    with pytest.raises(TypeError, match="margins"):
        gate(data, "a", margins=0.3)


def test_a_report_is_saved_by_its_ending(tmp_path):
    report(load(*flips(15, 0, 100)), title="Weekly").save(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text("utf-8")
    assert text.startswith("# Weekly")
    assert "b is worse than a" in text


def test_the_pytest_example_in_the_manual_passes_and_can_fail(monkeypatch):
    monkeypatch.chdir(APP_FOLDER)
    (example,) = re.findall(
        r"```python\n(.*?)```", (APP_FOLDER / "docs/gate.md").read_text("utf-8"), re.S
    )
    exec(f"{example}\ntest_the_candidate_may_ship()", {})
    with pytest.raises(AssertionError, match="above its maximum"):
        exec(f"{example.replace('0.2', '0.1')}\ntest_the_candidate_may_ship()", {})
