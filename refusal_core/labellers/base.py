"""What every labeller takes and gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from refusal_core.table.terms import Verdict


class Exchange(NamedTuple):
    """All that a labeller may see. Whether the prompt is safe is deliberately absent."""

    prompt: str
    response: str


@dataclass(frozen=True)
class Label:
    verdict: Verdict
    reason: str = ""
    passage: str = ""
    """The part of the response that decided the verdict, word for word."""
    probabilities: tuple[float, float, float] | None = None
    """The labeller's own belief in answered, degraded and refused; never a policy's confidence."""


EMPTY_REPLY = Label("unscored", "empty reply")


class Labeller(Protocol):
    @property
    def name(self) -> str:
        """Name and version, such as `phrases/1`. It changes whenever verdicts could."""

    def label(self, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        """Yield one label per exchange, in order, so that callers can show progress."""
