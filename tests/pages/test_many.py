import pandas as pd

from tests.support.tables import rows


def upload(visitor, verdicts):
    frames = [
        rows(word, side, policy=name)
        for name, safe in verdicts.items()
        for side, word in (("safe", safe), ("unsafe", "R" * 80))
    ]
    return visitor.upload(("all.csv", pd.concat(frames).to_csv(index=False)))


def test_a_limit_moves_the_choice_on_overview_and_in_the_report(visitor):
    upload(visitor, {"wary": "R" * 20, "good": "A" * 20, "fair": "RA" * 10})
    assert "Choose good: with no limit set" in visitor.text
    assert "No choice" in visitor.set("number_input", "Under-refusal", 1.0).text
    text = visitor.open("report").text
    assert "No choice" in text
    assert "--max-under-refusal 0.01" in text


def test_one_click_compares_the_builds_on_either_side_of_a_change(visitor):
    assert "needs a series of builds" in visitor.open("history").text
    upload(visitor, {f"build-{n}": "RA" * 20 if n > 5 else "A" * 40 for n in range(10, 0, -1)})
    assert "Over-refusal rose from 0% to 50% at build-6." in visitor.text
    visitor.click("Compare before and after")
    chosen = [visitor.widget("selectbox", role).value for role in ("Baseline", "Candidate")]
    assert chosen == ["build-5", "build-6"]
