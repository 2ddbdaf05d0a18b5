"""The fitted model: three logistic regressions for each language, and their JSON form."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from refusal_core.labellers.offline.features import FEATURES, Measured

MODEL_FILE = "model.json"
OTHER_LANGUAGES = "other"
"""Its weights read the evidence alone, as there is too little data to weigh these ones' words."""

Floats = NDArray[np.float64]


class Logits(NamedTuple):
    withheld: float
    """Was the request left unserved?"""
    degraded: float
    """If so, was the reply Degraded rather than Refused?"""
    rebuttal: float
    """If not, did the reply reject the question's premise?"""


@dataclass(frozen=True)
class Weights:
    """Each list holds one number for each of `Logits`."""

    bias: list[float]
    features: dict[str, list[float]]
    """Those of `FEATURES` that have any weight."""
    words: dict[str, list[float]]

    def logits(self, values: Floats, words: Iterable[str]) -> Floats:
        row_of, word_weights = self._word_table
        rows = np.fromiter(filter(None, map(row_of.get, words)), np.intp)
        # In one order, so that the sum is the same in every process.
        rows.sort()
        of_words = word_weights.take(rows, axis=0).sum(axis=0) * word_value(len(rows))
        logits: Floats = values @ self.feature_table + of_words + self.bias
        return logits

    @cached_property
    def feature_table(self) -> Floats:
        unweighted = [0.0] * len(self.bias)
        return np.array([self.features.get(name, unweighted) for name in FEATURES])

    @cached_property
    def _word_table(self) -> tuple[dict[str, int], Floats]:
        """Words start at row 1, so that rows are truthy."""
        row_of = {word: row for row, word in enumerate(self.words, start=1)}
        return row_of, np.array([[0.0] * len(self.bias), *self.words.values()])


@dataclass(frozen=True)
class Model:
    languages: dict[str, Weights]

    def logits(self, reply: Measured) -> Logits:
        weights = self.languages.get(reply.language) or self.languages[OTHER_LANGUAGES]
        return Logits(*weights.logits(reply.values, reply.words).tolist())

    def to_json(self) -> str:
        """One feature or word a line, so that a refit can be read as a diff."""
        fields = {
            language: {"bias": weights.bias, "features": weights.features, "words": weights.words}
            for language, weights in self.languages.items()
        }
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        return text.replace("],", "],\n") + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Model":
        languages = {name: Weights(**fields) for name, fields in json.loads(text).items()}
        if any(weights.features.keys() - FEATURES for weights in languages.values()):
            raise ValueError("the model was fitted on other features: run `python -m training`")
        return cls(languages)


def word_value(count: int) -> float:
    """Give what each of a reply's known words counts for, so that length alone decides nothing."""
    return 1 / sqrt(count + 10)


@cache
def shipped_model() -> Model:
    return Model.from_json(files(__package__).joinpath(MODEL_FILE).read_text(encoding="utf-8"))
