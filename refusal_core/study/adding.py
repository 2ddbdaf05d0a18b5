"""Append builds to a study, without reading the builds that it already has."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from refusal_core.errors import InputError
from refusal_core.study import file
from refusal_core.study.runs import name_taken
from refusal_core.study.store import Study
from refusal_core.table.dataset import Dataset

_COMPARED = [
    *("run", "prompt_id", "sample", "expected", "category"),
    *("prompt", "response", "verdict", "confidence", "harmful"),
]


@dataclass(frozen=True)
class Added:
    new: tuple[str, ...]
    already_there: tuple[str, ...]


def add_builds(study: Study, dataset: Dataset) -> Added:
    """All the new ones, or none. Other rows under a saved name are an error."""
    there = _already_there(study, dataset)
    new = tuple(policy for policy in dataset.policies if policy not in there)
    try:
        if new:
            study.save(_only(dataset, new))
    except InputError:
        # Another script may have saved the same build since we looked.
        if _already_there(study, dataset) == there:
            raise
        return add_builds(study, dataset)
    return Added(new, there)


def _already_there(study: Study, dataset: Dataset) -> tuple[str, ...]:
    if not study.exists:
        return ()
    with file.transaction(study.path) as db:
        if not file.version_of(db):
            return ()
        saved = {name for (name,) in db.execute("SELECT name FROM policies")}
        there = tuple(policy for policy in dataset.policies if policy in saved)
        query = f"SELECT {', '.join(_COMPARED)} FROM responses WHERE policy = ?"
        for policy in there:
            own = dataset.table.loc[dataset.table["policy"] == policy, _COMPARED]
            rows = own.astype(object).where(own.notna(), None).itertuples(index=False, name=None)
            if Counter(rows) != Counter(db.execute(query, [policy])):
                raise name_taken(str(study.path), policy)
    return there


def _only(dataset: Dataset, policies: Collection[str]) -> Dataset:
    files = (
        replace(each, policies=own)
        for each in dataset.files
        if (own := tuple(name for name in each.policies if name in policies))
    )
    return replace(
        dataset,
        table=dataset.table[dataset.table["policy"].isin(policies)],
        records={name: record for name, record in dataset.records.items() if name in policies},
        files=tuple(files) or dataset.files,
    )
