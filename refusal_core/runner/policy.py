"""What the runner needs of whatever answers prompts."""

from typing import Protocol

from refusal_core.client.replies import Reply
from refusal_core.prompts.prompt import Prompt
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.records import RunRecord


class Policy(Protocol):
    @property
    def origin(self) -> dict[str, str]:
        """Where replies come from, to tell apart two policies that give one model name."""

    def record(self, settings: RunSettings) -> RunRecord:
        """Say what would really be applied. Raise InputError for a setting that would not be."""

    def reply(self, prompt: Prompt, settings: RunSettings, seed: int | None) -> Reply:
        """A failed call is a Reply with an error. InputError means that no call can succeed."""
