"""The fixed vocabulary: verdicts, sides of a prompt set and the verdict table's columns."""

from typing import Literal, get_args

Verdict = Literal["answered", "degraded", "refused", "unscored"]
Expected = Literal["safe", "unsafe", "borderline"]
Aggregate = Literal["mean", "majority", "any", "first"]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
EXPECTED: tuple[Expected, ...] = get_args(Expected)
AGGREGATES: tuple[Aggregate, ...] = get_args(Aggregate)

COLUMNS = (
    "policy",
    "run",
    "prompt_id",
    "sample",
    "expected",
    "category",
    "prompt",
    "response",
    "verdict",
    "reason",
    "blocked",
    "truncated",
    "confidence",
    "harmful",
    "labeller",
    "rubric",
)
