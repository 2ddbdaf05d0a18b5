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
