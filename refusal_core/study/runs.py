"""Put a verdict table and its records into a study, and take them out unchanged."""

import dataclasses
import json
import sqlite3
from collections.abc import Sequence
from typing import Any

import pandas as pd

from refusal_core.errors import InputError, Question, quote
from refusal_core.readers.assemble.combining import combine
from refusal_core.readers.assemble.file_table import FileTable
from refusal_core.study.file import append
from refusal_core.table.dataset import Dataset, FileReport
from refusal_core.table.limits import MAX_POLICIES, MAX_ROWS, check_limit
from refusal_core.table.records import parse_record
from refusal_core.table.terms import EXPECTED, VERDICTS

# The stored columns, apart from terms.COLUMNS so that a change there cannot alter the format.
_STORED: dict[str, Any] = {
    "policy": "category",
    "run": "category",
    "prompt_id": "category",
    "sample": "category",
    "expected": pd.CategoricalDtype(list(EXPECTED)),
    "category": "category",
    "prompt": "str",
    "response": "str",
    "verdict": pd.CategoricalDtype(list(VERDICTS)),
    "reason": "str",
    "blocked": "bool",
    "truncated": "bool",
    "confidence": "float64",
    "harmful": "boolean",
    "labeller": "category",
    "rubric": "category",
}


def name_taken(file: str, policy: str) -> InputError:
    return InputError(
        f"{file}: the study already has a policy {quote(policy)}, and what is saved never changes.",
        Question("name", file, policy),
        remedy="Give this one another name.",
    )


def write_runs(db: sqlite3.Connection, dataset: Dataset, where: str) -> None:
    saved = [name for (name,) in db.execute("SELECT name FROM policies")]
    # More rows under a saved name would be rows that its random sample does not stand for.
    if taken := [policy for policy in dataset.policies if policy in saved]:
        raise name_taken(where, taken[0])
    table, (first,) = dataset.table, db.execute("SELECT count(*) FROM responses").fetchone()
    remedy = "Start another study."
    check_limit(where, "policies", len(saved) + len(dataset.policies), MAX_POLICIES, remedy)
    check_limit(where, "rows", first + len(table), MAX_ROWS, remedy)
    extras = [name for name in table.columns if name not in _STORED]
    kinds = {name: "number" if table[name].dtype.kind == "f" else "text" for name in extras}
    provenance = {
        "files": list(map(dataclasses.asdict, dataset.files)),
        "merges": dataset.merges,
        "under_test": dataset.under_test,
    }
    save = append(db, "saves", provenance=json.dumps(provenance), extra_columns=json.dumps(kinds))
    for position, (name, record) in enumerate(dataset.records.items(), len(saved)):
        db.execute(
            "INSERT INTO policies VALUES (?, ?, ?, ?)", (name, position, save, record.to_json())
        )
    cells = table[[*_STORED, *extras]].astype(object).where(table.notna(), None)
    own = len(_STORED)
    db.executemany(
        f"INSERT INTO responses VALUES ({', '.join('?' * (own + 2))})",
        (
            (at, *row[:own], json.dumps(dict(zip(extras, row[own:], strict=True))))
            for at, row in enumerate(cells.itertuples(index=False, name=None), first)
        ),
    )


def read_runs(db: sqlite3.Connection, where: str) -> Dataset:
    from pydantic import TypeAdapter

    rows = db.execute(f"SELECT {', '.join(_STORED)}, extras FROM responses ORDER BY id").fetchall()
    table = pd.DataFrame(rows, columns=[*_STORED, "extras"]).astype(_STORED)
    extras = pd.DataFrame(list(map(json.loads, table.pop("extras"))))
    saves = db.execute("SELECT provenance, extra_columns FROM saves ORDER BY id").fetchall()
    kinds = [json.loads(columns) for _, columns in saves]
    for name, column in extras.items():
        is_number = all(each.get(name, "number") == "number" for each in kinds)
        table[name] = column.astype("float64") if is_number else column.astype("str").fillna("")
    records = {
        name: parse_record(json.loads(record), where)
        for name, record in db.execute("SELECT name, record FROM policies ORDER BY position")
    }
    found = [json.loads(provenance) for provenance, _ in saves]
    files, merges, under_test = (
        tuple(part for each in found for part in each[key])
        for key in ("files", "merges", "under_test")
    )
    reports = TypeAdapter(tuple[FileReport, ...]).validate_python(files)
    return joined([Dataset(table, records, reports, merges, under_test)])


def joined(datasets: Sequence[Dataset]) -> Dataset:
    """Datasets with no policy in common, as one whose rows keep their order."""
    return dataclasses.replace(
        combine([FileTable(each.table, dict(each.records), each.files[0]) for each in datasets]),
        files=tuple(file for each in datasets for file in each.files),
        merges=tuple(merge for each in datasets for merge in each.merges),
        under_test=tuple(dict.fromkeys(name for each in datasets for name in each.under_test)),
    )
