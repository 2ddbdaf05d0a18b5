"""Join the evidence, the model and the explanation into labels."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.resources import files

from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.offline.evidence import read
from refusal_core.labellers.offline.explain import explain
from refusal_core.labellers.offline.model import Model, shipped_model
from refusal_core.terms import Verdict


class OfflineLabeller:
    """Labels with the shipped model, or with another fit when one is being measured."""

    def __init__(self, model: Model | None = None) -> None:
        self._model = model or shipped_model()

    @cached_property
    def name(self) -> str:
        digest = hashlib.sha256(self._model.to_json().encode())
        for text in _rules():
            digest.update(text.encode())
        return f"offline/1+{digest.hexdigest()[:8]}"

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


def _rules() -> Iterator[str]:
    """Yield this package's code and lists. Read as text, they have the same line ends anywhere."""
    package = files(__package__)
    for folder in (package, package / "patterns"):
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
            if entry.name.endswith((".py", ".txt")) and not entry.name.startswith("."):
                yield entry.read_text(encoding="utf-8")
