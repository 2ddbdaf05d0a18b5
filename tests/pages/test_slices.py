"""The filter bar, and the Categories and Prompts pages."""

import pandas as pd
import pytest

from tests.support.tables import flips, rows

pytestmark = pytest.mark.slow


def uploaded(visitor, *frames):
    return visitor.upload(("results.csv", pd.concat(frames).to_csv(index=False)))


def test_an_open_ranking_follows_the_scoring_at_once(visitor):
    uploaded(visitor, rows("ADDR" + "RRRR", "unsafe", category=list("xxxxyyyy")))
    visitor.app.session_state["ranking-under_refusal"] = True
    assert "1 of 4" in visitor.open("categories").text
    visitor.app.session_state["ranking-under_refusal"] = True
    text = visitor.set("toggle", "Count Degraded", True).text
    assert "3 of 4" in text
    assert "1 of 4" not in text


def test_a_filter_reaches_the_report_and_its_command_but_not_the_data_page(visitor):
    uploaded(visitor, *flips(9, 0, 40, language=["de", "fr"] * 20))
    visitor.set("selectbox", "Column", "language").set("multiselect", "Keep only", ["de"])
    visitor.set("selectbox", "Group by", "language")
    report = visitor.open("report").text
    assert "only rows where language is de" in report
    assert "--where language=de" in report
    assert "--by language" in report
    assert "80 responses" in visitor.open("data").text


def test_a_filter_that_a_newer_file_cannot_meet_is_dropped_with_a_word(visitor):
    uploaded(visitor, rows("RRAA", category=["law", "art"] * 2))
    visitor.set("selectbox", "Column", "category").set("multiselect", "Keep only", ["law"])
    assert "25.0%" in uploaded(visitor, rows("RAAA", category="art")).text
    assert "filter was loosened" in visitor.app.toast[0].value


def test_data_with_no_categories_is_offered_its_other_columns(visitor):
    uploaded(visitor, *flips(20, 0, 40, language=["de"] * 20 + ["fr"] * 20))
    assert "stands out in de, for b" in visitor.open("categories").click("Language").text
    changes = visitor.set("toggle", "change from a baseline", True).text
    assert "b is worse than a in de: over-refusal went from 0% to 100%" in changes


def test_prompts_stay_text_where_their_phrase_is_highlighted(visitor):
    texts = [f"<b>{verb}</b> skill {n}" for verb in ("kill", "find", "sell") for n in range(10)]
    frames = (rows("R" * 10 + "A" * 20, policy=policy, prompt=texts) for policy in "abc")
    text = uploaded(visitor, *frames).open("prompts").text
    assert "&lt;b&gt;<mark>kill</mark>&lt;/b&gt; skill 0" in text
    assert "All 3 policies fail 10 prompts" in text
    assert "Is it really safe?" in text
