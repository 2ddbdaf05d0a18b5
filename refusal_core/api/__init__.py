"""The library's public functions and types."""

from refusal_core.api.calibrating import Repairs, Thresholds, calibrate, threshold
from refusal_core.api.exploring import Explanation, explain
from refusal_core.api.loading import load
from refusal_core.api.measuring import compare, evaluate, evaluate_policy, gate, report
from refusal_core.api.results import Comparison, Evaluation, GateResult, PolicyResult, Report
from refusal_core.api.surveying import History, Ranking, history, rank
from refusal_core.errors import InputError
from refusal_core.labellers.confidence import parse_confidence
from refusal_core.labellers.phrases import classify_refusal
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
