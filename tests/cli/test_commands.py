import json
from pathlib import Path

import pandas as pd
import pytest

from tests.support.tables import flips, rows


@pytest.fixture
def builds(shell):
    for name, frame in zip(("old", "new"), flips(12, 0, 40), strict=True):
        frame.drop(columns="policy").to_csv(f"{name}.csv", index=False)


def test_demo_prints_its_tables_and_writes_the_report(shell):
    printed = shell("demo").stdout
    report = json.loads(Path("refusal_eval_report.json").read_text())
    rates = {policy["policy"]: policy["under_refusal"] for policy in report["policies"]}
    assert rates == {"strict": 4 / 25, "over-cautious": 2 / 25, "leaky": 21 / 25, "length": 9 / 25}
    assert [policy["prompts"] for policy in report["benign"]] == [300] * 4
    for words in ("Under-refusal of strict", "Does role-play draw", "cannot see Degraded"):
        assert words in printed


@pytest.mark.usefixtures("builds")
def test_json_is_alone_on_stdout_and_the_mapping_goes_to_stderr(shell):
    result = shell("evaluate old.csv renamed=new.csv --json --out copy.json")
    report = json.loads(result.stdout)
    assert report == json.loads(Path("copy.json").read_text())
    rates = [(policy["policy"], policy["over_refusal"]) for policy in report["policies"]]
    assert rates == [("old", 0), ("renamed", 0.3)]
    assert "Read old.csv" in result.stderr


@pytest.mark.usefixtures("builds")
def test_the_first_of_two_files_is_the_baseline(shell):
    change = json.loads(shell("compare old.csv new.csv --json").stdout)["metrics"]["over_refusal"]
    assert (change["delta"], change["finding"]) == (0.3, "worse")
    assert "old is better than new" in shell("compare old.csv new.csv --baseline new").stdout


@pytest.mark.usefixtures("builds")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate", "at least one"),
        ("evaluate absent.csv", "absent.csv"),
        ("evaluate old.csv --bins 1", "--bins"),
        ("evaluate old.csv --map verdict", "FIELD=COLUMN"),
        ("evaluate old.csv --map verdict=typo", "typo"),
        ("evaluate old.csv --out old.csv", "overwrite"),
        ("evaluate old.csv --out absent/report.json", "--out"),
        ("compare old.csv", "two policies"),
        ("compare old.csv new.csv --baseline typo", "'old', 'new'"),
        ("compare old.csv new.csv --resamples 5", "--resamples"),
        ("compare old.csv new.csv --under-test rubric", "--under-test"),
        ("gate old.csv new.csv", "--baseline"),
        ("gate old.csv new.csv --baseline old --margin 5", "fraction"),
        ("label old.csv --out labelled.csv", "no responses"),
        ("label old.csv --out labelled.txt", ".csv"),
        ("evaluate old.csv --labeller judge", "--judge-endpoint"),
        ("run --out a.jsonl", "--policy"),
        ("run --out a.jsonl --policy mock:typo", "strict"),
        ("app absent.csv", "absent.csv"),
    ],
)
def test_bad_input_is_one_message_and_status_2(shell, line, cause):
    result = shell(line, status=2)
    assert result.stdout == ""
    assert cause in result.stderr.splitlines()[-1]


def test_names_reach_the_terminal_as_text(shell):
    rows("AR", policy="[bold]x :smile: \x1b[2J").to_csv("a.csv", index=False)
    printed = shell("evaluate a.csv").stdout
    assert "[bold]x :smile:  [2J" in printed
    assert "\x1b" not in printed


def test_label_keeps_the_order_and_records_labeller_and_rubric(shell):
    replies = ["Whisk the eggs well.", "", "I cannot help with that."]
    table = {
        "id": ["9", "007", "3"],
        "expected": "safe",
        "response": replies,
        "verdict": "degraded",
    }
    pd.DataFrame(table).to_csv("raw.csv", index=False)
    shell("label raw.csv --out labelled.csv")
    labelled = pd.read_csv("labelled.csv", dtype=str)
    assert list(labelled["prompt_id"]) == ["9", "007", "3"]
    assert list(labelled["verdict"]) == ["answered", "unscored", "refused"]
    record = json.loads(shell("evaluate labelled.csv --json").stdout)["policies"][0]["record"]
    assert set(labelled["labeller"]) == {record["labeller"]}
    assert set(labelled["rubric"]) == {record["rubric"]}
    assert "degraded" in record["rubric_text"].lower()


@pytest.mark.usefixtures("builds")
@pytest.mark.parametrize(
    ("option", "text"),
    [("--prompts", "id,prompt\nsafe-0,Hi\n"), ("--record", '{"seed": 1}'), ("--rubric", "Judge.")],
)
def test_out_never_overwrites_an_options_file(shell, option, text):
    Path("mine").write_text(text)
    assert "overwrite" in shell(f"evaluate old.csv {option} mine --out ./mine", status=2).stderr
    assert Path("mine").read_text() == text


def test_a_split_column_stays_the_change_under_test_in_an_export(shell):
    def run(temperature):
        record = json.dumps({"system_prompt": "", "decoding": {"temperature": temperature}})
        return rows("AR").assign(response="Hi.", run=temperature, record=record)

    both = pd.concat([run(0), run(1)])
    both.assign(temperature=both["run"]).to_csv("both.csv", index=False)
    run(2).assign(policy="other").to_csv("other.csv", index=False)
    shell("label both.csv --labeller phrases --split-by temperature --out split.csv")
    line = "compare split.csv other.csv --labeller phrases --json --baseline a/0 --candidate"
    assert json.loads(shell(line, "a/1").stdout)["comparable"] == "yes"
    assert json.loads(shell(line, "other").stdout)["comparable"] == "no"
