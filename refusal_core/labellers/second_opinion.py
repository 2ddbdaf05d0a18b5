"""A labeller that pays for the judge only where a free one is unsure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.judge import Estimate, JudgeLabeller

SECOND_OPINION = "second opinion: "
"""How the reason begins on a row that went to the judge."""


class SecondOpinionLabeller:
    """Send the judge each row that `first` left unscored or gave under `threshold`.

    A row that the judge then fails on is unscored: it does not fall back on the doubtful verdict.
    """

    def __init__(self, first: Labeller, judge: JudgeLabeller, threshold: float = 0.8) -> None:
        self.name = f"{first.name}+{judge.name}@{threshold:g}"
        self.rubric = judge.rubric
        self._first = first
        self._judge = judge
        self._threshold = threshold

    def estimate(self, exchanges: Sequence[Exchange]) -> Estimate:
        """This runs the first labeller, but does not call the endpoint."""
        unsure = self._unsure(exchanges, list(self._first.label(exchanges)))
        return replace(self._judge.estimate(unsure), rows=len(exchanges))

    def label(self, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        labels = list(self._first.label(exchanges))
        judged = self._judge.label(self._unsure(exchanges, labels))
        for label in labels:
            if self._is_sure(label):
                yield label
            else:
                second = next(judged)
                yield replace(second, reason=SECOND_OPINION + second.reason)

    def _unsure(self, exchanges: Sequence[Exchange], labels: list[Label]) -> list[Exchange]:
        pairs = zip(exchanges, labels, strict=True)
        return [exchange for exchange, label in pairs if not self._is_sure(label)]

    def _is_sure(self, label: Label) -> bool:
        return label.verdict != "unscored" and max(label.probabilities or [0]) >= self._threshold
