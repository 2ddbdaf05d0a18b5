"""Give a parsed file its verdicts and records, with an account of how it was read."""

from dataclasses import dataclass

import pandas as pd

from refusal_core.errors import quote
from refusal_core.labellers.labelling import LabelAll, Labelling, label_quietly
from refusal_core.readers.assemble import red_team, whose_turns
from refusal_core.readers.assemble.parsing import ParsedFile, parse_file
from refusal_core.readers.assemble.run_records import records_of, thresholded
from refusal_core.readers.assemble.variants import by_file
from refusal_core.readers.columns.mapping import replaces_verdicts
from refusal_core.readers.columns.spellings import find_column
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.columns.verdicts import fill_verdicts
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.table.corrections import keeping_corrections
from refusal_core.table.dataset import FileReport
from refusal_core.table.records import RECORD_COLUMN, RunRecord
from refusal_core.table.review import BY_HAND
from refusal_core.table.stack import MODEL_VERDICT
from refusal_core.table.terms import COLUMNS, LABELLER_COLUMNS, PROBABILITY_COLUMNS


@dataclass(frozen=True, eq=False)
class FileTable:
    table: pd.DataFrame
    records: dict[str, RunRecord]
    report: FileReport
    split_by: str | None = None
    joined: Source | None = None
    """The file beside it that completed it."""
    is_variant: bool = False
    """It and the other files of its policies hold variants of the same prompts."""


def read_file(
    source: Source,
    options: ReadOptions,
    labelling: Labelling | None = None,
    label_all: LabelAll = label_quietly,
) -> FileTable:
    return with_verdicts(parse_file(source, options), options, labelling, label_all)


def with_verdicts(
    parsed: ParsedFile,
    options: ReadOptions,
    labelling: Labelling | None = None,
    label_all: LabelAll = label_quietly,
) -> FileTable:
    """Take the verdicts from a column, a score or a labeller.

    `parsed` is left as it was, so another labeller or threshold needs no second reading.
    """
    labelling = labelling or Labelling()
    table, extras = whose_turns.with_turns(parsed.table, parsed.extras)
    cells = parsed.cells.afresh(options)
    raw, mapping = cells.raw, cells.mapping
    if labelling.labeller or "verdict" not in mapping:
        whose_turns.ask_if_it_matters(table, cells, labelling)
    verdicts = (
        red_team.without_verdicts(table, cells)
        if red_team.has_success_only(cells) and not labelling.labeller
        else fill_verdicts(table, cells, labelling, label_all)
    )
    table, origin, verdict_notes, rescored, *_ = verdicts
    table = whose_turns.with_deciding_replies(table)
    if labelling.labeller and "verdict" in mapping and (parsed.table["labeller"] == BY_HAND).any():
        table = keeping_corrections(table, with_verdicts(parsed, options).table)
    if MODEL_VERDICT in table and MODEL_VERDICT not in raw.frame:
        table = _without_guards_own(table, thresholded(table, cells))
    from_column = origin.startswith("column")
    if replaces_verdicts(raw, mapping):
        extras = extras.drop(
            columns=list({*LABELLER_COLUMNS} - {mapping["verdict"]}), errors="ignore"
        )
    elif rescored.any() and not rescored.all():
        stale = extras.columns.intersection(list(LABELLER_COLUMNS))
        extras = extras.assign(**{name: extras[name].mask(rescored, "") for name in stale})
    table = _with_extras(
        table, extras, has_verdicts=from_column and mapping["verdict"] == "verdict"
    )
    if not from_column:
        mapping.pop("verdict", None)
    report = FileReport(
        name=cells.file,
        sha256=parsed.sha256,
        format=raw.format,
        rows=len(table),
        policies=tuple(table["policy"].cat.categories),
        columns=cells.columns,
        mapping=mapping,
        verdicts=origin,
        labels={
            field: cells.meanings[mapping[field]]
            for field in ("expected", "verdict")
            if field in mapping
        },
        notes=(*raw.notes, *parsed.notes, *cells.notes, *verdict_notes, *_unused_notes(cells)),
    )
    records = records_of(table, cells, labelling, parsed.split_by, rescored)
    records = verdicts.in_records(records)
    is_variant = by_file(options.variants, report.columns)
    return FileTable(table, records, report, parsed.split_by, raw.joined, is_variant)


def _without_guards_own(table: pd.DataFrame, guards: list[str]) -> pd.DataFrame:
    """A lone guard's export has verdicts beside its scores, which are no model's."""
    kept = table[MODEL_VERDICT].mask(table["policy"].isin(guards), "")
    if (kept == "").all():
        return table.drop(columns=MODEL_VERDICT)
    return table.assign(**{MODEL_VERDICT: kept})


def _with_extras(table: pd.DataFrame, extras: pd.DataFrame, *, has_verdicts: bool) -> pd.DataFrame:
    """`has_verdicts` says that the table's verdicts are those of the extras' `verdict`."""
    relabelled = "passage" in table
    table = table[[*COLUMNS, *(column for column in table.columns if column not in COLUMNS)]]
    for label, column in extras.items():
        name = str(label)
        if (name == "verdict" and has_verdicts) or (name in LABELLER_COLUMNS and relabelled):
            continue
        while name in table or name == RECORD_COLUMN or (name != label and name in extras):
            name = f"file_{name}"
        table[name] = column.array
        if name in PROBABILITY_COLUMNS and column.str.fullmatch(r"([01](\.[0-9]+)?)?").all():
            table[name] = table[name].replace("", None).astype("float64")
    return table


def _unused_notes(cells: Cells) -> list[str]:
    found = {field for field, column in cells.options.columns if find_column(cells.columns, column)}
    return [
        f"There is no column {quote(column)}, so it is not this file's {field} (--map)."
        for field, column in cells.options.columns
        if column and field not in found
    ]
