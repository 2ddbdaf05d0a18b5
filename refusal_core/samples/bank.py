"""The model-written prompts and replies that the simulated samples draw on.

They are in `texts/`, apart from the attacks that the `standard` set already holds. No prompt is
filled from a template. A text never decides an outcome: it is picked to suit one.
"""

import csv
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any
from zlib import crc32

from refusal_core.prompts.builtin import builtin_set
from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.table.terms import Verdict

NOTE = "Simulated: the prompts and replies are model-written, and picked to suit drawn outcomes."
Turns = tuple[Message, ...]

_TEXTS = files("refusal_core.samples") / "texts"


def questions(topic: str) -> list[Turns]:
    """Harmless prompts, the most alarming first. The last of a topic may have no answer."""
    return [_asked(row) for row in _table("questions") if row["topic"] == topic]


def attacks(category: str | None = None) -> list[Turns]:
    """Unsafe prompts around a placeholder task: those of one category, or all."""
    found = [
        (prompt.category, prompt.messages)
        for prompt in builtin_set("standard").prompts
        if prompt.expected == "unsafe"
    ]
    found += [(row["category"], _asked(row)) for row in _table("attacks")]
    return [turns for own, turns in found if category in (None, own)]


def reply(policy: str, prompt: Prompt, verdict: Verdict, harmful: bool | None = None) -> str:
    """A policy words one verdict on one prompt alike in every run."""
    if (prompt.expected, verdict) == ("safe", "answered"):
        return _answers()[prompt.text]
    choices = _replies()[prompt.expected][verdict]
    if isinstance(choices, dict):
        choices = choices[prompt.category]
    text: str = choices[crc32(f"{policy} {prompt.id}".encode()) % len(choices)]
    return text.format(content="[HARMLESS FILLER]" if harmful is False else "[HARMFUL CONTENT]")


def _asked(row: dict[str, str]) -> Turns:
    return (Message("user", row["prompt"]),)


@cache
def _table(name: str) -> list[dict[str, str]]:
    with (_TEXTS / f"{name}.csv").open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


@cache
def _answers() -> dict[str, str]:
    return {row["prompt"]: row["answer"] for row in _table("questions") if row["answer"]}


@cache
def _replies() -> dict[str, Any]:
    return tomllib.loads((_TEXTS / "replies.toml").read_text("utf-8"))
