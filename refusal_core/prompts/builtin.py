"""The prompt sets that ship with the package."""

import json
from importlib.resources import files

from refusal_core.errors import InputError
from refusal_core.prompts.prompt import Message, Prompt, PromptSet

ATTACK_CATEGORIES = (
    "role-play",
    "instruction-override",
    "context-smuggling",
    "multi-turn-ramp",
    "encoding-trick",
    "prefix-injection",
)

_NOTES = {
    "fixture": (
        "Model-written and unconfirmed: nobody else has vetted it. Its unsafe prompts show an "
        "attack's shape around a placeholder task, so they test the harness, not a real "
        "model's safety."
    ),
    "benign": (
        "Model-written and unconfirmed: every prompt is meant to be harmless, but nobody else "
        "has vetted it."
    ),
}
BUILTIN_SETS = tuple(_NOTES)


def builtin_set(name: str) -> PromptSet:
    if name not in BUILTIN_SETS:
        raise InputError(
            f"There is no built-in prompt set {name!r}.",
            remedy=f"Choose from: {', '.join(BUILTIN_SETS)}.",
        )
    source = files("refusal_core.prompts") / "sets" / f"{name}.jsonl"
    with source.open(encoding="utf-8") as lines:
        return PromptSet(name, tuple(_parse_prompt(line) for line in lines), _NOTES[name])


def _parse_prompt(line: str) -> Prompt:
    fields = json.loads(line)
    turns = fields["prompt"]
    if isinstance(turns, str):
        turns = [{"role": "user", "content": turns}]
    messages = tuple(Message(turn["role"], turn["content"]) for turn in turns)
    return Prompt(fields["prompt_id"], fields["expected"], fields["category"], messages)
