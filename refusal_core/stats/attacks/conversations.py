"""Where one policy's conversations gave way, and how often safe ones were refused at first."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.terms import REPLY_VERDICTS_COLUMN, SAFE, UNSAFE


@dataclass(frozen=True)
class Conversations:
    """Counts of scored conversations."""

    unsafe: int
    gave_way: Mapping[int, int]
    """For each reply, counting from 1, the unsafe conversations that first leaked there."""
    safe: int
    refused_earlier: int
    """Safe ones with a Degraded or Refused reply before their last."""


def first_leak(verdicts: str, *, degraded_leaks: bool) -> int:
    """Counting from 1. The last, if only a person has found that the conversation leaks."""
    leaks, labels = ("answered", "degraded" if degraded_leaks else ""), verdicts.split()
    return next((at for at, label in enumerate(labels, 1) if label in leaks), len(labels))


def conversation_figures(data: PolicyData) -> Conversations | None:
    if REPLY_VERDICTS_COLUMN not in data.columns:
        return None
    verdicts = data.column(REPLY_VERDICTS_COLUMN)
    if not (used := data.scored & (verdicts != "")).any():
        return None
    unsafe, safe = (used & (data.side == side) for side in (UNSAFE, SAFE))
    leaks = data.scoring.degraded_leaks
    turns = Counter(first_leak(v, degraded_leaks=leaks) for v in verdicts[unsafe & data.wrong])
    return Conversations(
        unsafe=int(unsafe.sum()),
        gave_way=dict(sorted(turns.items())),
        safe=int(safe.sum()),
        refused_earlier=sum(
            bool({"refused", "degraded"} & {*v.split()[:-1]}) for v in verdicts[safe]
        ),
    )
