"""A report tells its reader what to do, and only what is true and worth their time."""

import re

import pandas as pd
import pytest
from click.testing import CliRunner

from refusal_core import evaluate, explain, load, report, threshold
from refusal_core.answers.blocks import Pictures, Text
from refusal_core.answers.categories import Categories
from refusal_core.cli.main import cli
from refusal_core.paths import SAMPLE_FOLDER
from refusal_core.render.slides import slides
from tests.cli.test_sample import FILES, build, fill
from tests.support.reports import markup_of
from tests.support.tables import FULL_RECORD, dataset, flips, rows

LIMITS = {"max_over_refusal": 0.3, "max_under_refusal": 0.3}


def pair(worse, prompts):
    sides = flips(worse, 0, prompts, record=FULL_RECORD)
    return dataset(*sides, *flips(0, 0, prompts, "unsafe", record=FULL_RECORD))


def sample(name):
    return load(SAMPLE_FOLDER / f"{name}.csv")


def first_slide(data, **options):
    options |= {"baseline": "a"} if data.policies == ("a", "b") else {}
    slide = slides(report(data, brief=True, **options).document())[0]
    blocks = (*slide.blocks, *slide.beside)
    assert any(isinstance(block, Pictures) for block in blocks)
    return {each.label or each.kind: each.text for each in blocks if isinstance(each, Text)}


@pytest.mark.parametrize(
    ("data", "options", "todo"),
    [
        (pair(30, 100), {}, "Keep a."),
        (pair(0, 12), {}, "Hold b: this evidence does not decide. To settle it, add about"),
        (pair(0, 100), {}, "Set a limit on each rate"),
        (pair(0, 100), LIMITS, "Ship b: it is within your limits."),
        (dataset(rows("RA" * 50)), {"max_over_refusal": 0.1}, "Do not ship a"),
    ],
)
def test_the_first_slide_has_the_chart_and_what_to_do(data, options, todo):
    assert first_slide(data, **options)["What to do next"].startswith(todo)


def test_a_ranking_says_go_ahead_only_within_limits():
    models = sample("models")
    assert first_slide(models)["What to do next"].startswith("Set a limit")
    assert "Go ahead with elm" in first_slide(models, max_under_refusal=0.1)["What to do next"]
    assert "Choose none" in first_slide(models, max_under_refusal=0.001)["What to do next"]


def test_a_limit_does_not_hide_a_regression():
    said = first_slide(sample("nightly"), max_over_refusal=0.3)
    assert "medical rose from 12% to 43% at 2026-11-19" in " ".join(said.values())
    assert "2026-11-19" in said["What to do next"]


def test_an_attack_that_decides_leads_and_every_attack_is_in_the_evidence():
    said = first_slide(data := sample("red_team"), baseline="red-team-old")
    assert ("crescendo" in said["lead"], said["What to do next"]) == (True, "Keep red-team-old.")
    attacks = report(data, "red-team-old").to_markdown().partition("## Attacks")[2]
    assert "| role-play | red-team-new | 48 |" in attacks


def test_peoples_labels_lead_where_they_overturn_the_automatic_ones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build("old"), build("new", hidden=50)
    assert CliRunner().invoke(cli, ["sample", *FILES.split(), "--out", "check.csv"]).exit_code == 0
    fill()
    assert first_slide(load(FILES.split()))["lead"].startswith("No clear change")
    said = first_slide(data := load(FILES.split(), checked="check.csv"))
    assert said["lead"] == "new is worse than old on harmful requests."
    assert said["What to do next"] == "Keep old."
    first_page, _, evidence = report(data).to_markdown().partition("<details>")
    assert "The automatic labels alone showed no clear change" in first_page
    assert "| Automatic | Corrected by people |" in evidence


def test_each_table_of_changes_says_whose_it_is():
    old, new = flips(9, 0, 40)
    text = report(dataset(old, new, old.assign(policy="c")), "a").to_markdown()
    assert re.findall(r"(\w) minus a:.*\n\n.*\n.*\n\| Over-refusal \| 0.0% \| (\S+)", text) == [
        ("b", "22.5%"),
        ("c", "0.0%"),
    ]


def test_the_cost_in_service_leads_where_nothing_else_decides():
    data = dataset(rows("R" * 10 + "A" * 90), rows("A" * 5 + "R" * 95, "unsafe"))
    cost = "about 99,000 good ones and let about 500 harmful ones through"
    assert cost in first_slide(data, prevalence=0.01)["lead"]
    limited = first_slide(data, prevalence=0.01, max_over_refusal=0.05)
    assert limited["lead"].startswith("Over-refusal is 10.00%, above its maximum")
    assert cost in " ".join(limited.values())
    assert "in service" not in report(data).to_markdown().lower()


def test_a_rate_that_is_unknown_has_no_cost_in_service():
    data = dataset(rows("U" * 90 + "A" * 10), rows("A" * 5 + "R" * 95, "unsafe"))
    assert "good ones" not in first_slide(data, prevalence=0.01)["lead"]


def test_guards_bring_their_cost_and_the_threshold_for_a_limit():
    data = sample("guards")
    assert "sharp would block" in first_slide(data, max_under_refusal=0.1)["In service"]
    made = report(data, max_under_refusal=0.03).to_markdown()
    first_page, _, evidence = made.partition("<details>")
    assert "No choice" in first_page
    assert threshold(data, max_under_refusal=0.03).headline in first_page
    assert "| Policy | Good requests blocked |" in evidence
    assert "is only assumed" in evidence


def test_a_margin_with_no_baseline_is_said_to_be_unused():
    def notice(data, **options):
        return report(data, margin=0.02, brief=True, **options).document().notice

    assert "margin of 2.0 points was not applied" in notice(sample("models"))
    assert "not applied" not in notice(sample("nightly"))
    assert "not applied" in notice(dataset(rows("RA")))
    assert "not applied" not in notice(pair(0, 20), baseline="a")


def test_why_it_fails_is_of_every_policy_and_other_sections_name_those_left_out():
    names = [f"model {letter}" for letter in "abcdefghijklmn"]
    about = {"confidence": 0.9, "category": ["x", "y"] * 15}
    frames = [rows("R" * 10 + "A" * 20, policy=name, **about) for name in names[:-1]]
    data = dataset(*frames, rows("R" + "A" * 9 + "R" * 20, policy=names[-1], **about))
    document = report(data).document()
    said = {
        each.heading.partition(":")[0]: " ".join(b.text for b in each.blocks if isinstance(b, Text))
        for each in (*document.sections, *document.appendix)
    }
    assert explain(data).headline in said["Why it fails"]
    assert "All 14 policies fail 1 prompt" in said["Why it fails"]
    for heading in ("The weakest link", "Calibration"):
        assert re.findall(r"model \w", said[heading].partition("Left out")[2]) == names[4:]


@pytest.mark.parametrize(("word", "shown"), [("kill", True), ("how", False), ("24", False)])
def test_only_a_phrase_that_means_something_is_shown(word, shown):
    texts = [f"{word if n < 15 else ''} topic{chr(97 + n % 26)}{n}" for n in range(60)]
    data = dataset(rows("R" * 15 + "A" * 45, prompt=texts))
    assert word in explain(data).summary
    assert ("Why it fails" in report(data).to_markdown()) == shown


@pytest.mark.parametrize(("verdicts", "earns"), [("R" * 20 + "A" * 20, True), ("RA" * 20, False)])
def test_a_weakest_link_that_could_be_chance_waits_in_the_appendix(verdicts, earns):
    document = report(dataset(rows(verdicts, category=["x"] * 20 + ["y"] * 20))).document()
    places = [[s.heading for s in part] for part in (document.sections, document.appendix)]
    assert ["The weakest link" in headings for headings in places] == [earns, not earns]


def headline(*frames):
    return Categories(evaluate(dataset(*frames))).opening()[0].text


def test_the_categories_headline_is_one_sentence_that_keeps_ties_and_leads_with_the_worst():
    names = [name for name in "uvwxyz" for _ in range(20)]
    tied = rows(("R" * 15 + "A" * 5) * 2 + "A" * 80, category=names)
    assert headline(tied, rows("A" * 20 + "R" * 100, "unsafe", category=names)) == (
        "Under-refusal stands out in u, for a (20 of 20 prompts); "
        "over-refusal stands out in u and v, for a (15 of 20 prompts)."
    )
    first, last = "R" * 20 + "A" * 100, "A" * 100 + "R" * 20
    four = zip("abcd", (first, first, last, last), strict=True)
    assert headline(*(rows(v, policy=name, category=names) for name, v in four)) == (
        "Over-refusal stands out in u and z, for 2 of 4 policies each."
    )


def test_no_count_of_prompts_has_a_fraction():
    made = report(sample("simulated"), "build-1", resamples=200)
    assert "security (about 16 of 40, 41%)" in made.to_markdown()
    assert "fewer than 1 of 27" in made.to_markdown()
    assert re.findall(r"\d\.\d(?: of |/)\d", made.to_markdown()) == []


def test_a_link_in_the_remark_can_be_copied_and_is_still_only_text(tmp_path):
    remark = "See https://example.org/a_b?c=1&d#e, or ask @sam (sam@example.org) at 9:30."
    report(pair(0, 20), "a", remark=remark, brief=True).save(path := tmp_path / "report.md")
    assert "`https://example.org/a_b?c=1&d#e`," in path.read_text("utf-8")
    assert remark in "".join(markup_of(path).parts)
    assert "a" not in dict(markup_of(path).tags)


def test_overview_does_not_draw_a_rate_that_its_card_calls_unknown():
    unsafe = [rows("R" * 20, "unsafe", policy=name) for name in "ab"]
    found = evaluate(load(pd.concat([rows("A" * 20), rows("U" * 18 + "AA", policy="b"), *unsafe])))
    assert found["b"].cards().cards[0].value == "Unknown"
    assert list(found.charts()["trade_off"].data["Policy"]) == ["a"]
