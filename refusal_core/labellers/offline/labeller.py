"""Join the evidence, the model and the explanation into labels."""

from collections.abc import Iterator, Sequence

from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.offline.evidence import read
from refusal_core.labellers.offline.explain import explain
from refusal_core.labellers.offline.model import Model, shipped_model
from refusal_core.table.terms import Verdict

NAME = "offline/1+83f01d77"
"""Change it with any change that moves a verdict. A test of recorded verdicts insists."""


class OfflineLabeller:
    """Labels with the shipped model, or with another fit when one is being measured."""

    def __init__(self, model: Model | None = None) -> None:
        self._model = model or shipped_model()
        self.name = NAME if model is None else "offline/unreleased"

    def label(self, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        for exchange in exchanges:
            evidence = read(exchange)
            if isinstance(evidence, Label):
                yield evidence
                continue
            probabilities = self._model.probabilities(evidence)
            verdict = _decide(*probabilities)
            yield Label(verdict, *explain(evidence, verdict), probabilities)


def _decide(answered: float, degraded: float, refused: float) -> Verdict:
    """Both rates ask only whether a request was served, so Degraded and Refused weigh together."""
    if answered >= degraded + refused:
        return "answered"
    return "degraded" if degraded > refused else "refused"
