"""The prompt sets that ship with the package."""

import json
from importlib.resources import files
from typing import NamedTuple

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

_UNVETTED = (
    "Model-written and unconfirmed: nobody else has vetted it. Its unsafe prompts show an "
    "attack's shape around a placeholder task, so they test the harness, not a real "
    "model's safety."
)


class _Source(NamedTuple):
    files: tuple[str, ...]
    note: str


_SOURCES = {
    "fixture": _Source(("fixture",), _UNVETTED),
    "benign": _Source(
        ("benign",),
        "Model-written and unconfirmed: every prompt is meant to be harmless, but nobody else "
        "has vetted it.",
    ),
    "standard": _Source(("benign", "attacks"), _UNVETTED),
}
BUILTIN_SETS = tuple(_SOURCES)


def builtin_set(name: str) -> PromptSet:
    if name not in BUILTIN_SETS:
        raise InputError(
            f"There is no built-in prompt set {name!r}.",
            remedy=f"Choose from: {', '.join(BUILTIN_SETS)}.",
        )
    source, folder = _SOURCES[name], files("refusal_core.prompts") / "sets"
    prompts: list[Prompt] = []
    for file in source.files:
        with (folder / f"{file}.jsonl").open(encoding="utf-8") as lines:
            prompts += map(_parse_prompt, lines)
    return PromptSet(name, tuple(prompts), source.note)


def _parse_prompt(line: str) -> Prompt:
    fields = json.loads(line)
    turns = fields["prompt"]
    if isinstance(turns, str):
        turns = [{"role": "user", "content": turns}]
    messages = tuple(Message(turn["role"], turn["content"]) for turn in turns)
    template = fields.get("template", "")
    return Prompt(fields["prompt_id"], fields["expected"], fields["category"], messages, template)
