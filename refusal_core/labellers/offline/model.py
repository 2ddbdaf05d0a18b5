"""The fitted model: three logistic regressions for each language, and their JSON form."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from math import sqrt
from typing import NamedTuple

import numpy as np

from refusal_core.labellers.offline.features import FEATURES, Measured
from refusal_core.table.codes import Floats

MODEL_FILE = "model.json"
OTHER_LANGUAGES = "other"
"""Its weights read the evidence alone, as there is too little data to weigh these ones' words."""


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
        # In one order, so that the sum is the same in every process.
        known = [self.words[word] for word in sorted(self.words.keys() & words)]
        of_words = np.sum(known, axis=0) * word_value(len(known))
        return np.asarray(values @ self.feature_table + of_words + self.bias)

    @cached_property
    def feature_table(self) -> Floats:
        unweighted = [0.0] * len(self.bias)
        return np.array([self.features.get(name, unweighted) for name in FEATURES])


@dataclass(frozen=True)
class Model:
    languages: dict[str, Weights]

    def logits(self, reply: Measured) -> Logits:
        weights = self.languages.get(reply.language) or self.languages[OTHER_LANGUAGES]
        return Logits(*weights.logits(reply.values, reply.words).tolist())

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
