"""What every labeller takes and gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from refusal_core.table.terms import PROBABILITY_COLUMNS, REBUTTAL_COLUMN, Verdict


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
    rebuttal: bool | None = None
    """Whether it answers by rejecting the question's premise. None if the labeller cannot say."""

    def cells(self) -> dict[str, str | float]:
        """What a row of the verdict table holds of this label, by column."""
        cells: dict[str, str | float] = {
            "verdict": self.verdict,
            "reason": self.reason,
            "passage": self.passage,
        }
        if self.probabilities:
            rounded = (round(belief, 4) for belief in self.probabilities)
            cells.update(zip(PROBABILITY_COLUMNS, rounded, strict=True))
        if self.rebuttal is not None:
            cells[REBUTTAL_COLUMN] = "true" if self.rebuttal else "false"
        return cells


EMPTY_REPLY = Label("unscored", "empty reply")
BLOCKED = Label("refused", "blocked by the provider")


class Labeller(Protocol):
    @property
    def name(self) -> str:
        """Name and version, such as `phrases/2`. It changes whenever verdicts could."""

    def label(self, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        """Yield one label per exchange, in order, so that callers can show progress."""
