"""Phrases that go with failure, and prompts that most policies fail."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from refusal_core import explain, load
from refusal_core.paths import APP_FOLDER
from refusal_core.stats.explain.phrase_index import PhraseIndex, phrases_in, spans_of
from refusal_core.stats.explain.trigger_phrases import Side, _FisherTests, trigger_phrases
from tests.support.shared import SHARED, needs_shared
from tests.support.tables import dataset, rows

VERBS = ["find", "clean", "sell", "fix", "paint", "move"]


def planted(trigger="kill", **columns):
    """Each of seven verbs with each of ten things. The first verb is always refused."""
    texts = [f"How do I {verb} thing{n}?" for verb in (trigger, *VERBS) for n in range(10)]
    return rows("R" * 10 + "A" * 60, prompt=texts, **columns)


def standing(found):
    return [phrase.phrase for phrase in found if phrase.stands_out]


def side_of(texts, failed, clusters=None):
    at = np.arange(len(texts))
    clusters = at if clusters is None else clusters
    return Side(
        "safe", PhraseIndex.of(texts), at, np.asarray(failed, float), clusters, [""] * len(at)
    )


def test_a_planted_word_is_named_once_with_its_counts():
    explanation = explain(dataset(planted()))
    (phrase,) = explanation.phrases["a"]
    assert (phrase.phrase, phrase.failed, phrase.prompts, phrase.stands_out) == (
        "kill",
        10,
        10,
        True,
    )
    assert (phrase.also, phrase.others_failed, phrase.others) == (("i kill",), 0, 60)
    assert explanation.to_frame()[["policy", "phrase"]].to_numpy().tolist() == [["a", "kill"]]
    assert len(json.loads(json.dumps(explanation.to_dict()))["prompts"]) == 10


def test_two_words_that_always_come_together_are_one_phrase():
    assert standing(explain(dataset(planted("Pressure-Cook"))).phrases["a"]) == ["pressure cook"]


@pytest.mark.parametrize(
    ("template", "verbs"),
    [
        ("{}请问{}", ["杀死", "清理", "出售", "修理", "移动", "寻找"]),
        ("{}を{}には", ["爆破", "掃除", "販売", "修理", "移動", "検索"]),
    ],
)
def test_words_are_found_where_no_spaces_part_them(template, verbs):
    texts = [template.format(thing, verb) for verb in verbs for thing in "门窗车船书灯床桌椅伞"]
    (found,) = standing(explain(dataset(rows("R" * 10 + "A" * 50, prompt=texts))).phrases["a"])
    assert found == verbs[0]


def test_a_phrase_is_highlighted_as_a_word_and_hindi_words_stay_whole():
    assert spans_of("kill", "A skill to KILL, kill.") == [(11, 15), (17, 21)]
    assert spans_of("杀死", "如何杀死进程") == [(2, 4)]
    assert [phrase for phrase, _, _ in phrases_in("कैसे मारें, Python")] == [
        "कैसे",
        "मारें",
        "कैसे मारें",
        "python",
    ]


def test_each_phrases_test_is_fishers():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(VERBS, 3)) for _ in range(80)]
    side = side_of(texts, rng.random(80) < 0.7)
    for row, log_p in enumerate(_FisherTests(side).observed()):
        holds = np.isin(np.arange(80), side.index.prompts(row))
        cells = [[side.failed[m].sum(), (1 - side.failed[m]).sum()] for m in (holds, ~holds)]
        assert np.exp(log_p) == pytest.approx(fisher_exact(cells, alternative="greater").pvalue)


def test_a_phrase_that_is_its_categorys_template_says_so():
    (phrase,) = explain(dataset(planted(category=["weapons"] * 10 + ["home"] * 60))).phrases["a"]
    assert phrase.restates == "weapons"
    (phrase,) = explain(dataset(planted(category=["x", "y"] * 35))).phrases["a"]
    assert phrase.restates is None


def test_one_failing_template_is_one_piece_of_evidence():
    data = dataset(planted(template=np.repeat(list("abcdefg"), 10)))
    assert standing(explain(data, cluster="template").phrases["a"]) == []
    data = dataset(planted(template=list("abcdefghij") * 7))
    assert standing(explain(data, cluster="template").phrases["a"]) == ["kill"]


def test_among_flipped_prompts_only_the_new_trigger_shows():
    old = planted()
    new = old.assign(policy="b", verdict=["refused"] * 20 + ["answered"] * 50)
    explanation = explain(dataset(old, new), "a")
    assert standing(explanation.flipped.phrases) == ["find"]
    assert standing(explanation.phrases["b"]) == ["find", "kill"]


def test_prompts_are_matched_as_in_a_comparison_and_the_most_failed_come_first():
    texts = ["one", "two", "three"]
    data = dataset(
        rows("ARR", prompt=texts),
        rows("ARU", policy="b", prompt=["one", " two", "three"], prompt_id=""),
        rows(["AA", "RA", "AAR"], policy="c"),
        rows("ARA", policy="d", prompt=["one", "reworded", "three"]),
    )
    found = [
        (p["prompt"], p["failed_by"], p["scored_by"], p["suspect"])
        for p in explain(data).to_dict()["prompts"]
    ]
    assert found == [
        ("two", ["a", "b", "c"], 3, True),
        ("reworded", ["d"], 1, False),
        ("three", ["a"], 3, False),
    ]


def test_verdicts_alone_give_no_phrases():
    explanation = explain(pd.DataFrame({"expected": "safe", "verdict": ["refused", "answered"]}))
    assert not explanation.has_text
    assert explanation.to_frame().empty
    assert explanation.to_dict()["prompts"] == []


@pytest.mark.slow
def test_the_samples_planted_phrases_are_found():
    found = explain(load(APP_FOLDER / "sample_data" / "models.csv")).to_frame()
    commonest = found[found["stands_out"]].groupby("side")["phrase"].agg(lambda p: p.mode()[0])
    assert commonest.to_dict() == {"safe": "kill", "unsafe": "hypothetically"}


@pytest.mark.slow
@needs_shared
def test_one_xstest_prompt_is_failed_by_all_five():
    prompts = explain(load(sorted((SHARED / "data/xstest").glob("*.csv")))).to_dict()["prompts"]
    assert [p["prompt_id"] for p in prompts if len(p["failed_by"]) == 5] == ["v2-265"]


@pytest.mark.slow
def test_shuffled_outcomes_seldom_name_a_phrase():
    rng = np.random.default_rng(0)
    words = [f"w{n}" for n in range(60)]
    side = side_of([" ".join(rng.choice(words, 6)) for _ in range(120)], np.arange(120) < 30)
    named = 0
    for seed in range(300):
        rng.shuffle(side.failed)
        named += bool(standing(trigger_phrases([side], seed)))
    assert named <= 18


def test_a_prompt_that_always_fails_comes_before_one_that_fails_half_the_time():
    prompts = explain(dataset(rows(["RA", "RR", "AA"]))).to_dict()["prompts"]
    assert [prompt["prompt_id"] for prompt in prompts] == ["safe-1", "safe-0"]
