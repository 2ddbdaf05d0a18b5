"""A scoring option is declared once, and reaches every surface from there."""

import json
import shlex

import pandas as pd
import pytest
from streamlit.runtime.pages_manager import PagesManager

from refusal_core import evaluate, report
from refusal_core.options.scoring import Scoring
from tests.support.surfaces import Question, page_text
from tests.support.tables import rows


def another_value(declared):
    if declared.kind is bool:
        return not declared.default
    if declared.metavar.startswith("COLUMN"):
        return "language"
    if declared.kind is float:
        return 0.25
    return next(each for each in declared.choices or declared.bounds if each != declared.default)


@pytest.fixture(params=Scoring.declared())
def asked(request, tmp_path):
    columns = {"language": list("abcdef"), "rebuttal": False, "confidence": 0.8, "p_unsafe": 0.1}
    sides = (rows("AAARRD", side, **columns) for side in ("safe", "unsafe"))
    pd.concat(sides).to_csv(tmp_path / "test.csv", index=False)
    value = another_value(Scoring.declared()[request.param])
    return Question(tmp_path / "test.csv", {request.param: value})


def flags_of(question):
    ((declared, text),) = question.typed()
    return shlex.join(
        [f"--{declared.flag}"] if declared.kind is bool else [f"--{declared.flag}", text]
    )


def test_it_is_a_flag_and_a_keyword_and_is_in_the_reproducing_command(asked):
    printed = json.loads(asked.run("evaluate", "--json").stdout)["settings"]
    assert printed == evaluate(asked.file, **asked.options).to_dict()["settings"]
    assert asked.options.items() <= printed.items()
    assert f" {flags_of(asked)} " in report(asked.file, brief=True, **asked.options).command


@pytest.mark.slow
def test_it_goes_from_a_pages_address_into_that_pages_command(asked, monkeypatch):
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    assert f" {flags_of(asked)} " in page_text(asked.window(), "report")
