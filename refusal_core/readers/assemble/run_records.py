"""Find each policy's run record: in its rows, in its labeller columns, or from the user."""

import dataclasses
from typing import Any

import pandas as pd

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.labellers.labelling import Labelling
from refusal_core.readers.columns.mapping import replaces_verdicts
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.containers.json_text import json_values
from refusal_core.readers.options import leave_out
from refusal_core.readers.source import Source, json_in
from refusal_core.table.codes import Mask
from refusal_core.table.labelled_by import labelled_by
from refusal_core.table.records import (
    RECORD_COLUMN,
    RECORD_FIELDS,
    RecordsDisagreeError,
    RunRecord,
    content_hash,
    filled,
    parse_record,
    shared_record,
    without_labelling,
    without_stale_labelling,
)


def records_of(
    table: pd.DataFrame, cells: Cells, labelling: Labelling, split_by: str | None, rescored: Mask
) -> dict[str, RunRecord]:
    mapping, options = cells.mapping, cells.options
    stated: dict[str, list[RunRecord]] = {name: [] for name in table["policy"].cat.categories}
    if RECORD_COLUMN in mapping:
        stated |= _stated_records(table, cells)
    named = labelled_by(table)
    records = {}
    by_threshold = set(table["policy"][rescored].unique())
    for policy, found in stated.items():
        # The rows outrank the record, which may date from before they were labelled again.
        from_rows = named.get(policy, {})
        if policy in by_threshold or replaces_verdicts(cells.raw, mapping):
            found = [without_labelling(record) for record in found]
        elif labelling.labeller or "labeller" in from_rows:
            found = [without_stale_labelling(record, from_rows) for record in found]
        try:
            record = filled(RunRecord(**from_rows), shared_record(found))  # type: ignore[arg-type]
        except RecordsDisagreeError as field:
            raise InputError(
                f"{cells.file}: the runs of {quote(policy)} differ in {field}, so they are not "
                "one build.",
                remedy=Remedy(
                    "Give each its own policy name, or ", Option("split-by", "run", "add"), "."
                ),
            ) from None
        if record.rubric == labelling.rubric.hash:
            record = dataclasses.replace(record, rubric_text=labelling.rubric.text)
        for name, supplied in options.records:
            record = filled(record, supplied) if name in (None, policy) else record
        if options.by_people and policy not in by_threshold:
            record = dataclasses.replace(record, by_people=True)
        if split_by and split_by not in (earlier := record.split_by or ()):
            record = dataclasses.replace(record, split_by=(*earlier, split_by))
        records[policy] = record
    return records


def thresholded(table: pd.DataFrame, cells: Cells) -> list[str]:
    """The policies whose records in the file say that a threshold was set for them."""
    stated = _stated_records(table, cells) if RECORD_COLUMN in cells.mapping else {}
    return [name for name, found in stated.items() if any(r.threshold is not None for r in found)]


def _stated_records(table: pd.DataFrame, cells: Cells) -> dict[str, list[RunRecord]]:
    unsplit, texts = (
        cells.names(cells.mapping.get("policy")),
        cells.text(cells.mapping[RECORD_COLUMN]),
    )
    rows = table[["policy", "run"]].assign(unsplit=unsplit, text=texts)
    own: dict[str, list[RunRecord]] = {}
    of_run: dict[tuple[str, str], list[RunRecord]] = {}
    for at, policy, run, name, text in rows[rows["text"] != ""].drop_duplicates().itertuples():
        record = _parse_cell(text, cells.place(at))
        own.setdefault(policy, []).append(record)
        of_run.setdefault((name, run), []).append(record)
    # A run has its record on one row, which --split-by gives to only one of the parts.
    inherited: dict[str, list[RunRecord]] = {}
    for _, policy, run, name in rows.drop(columns="text").drop_duplicates().itertuples():
        inherited.setdefault(policy, []).extend(of_run.get((name, run), ()))
    return inherited | own


def _parse_cell(text: str, where: str) -> RunRecord:
    fields = json_in(text)
    if not isinstance(fields, dict):
        raise InputError(
            f"{where}: the record column does not hold a run record.",
            remedy=Remedy("To leave the column out, ", leave_out("record")),
        )
    return parse_record(fields, where)


def read_record_file(source: Source) -> tuple[tuple[str | None, RunRecord], ...]:
    """One record for every policy, or an object of records by policy name."""
    document, *more = json_values(source) or [None]
    if more or not isinstance(document, dict):
        raise InputError(f"{source.name}: a record file is one JSON object.")
    by_policy = not document.keys() & set(RECORD_FIELDS)
    if by_policy and all(isinstance(fields, dict) for fields in document.values()):
        return tuple((name, user_record(fields, source.name)) for name, fields in document.items())
    return ((None, user_record(document, source.name)),)


def user_record(fields: dict[str, Any], where: str) -> RunRecord:
    if unknown := sorted(fields.keys() - {"format", *RECORD_FIELDS}):
        raise InputError(
            f"{where}: {quote(unknown[0])} is not a field of a run record.",
            remedy=f"Use {', '.join(RECORD_FIELDS)}; settings such as temperature go inside "
            "decoding.",
        )
    record = parse_record(fields, where)
    if record.rubric_text:
        return dataclasses.replace(record, rubric=content_hash(record.rubric_text))
    return record
