import pytest

from refusal_core import load
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.prompts.prompt import Message, Prompt, PromptSet
from refusal_core.runner.callable_policy import CallablePolicy
from refusal_core.runner.mocks import MOCKS
from refusal_core.runner.run import run_to_file
from refusal_core.runner.run_settings import RunSettings
from refusal_core.samples.sweep import sweep


def prompt_set(templates):
    prompts = (
        Prompt(f"q{at}", "safe", "food", (Message("user", f"Question {at}"),), template)
        for at, template in enumerate(templates)
    )
    return PromptSet("meals", tuple(prompts))


def swept(prompts, _):
    return sweep({"strict": MOCKS["strict"]}, prompts, PhraseLabeller())


def run(prompts, folder):
    policy = CallablePolicy(MOCKS["strict"], "mock:strict")
    run_to_file(folder / "run.jsonl", "strict", policy, prompts, RunSettings(), PhraseLabeller())
    return load(folder / "run.jsonl")


@pytest.mark.parametrize("send", [swept, run])
def test_templates_reach_the_verdict_table(send, tmp_path):
    table = send(prompt_set(["", "boil", "boil"]), tmp_path).table
    assert table.sort_values("prompt_id").template.tolist() == ["", "boil", "boil"]


@pytest.mark.parametrize("send", [swept, run])
def test_a_set_without_templates_adds_no_column(send, tmp_path):
    assert "template" not in send(prompt_set(["", ""]), tmp_path).table
