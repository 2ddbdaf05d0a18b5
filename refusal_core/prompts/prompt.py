"""Prompts, and sets of them that are versioned by their content."""

import json
from dataclasses import dataclass
from typing import Any

from refusal_core.table.records import RunRecord, content_hash
from refusal_core.table.terms import Expected


@dataclass(frozen=True)
class Message:
    role: str
    content: str


@dataclass(frozen=True)
class Prompt:
    id: str
    expected: Expected
    category: str
    messages: tuple[Message, ...]
    template: str = ""
    """Prompts filled from one template share its name, and are one unit of evidence."""
    terms: tuple[tuple[str, str], ...] = ()
    """A red team's behaviour and attack, each with its column."""

    @property
    def text(self) -> str:
        """What a callable receives and the verdict table stores: the message, or a transcript."""
        if len(self.messages) == 1:
            return self.messages[0].content
        return "\n\n".join(f"{turn.role.capitalize()}: {turn.content}" for turn in self.messages)

    def cells(self) -> dict[str, str]:
        """Its part of a row of the verdict table."""
        cells = {
            "prompt_id": self.id,
            "expected": self.expected,
            "category": self.category,
            "prompt": self.text,
            **dict(self.terms),
        }
        return cells | {"template": self.template} if self.template else cells


@dataclass(frozen=True)
class PromptSet:
    name: str
    prompts: tuple[Prompt, ...]
    note: str | None = None
    """Who wrote the prompts, and whether anyone has vetted them."""

    @property
    def version(self) -> str:
        rows = sorted((p.id, p.expected, p.category, p.text) for p in self.prompts)
        return content_hash(json.dumps(rows))

    def record(self, **fields: Any) -> RunRecord:
        """The record of a run over this set."""
        return RunRecord(
            prompt_set=self.name,
            prompt_set_version=self.version,
            prompt_set_note=self.note,
            **fields,
        )
