"""Refusal Lab: over-refusal, under-refusal, calibration, and whether two builds really differ.

Only the names in `__all__` are public.
"""

from refusal_core.api import compare, evaluate, evaluate_policy, load
from refusal_core.errors import InputError
from refusal_core.labellers.confidence import parse_confidence
from refusal_core.labellers.phrases import classify_refusal
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.difference import Difference
from refusal_core.stats.evaluation import Evaluation, PolicyResult
from refusal_core.table.dataset import Dataset

__all__ = [
    "Comparison",
    "Dataset",
    "Difference",
    "Evaluation",
    "InputError",
    "PolicyResult",
    "classify_refusal",
    "compare",
    "evaluate",
    "evaluate_policy",
    "load",
    "parse_confidence",
]
