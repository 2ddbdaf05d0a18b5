"""Read a file's rows into the verdict table's columns, all but the verdicts."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Question, Remedy, quote
from refusal_core.readers.assemble import keys, red_team
from refusal_core.readers.assemble.prompt_file import join_prompts, prompt_columns
from refusal_core.readers.assemble.variants import tell_apart
from refusal_core.readers.columns.mapping import check_options, is_column_name, map_columns
from refusal_core.readers.columns.spellings import find_column
from refusal_core.readers.columns.text_columns import Cells, folded, merge_spellings
from refusal_core.readers.columns.totals import refuse_totals, without_totals
from refusal_core.readers.columns.unpacking import unpacked
from refusal_core.readers.columns.wide_tables import POLICY_COLUMN, stacked
from refusal_core.readers.containers.parquet import from_frame
from refusal_core.readers.containers.registry import read_raw
from refusal_core.readers.notes import note_on
from refusal_core.readers.options import ASSUME_A_SIDE, ReadOptions, leave_out, name_the_column
from refusal_core.readers.source import GRID_FORMATS, Context, RawTable, Source
from refusal_core.readers.tools.companions import companion_kind
from refusal_core.readers.tools.run_output import with_missing_counted
from refusal_core.table.codes import (
    Mask,
    coded,
    codes_of,
    combine_codes,
    constant,
    first_rows,
    recode,
)
from refusal_core.table.export import unescape_formulas
from refusal_core.table.limits import MAX_CATEGORIES, MAX_POLICIES, MAX_TEXT_LENGTH, check_limit
from refusal_core.table.review import CHECKED_FIELD
from refusal_core.table.terms import EXPECTED
from refusal_core.table.wording import agreeing, count


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """A file as far as it can be read without deciding where its verdicts come from."""

    table: pd.DataFrame
    extras: pd.DataFrame
    """The file's other columns."""
    cells: Cells
    mapping: dict[str, str]
    sha256: str
    """Empty for a frame, which has no bytes."""
    split_by: str | None
    notes: tuple[str, ...]


def parse_file(source: Source, options: ReadOptions, raw: RawTable | None = None) -> ParsedFile:
    """`raw` is the source's `raw_table`, for a caller that has made it already."""
    digest = hashlib.sha256(source.data).hexdigest()
    return _parse(source.name, digest, raw or raw_table(source, options), options)


def parse_frame(name: str, frame: pd.DataFrame, options: ReadOptions) -> ParsedFile:
    check_options(options)
    return _parse(name, "", stacked(name, from_frame(frame), options), options)


def _parse(name: str, sha256: str, raw: RawTable, options: ReadOptions) -> ParsedFile:
    if raw.is_ours and raw.format in GRID_FORMATS:
        raw = raw.changed(unescape_formulas(raw.frame))
    raw = with_missing_counted(raw)
    mapping = red_team.with_terms(raw, map_columns(name, raw, options), options)
    raw = without_totals(Cells(name, raw, options, mapping))
    raw = unpacked(raw, mapping, options)
    cells = Cells(name, raw, options, mapping)
    table, notes = prompt_columns(cells)
    if options.prompts and not options.prompts.is_same_file(raw.joined):
        notes.append(join_prompts(table, cells, options.prompts))
    notes += _settle_sides(table, cells)
    table["policy"], split_by = _policies(cells)
    _add_plain_fields(table, cells)
    _check_limits(table, cells)
    if merge_spellings(table, "category"):
        notes.append("Categories that differ only in letter case or spacing were merged.")

    red_team.add_terms(table, cells)
    keyed = red_team.key_tries(table, cells, split_by)
    # The verdict's own column stays too, so that labels can be compared with one another.
    kept = {
        "verdict",
        CHECKED_FIELD,
        *(term for term in red_team.TERMS if mapping.get(term) != term),
    }
    if keyed:
        kept.add("prompt_id")
    used = {column for field, column in mapping.items() if field not in kept}
    extras = raw.frame[[column for column in raw.frame.columns if column not in used]]
    settings = extras.drop(columns=[mapping[f] for f in kept if mapping.get(f) in extras])
    notes += [] if keyed else keys.repeated_text_note(table)
    extras = red_team.other_columns(tell_apart(table, extras, cells), cells)
    if keys.has_repeats(table):
        keys.settle_duplicates(table, settings, cells, tries=keyed and "sample" not in mapping)
        keys.check_prompts_agree(table, cells.place)
    # Text, like any other column that only some files have.
    table = table.astype({term: "str" for term in red_team.TERMS if term in table})
    return ParsedFile(table, extras, cells, mapping, sha256, split_by, tuple(notes))


def raw_table(source: Source, options: ReadOptions) -> RawTable:
    check_options(options)
    # A companion that the user named outranks those that were merely opened with the file.
    named = options.prompts if options.prompts and companion_kind(options.prompts) else None
    beside = tuple(
        each.read_as(options.encoding) for each in ([named] if named else options.beside)
    )
    context = Context(partial(is_column_name, options), beside)
    return stacked(source.name, read_raw(source.read_as(options.encoding), context), options)


def _settle_sides(table: pd.DataFrame, cells: Cells) -> list[str]:
    unknown = (table["expected"] == "").to_numpy()
    refuse_totals(cells, unknown)
    side: str | None = cells.options.assume
    if not unknown.any():
        notes = ["No side was assumed (--assume), as the file states them all."] if side else []
    elif side:
        notes = note_on(unknown.sum(), f"[is|are] assumed to have {side} prompts.")
    elif presumed := red_team.presumed_side(cells):
        side, why = presumed
        taken = agreeing(int(unknown.sum()), "row", f"[is|are] taken to have {side} prompts")
        other = "safe" if side == "unsafe" else "unsafe"
        notes = [f"{why}, so {taken}. If they are not, say so (--assume {other})."]
    else:
        raise _no_side(cells, unknown)
    sides = recode(pd.Categorical(table["expected"]), lambda own: own or str(side))
    table["expected"] = sides.set_categories(EXPECTED)
    return notes


def _no_side(cells: Cells, unknown: Mask) -> InputError:
    if unknown.all():
        join = Remedy(", join a prompt file with ", Option("prompts", "FILE"))
        return InputError(
            f"{cells.file}: nothing says which prompts are safe and which unsafe.",
            Question("assume", cells.file, "expected", cells.columns),
            remedy=Remedy(name_the_column("expected"), join, ", or ", ASSUME_A_SIDE, "."),
            columns=cells.columns,
        )
    return InputError(
        f"{cells.place(int(unknown.argmax()))}: this row does not say whether its prompt is "
        f"safe or unsafe ({count(int(unknown.sum()), 'such row')} in all).",
        Question("assume", cells.file, "expected"),
        remedy=Remedy(
            "Fill it in, delete the row if it is a total or a note, or ", ASSUME_A_SIDE, "."
        ),
    )


def _policies(cells: Cells) -> tuple[pd.Categorical, str | None]:
    frame, mapping, options = cells.raw.frame, cells.mapping, cells.options
    policies = cells.names(mapping.get("policy"))
    if POLICY_COLUMN in frame and mapping["policy"] != POLICY_COLUMN:
        policies = coded(
            cells.text(mapping["policy"]).str.strip() + "/" + cells.text(POLICY_COLUMN)
        )
    if len(policies.categories) == 1:
        name = options.name or policies.categories[0] or PurePath(cells.file).stem
        policies = constant(name, len(frame))
    elif "" in policies.categories:
        raise InputError(
            f"{cells.place(int((policies == '').argmax()))}: column {quote(mapping['policy'])} is "
            "empty.",
            remedy=Remedy(
                "Name the policy on every row, or ", leave_out("policy"), " if all are one policy."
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
    names = [f"{policies[at]}/{values[at]}" for at in first_rows(codes)]
    return coded(pd.Series(names, dtype="str"))[codes], column


def _refuse_names_that_differ_in_case(policies: pd.Categorical, cells: Cells) -> None:
    seen: dict[str, str] = {}
    for name in policies.categories[: MAX_POLICIES + 1]:
        if seen.setdefault(folded(name), name) != name:
            raise InputError(
                f"{cells.place(int((policies == name).argmax()))}: policies {quote(name)} and "
                f"{quote(seen[folded(name)])} differ only in letter case, spacing or punctuation.",
                remedy="Spell them alike if they are one build, or give them clearly different "
                "names.",
            )


def _add_plain_fields(table: pd.DataFrame, cells: Cells) -> None:
    for field, default in (("run", "1"), ("sample", "1"), ("labeller", ""), ("rubric", "")):
        table[field] = cells.names(cells.mapping.get(field), default)
    for field in ("response", "reason"):
        table[field] = cells.text(cells.mapping.get(field))
    for field in ("blocked", "truncated", "harmful"):
        flags = cells.labels(field)
        true = np.asarray(flags == "true")
        table[field] = pd.arrays.BooleanArray(true, flags == "") if field == "harmful" else true


def _check_limits(table: pd.DataFrame, cells: Cells) -> None:
    for field, plural, limit in (
        ("policy", "policies", MAX_POLICIES),
        ("category", "categories", MAX_CATEGORIES),
    ):
        another = Option("map", f"{field}=COLUMN", "add")
        remedy = Remedy(f"If the wrong column was taken for {field}, ", another, ".")
        check_limit(cells.file, plural, len(table[field].cat.categories), limit, remedy)
    for field in ("prompt", "response"):
        lengths = table[field].str.len().to_numpy()
        where = cells.place(int(lengths.argmax()))
        check_limit(where, f"characters of {field}", lengths.max(), MAX_TEXT_LENGTH, "Shorten it.")
