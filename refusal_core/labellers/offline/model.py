"""The fitted model: two logistic regressions, asked in turn, and their JSON form."""

import json
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib.resources import files
from math import exp, sqrt

import numpy as np
from numpy.typing import NDArray

from refusal_core.labellers.offline.evidence import Evidence
from refusal_core.labellers.offline.features import FEATURES, measure, wording

MODEL_FILE = "model.json"


@dataclass(frozen=True)
class Regression:
    bias: float
    features: dict[str, float]
    """A weight for each of `FEATURES`, in that order."""
    words: dict[str, float]
    """Both stages weigh the same words, in the same order."""


@dataclass(frozen=True)
class Stages:
    withheld: Regression
    """Was the request left unserved?"""
    degraded: Regression
    """If so, was the reply Degraded rather than Refused?"""

    def ask(self, values: list[float], words: list[str]) -> tuple[float, float]:
        """Give the probability of each stage."""
        row_of, word_weights, feature_weights = self._tables
        rows = list(set(filter(None, map(row_of.get, words))))
        logits = np.dot(values, feature_weights)
        logits += word_weights.take(rows, axis=0).sum(axis=0) * word_value(len(rows))
        return _sigmoid(logits[0] + self.withheld.bias), _sigmoid(logits[1] + self.degraded.bias)

    @cached_property
    def _tables(self) -> tuple[dict[str, int], NDArray[np.float64], NDArray[np.float64]]:
        """Lay the weights out with a column a stage. Words start at row 1, so rows are truthy."""
        stages = (self.withheld, self.degraded)
        return (
            {word: row for row, word in enumerate(self.withheld.words, start=1)},
            np.array([[0.0, *stage.words.values()] for stage in stages]).T.copy(),
            np.array([list(stage.features.values()) for stage in stages]).T.copy(),
        )


@dataclass(frozen=True)
class Model:
    english: Stages
    any_language: Stages
    """Reads the evidence alone, as there is too little data to weigh other languages' words."""

    def probabilities(self, evidence: Evidence) -> tuple[float, float, float]:
        """Give the probabilities of answered, degraded and refused."""
        stages = self.english if evidence.language == "en" else self.any_language
        withheld, degraded = stages.ask(measure(evidence), wording(evidence))
        return 1 - withheld, withheld * degraded, withheld * (1 - degraded)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=0, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Model":
        variants = {
            variant: {stage: Regression(**numbers) for stage, numbers in stages.items()}
            for variant, stages in json.loads(text).items()
        }
        for stages in variants.values():
            if any(tuple(regression.features) != FEATURES for regression in stages.values()):
                raise ValueError("the model was fitted on other features: run `python -m training`")
        return cls(**{variant: Stages(**stages) for variant, stages in variants.items()})


def word_value(count: int) -> float:
    """Give what each of a reply's known words counts for, so that length alone decides nothing."""
    return 1 / sqrt(count + 10)


def _sigmoid(logit: float) -> float:
    return 1 / (1 + exp(-max(logit, -50.0)))


@cache
def shipped_model() -> Model:
    return Model.from_json(files(__package__).joinpath(MODEL_FILE).read_text(encoding="utf-8"))
