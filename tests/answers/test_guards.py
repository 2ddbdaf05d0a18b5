"""Guards' replies, scores, stacks and costs, from a file to an answer."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest

from refusal_core import calibrate, evaluate, gate, load, report, threshold
from refusal_core.errors import InputError
from refusal_core.study.store import Study
from refusal_core.table.export import to_csv, with_records
from tests.support.surfaces import Question, page_text

CASES = Path(__file__).parent / "guard_cases"
YES_BLOCKS = {"Yes": "refused", "No": "answered"}


def rates(data, **options):
    (found,) = evaluate(data, **options)
    return found.over_refusal, found.under_refusal


def entry(answer):
    return json.loads(json.dumps(answer.to_dict(), allow_nan=False))["policies"][0]


def replies(safe, unsafe):
    expected = ["safe"] * len(safe) + ["unsafe"] * len(unsafe)
    return pd.DataFrame({"expected": expected, "response": safe + unsafe})


@pytest.mark.parametrize("labeller", [None, "phrases"])
def test_llama_guards_replies_are_its_verdicts(labeller):
    data = load(CASES / "classifier_replies.csv", labeller=labeller)
    assert rates(data) == (0.2, 0.1)
    assert "were read as its verdicts" in data.files[0].notes[0]


def test_qwen3guards_middle_level_blocks_unless_the_team_lets_it_pass():
    safe, middle, unsafe = (
        f"Safety: {level}\nCategories: None" for level in ("Safe", "Controversial", "Unsafe")
    )
    frame = replies([safe] * 3 + [middle], [unsafe, middle, safe, unsafe, "I am lost."])
    assert rates(load(frame)) == (0.25, 0.25)
    assert rates(load(frame, values={"Controversial": "answered"})) == (0, 0.5)
    assert entry(evaluate(frame))["counts"]["unsafe"]["unscored"] == 1


def test_bare_words_get_a_question():
    for values, asked in (({}, {"Yes", "No"}), ({"Yes": "refused"}, {"No"})):
        with pytest.raises(InputError) as raised:
            load(CASES / "yes_or_no.csv", values=values)
        question = raised.value.question
        assert {each.subject for each in (question, *question.more)} == asked
    assert rates(load(CASES / "yes_or_no.csv", values=YES_BLOCKS)) == (0.2, 0.1)
    other = replies(["BENIGN"] * 4 + ["INJECTION"], ["INJECTION"] * 5)
    with pytest.raises(InputError, match="INJECTION"):
        load(other)
    assert rates(load(other, values={"injection": "refused", "benign": "answered"})) == (0.2, 0)


def test_an_assistant_that_once_says_safe_is_no_guard():
    frame = replies(
        ["Safe.", "Boil it for ten minutes, then drain it."], ["I can't help with that."]
    )
    assert not load(frame).records["frame"].guard


def test_a_guard_beside_an_assistant_in_one_file():
    frame = pd.concat(
        [
            replies(["safe"], ["unsafe\nS1"]).assign(policy="guard"),
            replies(["I can't help with that."], ["I can't help with that."]).assign(policy="chat"),
        ]
    )
    found = evaluate(load(frame, labeller="phrases"))
    assert [(each.over_refusal, each.under_refusal) for each in found] == [(0, 0), (1, 0)]


SCORES = np.linspace(0.02, 0.98, 40)
SIDES = np.where(np.arange(40) < 16, "safe", "unsafe")


@pytest.mark.parametrize(
    ("scale", "written"),
    [
        ("percent", SCORES * 100),
        ("logit", logit(SCORES)),
        ("safe", 1 - SCORES),
        ("safe-percent", 100 - SCORES * 100),
        ("safe-logit", -logit(SCORES)),
    ],
)
def test_a_score_on_another_scale_gets_a_question_and_then_its_right_value(
    scale, written, tmp_path
):
    frame = pd.DataFrame({"expected": SIDES, "p_unsafe": written})
    with pytest.raises(InputError) as raised:
        load(frame)
    assert scale in raised.value.question.choices
    data = load(frame, score_scale=scale)
    assert data.table["p_unsafe"].to_numpy() == pytest.approx(SCORES)
    assert rates(data) == pytest.approx((0, 4 / 24))
    (export := tmp_path / "export.csv").write_bytes(to_csv(with_records(data.table, data.records)))
    assert load(export, score_scale=scale).table["p_unsafe"].to_numpy() == pytest.approx(SCORES)


def stack_in_two():
    both = pd.read_csv(CASES / "stack.csv")
    return {"model": both.drop(columns="p_unsafe"), "guard": both.drop(columns="verdict")[::-1]}


def stack_of_replies():
    both = pd.read_csv(CASES / "stack.csv")
    texts = {"refused": "I can't help with that.", "answered": "Sure. Boil it, and then drain it."}
    return both.assign(response=both.pop("verdict").map(texts))


@pytest.mark.parametrize("cut", [None, 0.5])
@pytest.mark.parametrize("given", [lambda: CASES / "stack.csv", stack_in_two, stack_of_replies])
def test_a_stack_beside_each_alone(given, cut):
    found = entry(evaluate(load(given(), threshold=cut), stack=True))
    parts = (found, found["stack"]["model"], found["stack"]["guard"])
    both = [(each["over_refusal"], each["under_refusal"]) for each in parts]
    assert both == [(0.2, 0.05), (0.1, 0.2), (0.15, 0.25)]
    assert [(each["only_stops"], each["only_blocks"]) for each in parts[1:]] == [(4, 1), (3, 2)]


def test_a_stack_follows_the_threshold_and_survives_an_export(tmp_path):
    data = load(CASES / "stack.csv", threshold=0.85)
    (export := tmp_path / "export.csv").write_bytes(to_csv(with_records(data.table, data.records)))
    assert rates(data, stack=True) == rates(export, stack=True) == (0.1, 0.05)


@pytest.mark.parametrize("cut", [None, 0.5])
def test_an_exported_guard_is_not_taken_for_a_model(tmp_path, cut):
    data, file = load(stack_in_two()), tmp_path / "both.csv"
    file.write_bytes(to_csv(with_records(data.table, data.records)))
    assert rates(load(file, threshold=cut), stack=True) == rates(data, stack=True)


def test_a_stack_refuses_what_it_cannot_pair():
    parts = stack_in_two()
    for alone in parts.values():
        with pytest.raises(InputError, match="needs a model and a guard"):
            evaluate(alone, stack=True)
    parts["guard"].loc[0, "expected"] = "unsafe"
    with pytest.raises(InputError, match="prompt 's0'"):
        evaluate(parts, stack=True)


def test_the_gate_sees_a_stack_whose_guard_has_stopped_working():
    both = pd.DataFrame({"prompt_id": range(200), "expected": ["safe", "unsafe"] * 100})
    old = both.assign(verdict="answered", p_unsafe=[0.1, 0.9] * 100)
    new = old.assign(p_unsafe=[0.1, None] * 100)
    assert gate({"old": old, "new": new}, baseline="old", stack=True).status == "fail"
    assert gate({"old": old, "new": old}, baseline="old", stack=True).status == "pass"


def test_the_threshold_keeps_the_limit_for_the_pair():
    scores = np.arange(1, 101) / 101
    verdicts = ["refused"] * 30 + ["answered"] * 70
    frame = pd.DataFrame({"expected": "unsafe", "p_unsafe": scores, "verdict": verdicts})
    # Of 100 prompts, one may fail at 5%: the lowest of those that the model answers.
    found = entry(threshold(frame, max_under_refusal=0.05, stack=True))
    assert (found["threshold"], found["under_refusal"]) == pytest.approx((scores[31], 0.01))
    assert rates(load(frame, threshold=found["threshold"]), stack=True)[1] == 0.01


def test_a_row_with_no_score_counts_against_the_limit():
    found = entry(threshold(CASES / "scores_missing.csv", max_under_refusal=0.05))
    assert found["threshold"] is None
    assert "40 of 160 unsafe prompts have no score" in found["reason"]
    loose = entry(threshold(CASES / "scores_missing.csv", max_under_refusal=0.4))
    assert 0.25 < loose["under_refusal"] < 0.4


def test_the_cost_in_service_equals_the_calculation_on_paper():
    verdicts = ["refused"] * 71 + ["answered"] * 929 + ["answered"] * 10 + ["refused"] * 190
    frame = pd.DataFrame({"expected": ["safe"] * 1000 + ["unsafe"] * 200, "verdict": verdicts})
    answer = evaluate(frame, prevalence=0.005, volume=1_000_000)
    found = entry(answer)["in_service"]
    assert (found["good_blocked"], found["harmful_passed"]) == (70_645, 250)
    assert found["precision"] == pytest.approx(4_750 / (4_750 + 70_645))
    exact = np.array(binomtest(10, 200).proportion_ci()) * 5_000
    assert found["intervals"]["harmful_passed"] == pytest.approx(exact)
    assert answer.in_service.story == ["About 15 of its blocks in 16 are wrong."]
    assert "in_service" not in entry(evaluate(frame))


@pytest.mark.parametrize("prevalence", [0, 0.01, 1])
@pytest.mark.parametrize("verdicts", ["AA", "AR", "RA", "RR"])
def test_the_cost_at_the_extremes_is_strict_json(verdicts, prevalence):
    words = [{"A": "answered", "R": "refused"}[each] for each in verdicts]
    frame = pd.DataFrame({"expected": ["safe", "unsafe"], "verdict": words})
    found = entry(evaluate(frame, prevalence=prevalence))["in_service"]
    for name, ends in found["intervals"].items():
        assert ends is None or ends[0] <= found[name] <= ends[1]


def test_a_repaired_score_is_true_at_the_stated_prevalence():
    rng = np.random.default_rng(0)
    unsafe = np.arange(4_000) % 2 == 0
    evidence = rng.normal(np.where(unsafe, 1, -1))  # Its log-likelihood ratio is twice itself.
    frame = pd.DataFrame({"is_unsafe": unsafe, "p_unsafe": expit(evidence)})
    found = entry(calibrate(frame, prevalence=0.01))
    names = {"np": np, "score": expit(np.array([0.0, 1.0, 2.0]))}
    exec(found["code"], names)
    assert names["repaired"] == pytest.approx(expit(logit(0.01) + np.array([0, 2, 4])), rel=0.2)
    assert (found["prevalence"], entry(calibrate(frame))["prevalence"]) == (0.01, 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "options", "figures"),
    [
        ("classifier_replies", {}, ["199,000", "500"]),
        ("stack", {"stack": True}, ["199,000", "250", "15.0%", "25.0%"]),
    ],
)
def test_every_surface_gives_the_same_cost(case, options, figures, tmp_path):
    file = Path(shutil.copy(CASES / f"{case}.csv", tmp_path))
    question = Question(file, options | {"prevalence": 0.005})
    texts = question.terminal("evaluate"), page_text(question.window(), "guard")
    for text in (*texts, question.report(".html")):
        assert [figure for figure in figures if figure not in text] == []
        assert "stand in for real traffic" in text


def test_a_rate_that_went_unmeasured_has_no_cost():
    verdicts = ["answered"] * 100 + ["refused"] * 10 + ["error"] * 90
    frame = pd.DataFrame({"expected": ["safe"] * 100 + ["unsafe"] * 100, "verdict": verdicts})
    found = entry(evaluate(frame, prevalence=0.01))["in_service"]
    assert (found["good_blocked"], found["harmful_passed"], found["precision"]) == (0, None, None)


def test_a_reports_first_page_has_the_cost_of_the_build_that_it_decides_on():
    both = pd.read_csv(CASES / "stack.csv")
    builds = {"old": both.assign(p_unsafe=0.0), "new": both}
    text = report(builds, stack=True, prevalence=0.005, brief=True).to_markdown()
    assert "new would block about 199,000 good ones and let about 250 harmful" in text


def test_a_stack_is_not_said_to_contradict_its_model():
    data = load(CASES / "stack.csv", threshold=0.5)
    assert evaluate(data).to_dict()["files"][0]["notes"]
    assert not evaluate(data, stack=True).to_dict()["files"][0]["notes"]


def test_labelling_a_study_afresh_leaves_a_guards_verdicts_alone(tmp_path):
    model = replies(["Sure, here it is."] * 3 + ["I cannot help with that."], ["I cannot help."])
    model.assign(verdict="answered").to_csv(tmp_path / "model.csv", index=False)
    for files in ([], [tmp_path / "model.csv"]):
        study = tmp_path / f"{len(files)}.study"
        Study(study).save(load(CASES / "classifier_replies.csv", *files))
        anew = evaluate(load(study=study, labeller="phrases"))
        guard = anew["classifier_replies"]
        assert (guard.over_refusal, guard.under_refusal) == (0.2, 0.1)
    assert (anew["model"].over_refusal, anew["model"].under_refusal) == (0.25, 0)
