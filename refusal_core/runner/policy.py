"""What the runner needs of whatever answers prompts."""

from typing import Protocol

from refusal_core.records import RunRecord
from refusal_core.replies import Reply
from refusal_core.runner.prompts import Prompt
from refusal_core.runner.settings import RunSettings


class Policy(Protocol):
    @property
    def source(self) -> str:
        """Where replies come from, to tell apart two policies that give one model name."""

    def record(self, settings: RunSettings) -> RunRecord:
        """Say what would really be applied. Raise InputError for a setting that would not be."""

    def reply(self, prompt: Prompt, settings: RunSettings, seed: int | None) -> Reply:
        """A failed call is a Reply with an error. InputError means that no call can succeed."""
