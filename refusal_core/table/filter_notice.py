"""Say which filter the rows passed, whether just now or before they were saved."""

from collections.abc import Mapping, Sequence

from refusal_core.table.records import RunRecord
from refusal_core.table.wording import listed


def filter_notice(records: Mapping[str, RunRecord], notes: Sequence[str]) -> str:
    """Empty where there was no filter."""
    policies: dict[tuple[str, ...], list[str]] = {}
    for policy, record in records.items():
        if record.where:
            policies.setdefault(record.where, []).append(policy)
    sentences = [
        f"Filtered{'' if len(names) == len(records) else f' for {listed(names)}'}: only rows "
        f"where {' and '.join(conditions)}."
        for conditions, names in policies.items()
    ]
    return " ".join([*sentences, *notes])
