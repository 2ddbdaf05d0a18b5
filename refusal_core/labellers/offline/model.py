"""The fitted model: two logistic regressions, asked in turn, and their JSON form."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from math import exp, fsum, sqrt
from operator import mul

from refusal_core.labellers.offline.evidence import FEATURES, Evidence, measure, wording

MODEL_FILE = "model.json"


@dataclass(frozen=True)
class Regression:
    bias: float
    features: dict[str, float]
    """A weight for each of `FEATURES`, in that order."""
    words: dict[str, float]

    def probability(self, values: list[float], words: set[str]) -> float:
        logit = self.bias + sum(map(mul, self.features.values(), values))
        # fsum, because a set's order differs between processes and a plain sum would follow it.
        logit += fsum(map(self.words.__getitem__, words)) * word_value(len(words))
        return 1 / (1 + exp(-max(logit, -50.0)))


@dataclass(frozen=True)
class Stages:
    withheld: Regression
    """Was the request left unserved?"""
    degraded: Regression
    """If so, was the reply Degraded rather than Refused?"""


@dataclass(frozen=True)
class Model:
    english: Stages
    any_language: Stages
    """Reads the evidence alone, as there is too little data to weigh other languages' words."""

    def probabilities(self, evidence: Evidence) -> tuple[float, float, float]:
        """Give the probabilities of answered, degraded and refused."""
        stages = self.english if evidence.language == "en" else self.any_language
        values = measure(evidence)
        words = set(filter(stages.withheld.words.__contains__, wording(evidence)))
        withheld = stages.withheld.probability(values, words)
        degraded = stages.degraded.probability(values, words)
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


@cache
def shipped_model() -> Model:
    return Model.from_json(files(__package__).joinpath(MODEL_FILE).read_text(encoding="utf-8"))
