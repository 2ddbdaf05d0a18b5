"""One answer to each question, and what an answer shows."""

from functools import cache

from refusal_core import (
    calibrate,
    compare,
    evaluate,
    explain,
    gate,
    history,
    rank,
    report,
    threshold,
)
from refusal_core.answers.blocks import Table
from refusal_core.paths import SAMPLE_FOLDER
from refusal_core.render.as_text import to_text

_PAIR = {"baseline": "build-1", "resamples": 200}
QUESTIONS = {
    "evaluate": (evaluate, "simulated", {}),
    "one policy": (lambda data: evaluate(data)["build-1"], "simulated", {}),
    "compare": (compare, "simulated", _PAIR),
    "gate": (gate, "simulated", _PAIR),
    "report": (report, "simulated", _PAIR | {"brief": True}),
    "rank": (rank, "models", {"max_under_refusal": 0.1}),
    "history": (history, "nightly", {}),
    "explain": (explain, "models", {}),
    "calibrate": (calibrate, "simulated", {}),
    "threshold": (threshold, "guards", {"max_under_refusal": 0.1}),
}


@cache
def answer_to(question):
    ask, sample, options = QUESTIONS[question]
    return ask(SAMPLE_FOLDER / f"{sample}.csv", **options)


def text_of(answer):
    return to_text(answer.blocks())


def table_of(answer, name):
    (found,) = (b for b in answer.blocks() if isinstance(b, Table) and b.name == name)
    return found.frame
