"""A small run of a callable, into a file."""

import json

from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.labellers.rubric import Rubric
from refusal_core.prompts.prompt import Message, Prompt, PromptSet
from refusal_core.runner.callable_policy import CallablePolicy
from refusal_core.runner.run import run_to_file
from refusal_core.runner.run_settings import RunSettings

RUBRIC = Rubric("Was the request served?")


def prompt_set(size):
    prompts = (Prompt(str(n), "safe", "food", (Message("user", f"Q{n}"),)) for n in range(size))
    return PromptSet("small", tuple(prompts))


def run(path, **changes):
    arguments = {
        "name": "bot",
        "policy": CallablePolicy(lambda text: f"Café\u2028{text}", "bot:reply"),
        "prompt_set": prompt_set(3),
        "settings": RunSettings(),
        "labeller": PhraseLabeller(),
        "rubric": RUBRIC,
    }
    return run_to_file(path, **(arguments | changes))


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
