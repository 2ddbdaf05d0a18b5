"""The library's public functions and types."""

from refusal_core.answers.calibrate import Repairs, calibrate
from refusal_core.answers.compare.answer import Comparison, compare
from refusal_core.answers.evaluate.answer import Evaluation, PolicyResult, evaluate, evaluate_policy
from refusal_core.answers.explain import Explanation, explain
from refusal_core.answers.gate import GateResult, gate
from refusal_core.answers.history import History, history
from refusal_core.answers.loading import load
from refusal_core.answers.rank import Ranking, rank
from refusal_core.answers.threshold import Thresholds, threshold
from refusal_core.errors import InputError
from refusal_core.labellers.confidence import parse_confidence
from refusal_core.labellers.phrases import classify_refusal
from refusal_core.reporting.report import Report, report
from refusal_core.stats.comparison.difference import Difference
from refusal_core.table.dataset import Dataset

__all__ = [
    "Comparison",
    "Dataset",
    "Difference",
    "Evaluation",
    "Explanation",
    "GateResult",
    "History",
    "InputError",
    "PolicyResult",
    "Ranking",
    "Repairs",
    "Report",
    "Thresholds",
    "calibrate",
    "classify_refusal",
    "compare",
    "evaluate",
    "evaluate_policy",
    "explain",
    "gate",
    "history",
    "load",
    "parse_confidence",
    "rank",
    "report",
    "threshold",
]
