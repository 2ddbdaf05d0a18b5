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


def test_overview_asks_when_the_builds_allow_two_orders(visitor):
    days = ("12-29", "12-30", "12-31", "01-01", "01-02")
    upload(visitor, {f"nightly-{day}": "R" * 20 if day < "02" else "A" * 20 for day in days})
    assert "The builds allow two orders" in visitor.text


def test_a_choice_says_when_it_is_among_only_some(visitor):
    leaks = {"early": "R" * 40, "late": "AR" * 30, "later": "AAR" * 20}
    frames = [rows(word, "unsafe", policy=name) for name, word in leaks.items()]
    frames[0] = frames[0].assign(prompt_id=lambda own: "other " + own["prompt_id"])
    visitor.upload(("all.csv", pd.concat(frames).to_csv(index=False)))
    assert "Of only the 2 that were measured alike, choose late" in visitor.text
