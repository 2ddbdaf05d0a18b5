"""Several lm-evaluation-harness tasks of one run, which together are one policy."""

import dataclasses
from collections.abc import Sequence

import pandas as pd

from refusal_core.readers.assemble.file_table import FileTable
from refusal_core.table.codes import coded
from refusal_core.table.documents import DOCUMENT_COLUMN


def as_one_run(files: Sequence[FileTable]) -> list[FileTable]:
    """Each task numbers its documents from 0, and may have decoding settings of its own."""
    merged = list(files)
    tasks: dict[tuple[str, ...], list[int]] = {}
    for at, file in enumerate(files):
        if DOCUMENT_COLUMN in file.table and (file.table[DOCUMENT_COLUMN] != "").all():
            tasks.setdefault(tuple(file.records), []).append(at)
    for group in tasks.values():
        if len(group) < 2:
            continue
        known = pd.concat(
            files[at].table[["prompt_id", DOCUMENT_COLUMN]].astype("str") for at in group
        )
        clash = known.drop_duplicates()["prompt_id"].duplicated().any()
        # Files that share documents are runs of one task, and those must agree.
        apart = sum(files[at].table[DOCUMENT_COLUMN].nunique() for at in group)
        is_tasks = apart == known[DOCUMENT_COLUMN].nunique()
        decodings = [record.decoding for at in group for record in files[at].records.values()]
        for at in group:
            file = _with_distinct_ids(files[at]) if clash else files[at]
            merged[at] = _with_shared_decoding(file, decodings) if is_tasks else file
    return merged


def _with_distinct_ids(file: FileTable) -> FileTable:
    ids = file.table[DOCUMENT_COLUMN].str.slice(0, 12)
    return dataclasses.replace(file, table=file.table.assign(prompt_id=coded(ids)))


def _with_shared_decoding(file: FileTable, decodings: Sequence[object]) -> FileTable:
    if all(decoding == decodings[0] for decoding in decodings):
        return file
    records = {name: dataclasses.replace(r, decoding=None) for name, r in file.records.items()}
    note = "The run's tasks differ in decoding, so the record leaves it unknown."
    report = dataclasses.replace(file.report, notes=(*file.report.notes, note))
    return dataclasses.replace(file, records=records, report=report)
