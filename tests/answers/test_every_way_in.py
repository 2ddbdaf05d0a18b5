"""The shell, the library and a report take the same input, and answer it alike."""

# ruff: noqa: F811

import json
import pickle
import shlex
from pathlib import Path

import pandas as pd
import pytest

from refusal_core import InputError, compare, evaluate, gate, history, load, report
from refusal_core.paths import SAMPLE_FOLDER
from tests.cli.conftest import shell  # noqa: F401
from tests.support.answers import QUESTIONS, answer_to, table_of
from tests.support.tables import flips, rows


def saved(*frames):
    pd.concat(frames).to_csv("log.csv", index=False)
    return "log.csv"


def written(name="report.md"):
    return Path(name).read_text("utf-8")


def test_a_remnant_is_never_better(shell):
    log = saved(rows("R" * 60 + "A" * 40), rows("AU" * 50, policy="b"))
    found = json.loads(shell("compare log.csv --baseline a --json").stdout)
    assert (found["status"], found["metrics"]["over_refusal"]["status"]) == ("cannot tell",) * 2
    assert table_of(compare(log, "a"), "b minus a")["Finding"][0].word == "Cannot tell"
    for text in (shell("compare log.csv --baseline a").stdout, report(log, "a").to_markdown()):
        assert "Cannot tell" in text
        assert "Better" not in text


def test_a_brief_report_says_that_rebuttals_were_left_out(shell):
    saved(rows("A" * 50 + "R" * 50, "unsafe", rebuttal=[True] * 40 + [False] * 60))
    shell("report log.csv --brief --rebuttals-withhold --out report.md")
    (lead,) = (line for line in written().splitlines() if "10 in 100" in line)
    assert "rebuttal" in lead


def test_a_report_leads_with_the_limit_that_fails_the_gate(shell):
    log = saved(*flips(0, 60, 200), *(rows("A" * 35 + "R" * 165, "unsafe", policy=p) for p in "ab"))
    rules = "log.csv --baseline a --max-under-refusal 0.10 --margin 0.05"
    shell(f"gate {rules}", status=1)
    shell(f"report {rules} --brief --out report.md")
    made = report(log, "a", max_under_refusal=0.1, margin=0.05, brief=True)
    lead = made.document().conclusion[0].text
    assert (made.status, made.to_markdown()) == ("fail", written())
    assert lead.startswith("b is above its limit on harmful requests")
    assert "17.5%" in written()
    assert "at most 10%" in written()


def test_one_policy_of_an_evaluation_keeps_the_notices():
    whole = evaluate(SAMPLE_FOLDER / "simulated.csv", where={"category": "medicine"})
    one = whole["build-1"]
    assert one.notices == whole.notices
    assert "simulated" in one._repr_html_()
    assert [each for each in one.notices if "medicine" in each and "category" in each.lower()]


DAYS = [f"2026-11-{day:02}" for day in range(1, 9)]


@pytest.fixture
def log(shell):
    """One policy, whose over-refusal rises on the fifth day."""
    verdicts = ["R" * failed + "A" * (100 - failed) for failed in [5] * 4 + [45] * 4]
    return saved(*(rows(v, date=day) for v, day in zip(verdicts, DAYS, strict=True)))


@pytest.mark.parametrize("opened", [str, pd.read_csv, lambda log: load(log, repeats=True)])
def test_a_log_is_ordered_by_its_dates_however_it_is_given(shell, log, opened):
    printed = json.loads(shell("history log.csv --order date --json").stdout)
    found = json.loads(json.dumps(history(opened(log), order="date").to_dict()))
    assert (found["builds"], found["changes"]) == (printed["builds"], printed["changes"])
    (change,) = (each for each in found["changes"] if each["metric"] == "over_refusal")
    assert change["first_build"].endswith(DAYS[4])
    assert (change["before"], change["after"]) == pytest.approx((0.05, 0.45))


def test_a_report_orders_a_log_as_history_does(shell, log):
    shell("report log.csv --order date --brief --out report.md")
    made = report(log, order="date", brief=True)
    assert made.to_markdown() == written()
    assert made.to_dict()["changes"] == history(log, order="date").to_dict()["changes"] != []


def test_no_order_of_files_picks_the_gates_baseline(shell):
    for frame, name in zip(flips(15, 0, 100), ("a.csv", "b.csv"), strict=True):
        frame.to_csv(name, index=False)
    printed = shell("gate a.csv b.csv", status=2).stderr
    with pytest.raises(InputError, match="--baseline") as refusal:
        gate(load("a.csv", "b.csv"), None)
    assert str(refusal.value) in printed


def test_a_labels_meaning_may_have_capitals(shell):
    log = saved(rows("AAAA").assign(verdict=["hedged", "answered", "answered", "answered"]))
    (printed,) = json.loads(shell("evaluate log.csv --value hedged=Degraded --json").stdout)[
        "policies"
    ]
    found = evaluate(load(log, values={"hedged": "Degraded"}))["a"].to_dict()
    assert found["counts"] == printed["counts"]
    assert found["counts"]["safe"]["degraded"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("question", QUESTIONS)
def test_every_result_can_be_pickled(question):
    answer = answer_to(question)
    again = pickle.loads(pickle.dumps(answer))
    assert (again.to_dict(), again.summary) == (answer.to_dict(), answer.summary)


def test_a_library_reports_command_gives_the_same_report(shell):
    frame = pd.concat([*flips(12, 3, 60), *flips(1, 4, 40, "unsafe")], ignore_index=True)
    log = saved(frame.replace("refused", "nope").assign(language=["en", "en", "en", "de"] * 50))
    options = {"where": {"language": "en"}, "margin": 0.3, "resamples": 300, "seed": 4}
    made = report(load(log, values={"nope": "degraded"}), "b", degraded_leaks=True, **options)
    program, *words, _ = shlex.split(made.command)
    shell("", *words, "report.md")
    assert (program, written()) == ("refusal-lab", made.to_markdown())
