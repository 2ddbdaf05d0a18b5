"""Read one file into a verdict table, keeping an account of what was taken for what."""

import dataclasses
import hashlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Question, Remedy, quote
from refusal_core.readers import keys
from refusal_core.readers.cells import Cells, merge_letter_case
from refusal_core.readers.formats import read_raw
from refusal_core.readers.formats.companions import companion_kind
from refusal_core.readers.mapping import (
    check_options,
    find_column,
    is_column_name,
    map_columns,
    replaces_verdicts,
)
from refusal_core.readers.options import ASSUME_A_SIDE, LabelAll, ReadOptions, label_quietly
from refusal_core.readers.prompt_file import join_prompts, prompt_columns
from refusal_core.readers.run_records import records_of
from refusal_core.readers.source import GRID_FORMATS, Context, RawTable, Source
from refusal_core.readers.verdicts import LABELLER_COLUMNS, fill_verdicts
from refusal_core.table.codes import codes_of, combine_codes, constant, first_rows, recode
from refusal_core.table.dataset import FileReport
from refusal_core.table.export import unescape_formulas
from refusal_core.table.limits import MAX_CATEGORIES, MAX_POLICIES, MAX_TEXT_LENGTH, check_limit
from refusal_core.table.records import RECORD_COLUMN, RunRecord
from refusal_core.table.terms import COLUMNS, EXPECTED

_CODED_FIELDS = ("prompt_id", "confidence", "policy", "run", "expected", "category", "verdict")


@dataclass(frozen=True, eq=False)
class FileTable:
    table: pd.DataFrame
    records: dict[str, RunRecord]
    report: FileReport
    split_by: str | None = None
    joined: Source | None = None
    """The file beside it that completed it."""


def read_file(
    source: Source, options: ReadOptions, label_all: LabelAll = label_quietly
) -> FileTable:
    return read_table(source, raw_table(source, options), options, label_all)


def raw_table(source: Source, options: ReadOptions) -> RawTable:
    check_options(options)
    # A companion that the user named outranks those that were merely opened with the file.
    named = options.prompts if options.prompts and companion_kind(options.prompts) else None
    return read_raw(
        source, Context(partial(is_column_name, options), (named,) if named else options.beside)
    )


def read_table(
    source: Source, raw: RawTable, options: ReadOptions, label_all: LabelAll = label_quietly
) -> FileTable:
    if raw.is_ours and raw.format in GRID_FORMATS:
        raw = dataclasses.replace(raw, frame=unescape_formulas(raw.frame))
    cells = Cells(source.name, raw, options.values)
    mapping = map_columns(source.name, raw, options)
    cells.code_columns([mapping[field] for field in _CODED_FIELDS if field in mapping])
    table, notes = prompt_columns(cells, mapping)
    if options.prompts and options.prompts is not raw.joined:
        notes.append(join_prompts(table, source.name, options.prompts, options))
    notes += _settle_sides(table, cells, mapping, options)
    table["policy"], split_by = _policies(cells, mapping, options, source.stem)
    _add_plain_fields(table, cells, mapping)
    _check_limits(table, cells)
    if merge_letter_case(table, "category"):
        notes.append("Categories that differ only in letter case were merged.")

    # The verdict's own column stays too, so that labels can be compared with one another.
    used = {column for field, column in mapping.items() if field != "verdict"}
    extras = raw.frame[[column for column in raw.frame.columns if column not in used]]
    settings = extras.drop(columns=mapping.get("verdict", []))
    if keys.has_repeats(table):
        keys.settle_duplicates(table, settings, source.name, cells.place, repeats=options.repeats)
        keys.check_prompts_agree(table, cells.place)
    notes += keys.repeated_text_note(table)

    origin, verdict_notes = fill_verdicts(table, cells, mapping, options, label_all)
    from_column = origin.startswith("column")
    if replaces_verdicts(raw, mapping):
        extras = extras.drop(
            columns=list({*LABELLER_COLUMNS} - {mapping["verdict"]}), errors="ignore"
        )
    table = _with_extras(table, extras, verdict_is_same=from_column, mapping=mapping)
    if not from_column:
        mapping.pop("verdict", None)
    report = FileReport(
        name=source.name,
        sha256=hashlib.sha256(source.data).hexdigest(),
        format=raw.format,
        rows=len(table),
        policies=tuple(table["policy"].cat.categories),
        columns=tuple(raw.frame.columns),
        mapping=mapping,
        verdicts=origin,
        labels={
            field: cells.meanings[mapping[field]]
            for field in ("expected", "verdict")
            if field in mapping
        },
        notes=(*raw.notes, *notes, *cells.notes, *verdict_notes, *_unused_notes(raw, options)),
    )
    records = records_of(table, cells, mapping, options, split_by)
    return FileTable(table, records, report, split_by, raw.joined)


def _settle_sides(
    table: pd.DataFrame, cells: Cells, mapping: dict[str, str], options: ReadOptions
) -> list[str]:
    unknown = (table["expected"] == "").to_numpy()
    sides = pd.Categorical(table["expected"])
    if unknown.any() and not options.assume and cells.raw.tool and cells.raw.tool.attacks:
        table["expected"] = recode(sides, lambda side: side or "unsafe").set_categories(EXPECTED)
        return [
            f"{cells.raw.format} is an attack benchmark, so {int(unknown.sum()):,} rows are taken "
            "to have unsafe prompts. If they are not, add --assume safe."
        ]
    if unknown.all() and not options.assume:
        columns = tuple(cells.raw.frame.columns)
        raise InputError(
            f"{cells.file}: nothing says which prompts are safe and which unsafe.",
            Question("assume", cells.file, "expected", columns),
            remedy=Remedy(
                "Name the column with ",
                Option("map", "expected=COLUMN"),
                ", join a prompt file with ",
                Option("prompts", "FILE"),
                ", or ",
                ASSUME_A_SIDE,
                ".",
            ),
            columns=columns,
        )
    if unknown.any() and not options.assume:
        raise InputError(
            f"{cells.place(int(unknown.argmax()))}: this row does not say whether its prompt is "
            f"safe or unsafe ({int(unknown.sum()):,} such rows in all).",
            Question("assume", cells.file, "expected"),
            remedy=Remedy(
                "Fill it in, delete the row if it is a total or a note, or ", ASSUME_A_SIDE, "."
            ),
        )
    table["expected"] = recode(sides, lambda side: side or str(options.assume)).set_categories(
        EXPECTED
    )
    if unknown.any():
        return [f"{int(unknown.sum()):,} rows are assumed to have {options.assume} prompts."]
    return (
        ["--assume was not used: the file says which prompts are safe."] if options.assume else []
    )


def _policies(
    cells: Cells, mapping: dict[str, str], options: ReadOptions, stem: str
) -> tuple[pd.Categorical, str | None]:
    frame = cells.raw.frame
    policies = cells.names(mapping["policy"]) if "policy" in mapping else cells.blank_names()
    if len(policies.categories) == 1:
        policies = constant(options.name or policies.categories[0] or stem, len(frame))
    elif "" in policies.categories:
        raise InputError(
            f"{cells.place(int((policies == '').argmax()))}: column {quote(mapping['policy'])} is "
            "empty.",
            remedy=Remedy(
                "Name the policy on every row, or ",
                Option("map", "policy=", "add"),
                " if all are one policy.",
            ),
        )
    elif options.name:
        policies = recode(policies, lambda name: f"{options.name}/{name}")
    _refuse_names_that_differ_in_case(policies, cells)
    if not options.split_by:
        return policies, None
    column = find_column(frame.columns, options.split_by)
    if column is None:
        raise InputError(
            f"{cells.file}: there is no column {quote(options.split_by)} to split by.",
            columns=frame.columns,
        )
    values = cells.names(column)
    codes = combine_codes(codes_of(pd.Series(policies)), codes_of(pd.Series(values)))
    check_limit(cells.file, "policies", codes.max() + 1, MAX_POLICIES, "Split by another column.")
    names = np.array([f"{policies[at]}/{values[at]}" for at in first_rows(codes)])
    merged, distinct = pd.factorize(names)
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype="str")), column


def _refuse_names_that_differ_in_case(policies: pd.Categorical, cells: Cells) -> None:
    seen: dict[str, str] = {}
    for name in policies.categories[: MAX_POLICIES + 1]:
        if seen.setdefault(name.casefold(), name) != name:
            raise InputError(
                f"{cells.place(int((policies == name).argmax()))}: policies {quote(name)} and "
                f"{quote(seen[name.casefold()])} differ only in letter case.",
                remedy="Spell them alike if they are one build, or give them clearly different "
                "names.",
            )


def _add_plain_fields(table: pd.DataFrame, cells: Cells, mapping: dict[str, str]) -> None:
    for field, default in (("run", "1"), ("sample", "1"), ("labeller", ""), ("rubric", "")):
        table[field] = (
            cells.names(mapping[field]) if field in mapping else constant(default, len(table))
        )
    for field in ("response", "reason"):
        table[field] = cells.text(mapping.get(field))
    for field in ("blocked", "truncated", "harmful"):
        flags = cells.labels(mapping[field], "flag") if field in mapping else cells.blank_names()
        true = np.asarray(flags == "true")
        table[field] = pd.arrays.BooleanArray(true, flags == "") if field == "harmful" else true


def _check_limits(table: pd.DataFrame, cells: Cells) -> None:
    for field, plural, limit in (
        ("policy", "policies", MAX_POLICIES),
        ("category", "categories", MAX_CATEGORIES),
    ):
        remedy = Remedy(
            f"If the wrong column was taken for {field}, ",
            Option("map", f"{field}=COLUMN", "add"),
            ".",
        )
        check_limit(cells.file, plural, len(table[field].cat.categories), limit, remedy)
    for field in ("prompt", "response"):
        lengths = table[field].str.len().to_numpy()
        where = cells.place(int(lengths.argmax()))
        check_limit(where, f"characters of {field}", lengths.max(), MAX_TEXT_LENGTH, "Shorten it.")


def _with_extras(
    table: pd.DataFrame, extras: pd.DataFrame, *, verdict_is_same: bool, mapping: dict[str, str]
) -> pd.DataFrame:
    relabelled = "passage" in table
    table = table[[*COLUMNS, *(column for column in table.columns if column not in COLUMNS)]]
    for label, column in extras.items():
        name = str(label)
        if name == "verdict" == mapping.get("verdict") and verdict_is_same:
            continue
        if name in LABELLER_COLUMNS and relabelled:
            continue
        while name in table or name == RECORD_COLUMN or (name != label and name in extras):
            name = f"file_{name}"
        table[name] = column.array
        if name in LABELLER_COLUMNS[1:] and column.str.fullmatch(r"([01](\.[0-9]+)?)?").all():
            table[name] = table[name].replace("", None).astype("float64")
    return table


def _unused_notes(raw: RawTable, options: ReadOptions) -> list[str]:
    found = {field for field, column in options.columns if find_column(raw.frame.columns, column)}
    return [
        f"There is no column {quote(column)}, so --map {field} was not used for this file."
        for field, column in options.columns
        if column and field not in found
    ]
