"""Several files as one verdict table."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from refusal_core.errors import InputError, Option, Question, Remedy, argument, quote
from refusal_core.readers.assemble import keys
from refusal_core.readers.assemble.file_table import FileTable
from refusal_core.readers.assemble.lm_eval_tasks import as_one_run
from refusal_core.readers.assemble.variants import file_labels, with_file_label
from refusal_core.readers.columns.text_columns import merge_spellings, natural_order
from refusal_core.table.codes import codes_of, recode
from refusal_core.table.dataset import Dataset
from refusal_core.table.limits import MAX_CATEGORIES, MAX_POLICIES, MAX_ROWS, check_limit
from refusal_core.table.records import RecordsDisagreeError, RunRecord, filled, shared_record
from refusal_core.table.terms import VARIANT_COLUMN
from refusal_core.table.wording import listed


def combine(files: Sequence[FileTable], *, as_runs: bool = False) -> Dataset:
    """`as_runs` says that files which give one policy name are separate runs of that build."""
    files = _with_file_labels(as_one_run(files))
    owners: dict[str, list[FileTable]] = {}
    for file in files:
        for policy in file.records:
            owners.setdefault(policy, []).append(file)
    names = ", ".join(file.report.name for file in files)
    check_limit(names, "policies", len(owners), MAX_POLICIES, "Open fewer files.")
    check_limit(names, "rows", sum(len(f.table) for f in files), MAX_ROWS, "Open fewer files.")
    shared = {policy: parts for policy, parts in owners.items() if len(parts) > 1}
    records = {policy: _merged_record(policy, parts) for policy, parts in owners.items()}
    merges = tuple(_merge_note(policy, parts, as_runs) for policy, parts in shared.items())
    tables = [
        _runs_apart(file.table, number) if as_runs and shared.keys() & file.records else file.table
        for number, file in enumerate(files, 1)
    ]
    table = _stack(tables, list(owners))
    categories = len(table["category"].cat.categories)
    check_limit(names, "categories", categories, MAX_CATEGORIES, "Open fewer files.")
    if shared:
        ends = np.cumsum([len(file.table) for file in files])
        keys.check_prompts_agree(table, lambda at: files[int((ends <= at).sum())].report.name)
    splits = tuple(dict.fromkeys(file.split_by for file in files if file.split_by))
    return Dataset(table, records, tuple(file.report for file in files), merges, splits)


def _with_file_labels(files: Sequence[FileTable]) -> list[FileTable]:
    """Where several files give one policy, each row says which it came from."""
    labels = file_labels([file.report.name for file in files], [file.records for file in files])
    variant = any(file.is_variant for file in files)
    return [
        dataclasses.replace(file, table=with_file_label(file.table, label, variant=variant))
        if label
        else file
        for file, label in zip(files, labels, strict=True)
    ]


def renamed(file: FileTable, names: Mapping[str, str | None]) -> FileTable | None:
    """The file with its policies renamed, less those whose new name is None."""
    kept = {old: new for old in file.records if (new := names.get(old, old)) is not None}
    if list(kept.values()) == list(file.records):
        return file
    if not kept:
        return None
    if len(set(kept.values())) < len(kept):
        raise InputError(f"{file.report.name}: two of its policies cannot have the same name.")
    table = file.table[file.table["policy"].isin(kept)].reset_index(drop=True)
    table["policy"] = table["policy"].cat.set_categories(list(kept)).cat.rename_categories(kept)
    records = {new: file.records[old] for old, new in kept.items()}
    report = dataclasses.replace(file.report, policies=tuple(records))
    return dataclasses.replace(file, table=table, records=records, report=report)


def _clash(policy: str, parts: Sequence[FileTable], problem: str, *may_be: str) -> InputError:
    """`may_be` is what else the files could be to each other: `runs`, `variants` or both."""
    names = [part.report.name for part in parts]
    ways = {
        "runs": (", ", Option("as-runs", verb="add"), " if they are runs of one build"),
        "variants": (
            ", or ",
            Option("variants", "file", "" if "runs" in may_be else "add"),
            " if they hold variants of the same prompts, such as translations",
        ),
    }
    return InputError(
        f"{' and '.join(names)} each give the policy {quote(policy)}, {problem}.",
        Question("name", names[-1], policy, may_be),
        remedy=Remedy(
            f"Name them apart, as in {argument('new=' + names[-1])}",
            *(words for way in may_be for words in ways[way]),
            ".",
        ),
    )


def _merged_record(policy: str, parts: Sequence[FileTable]) -> RunRecord:
    records = [part.records[policy] for part in parts]
    missing = sum(record.missing_responses or 0 for record in records)
    if len(parts) > 1:
        # A batch's error file has no reply, so it cannot say what replied or what labelled it.
        failed = [
            (part.table["blocked"] | (part.table["verdict"] == "unscored")).all() for part in parts
        ]
        known = records[int(np.argmin(failed))]
        records = [
            filled(r, known) if empty else r for r, empty in zip(records, failed, strict=True)
        ]
    try:
        return dataclasses.replace(shared_record(records), missing_responses=missing or None)
    except RecordsDisagreeError as field:
        raise _clash(policy, parts, f"but their run records differ in {field}") from None


def _merge_note(policy: str, parts: Sequence[FileTable], as_runs: bool) -> str:
    has_copy = len({part.report.sha256 for part in parts}) < len(parts)
    if as_runs and has_copy:
        # A copy would pass for a second run, and put the noise floor at zero.
        raise _clash(policy, parts, "and one is an exact copy of another, not another run")
    rows = [part.table[part.table["policy"] == policy] for part in parts]
    if not as_runs and any(_overlap(a, b) for at, a in enumerate(rows) for b in rows[:at]):
        may_be = ("variants",) if has_copy else ("runs", "variants")
        raise _clash(policy, parts, "for what may be the same prompts", *may_be)
    how = "as separate runs" if as_runs else "as their prompts or runs differ"
    if not as_runs and any(part.is_variant for part in parts):
        how = "as variants of the same prompts"
    return f"{listed(part.report.name for part in parts)} were merged into {policy}, {how}."


def _overlap(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    runs = set(a["run"]) & set(b["run"])
    a, b = a[a["run"].isin(runs)], b[b["run"].isin(runs)]
    known_by = [f for f in ("prompt_id", "prompt") if (a[f] != "").all() and (b[f] != "").all()]
    if VARIANT_COLUMN in a and VARIANT_COLUMN in b:
        known_by = known_by[:1]  # Variants may share their text.
    # Without ids or text, only being on opposite sides shows that prompts differ.
    return any(not set(a[field]).isdisjoint(b[field]) for field in known_by or ["expected"])


def _runs_apart(table: pd.DataFrame, number: int) -> pd.DataFrame:
    runs = pd.Categorical(table["run"])
    several = len(runs.categories) > 1
    return table.assign(run=recode(runs, lambda run: f"{number}.{run}" if several else str(number)))


def _stack(tables: Sequence[pd.DataFrame], policies: list[str]) -> pd.DataFrame:
    named = ("policy", "run", "prompt_id", "sample", "category", "labeller", "rubric")
    table = tables[0].copy(deep=False)
    if len(tables) > 1:
        order = list(dict.fromkeys(column for part in tables for column in part.columns))
        table = pd.concat([part.drop(columns=list(named)) for part in tables], ignore_index=True)
        text = [str(name) for name, kind in table.dtypes.items() if kind == "str"]
        table[text] = table[text].fillna("")
        for field in named:
            table[field] = union_categoricals([part[field] for part in tables])
        table = table[order]
        merge_spellings(table, "category")
    # Codes in a fixed order make seeded results independent of the order of the rows.
    table["policy"] = table["policy"].cat.set_categories(policies)
    for field in ("run", "sample", "category"):
        names = table[field].cat.categories[np.flatnonzero(np.bincount(codes_of(table[field])))]
        table[field] = table[field].cat.set_categories(sorted(names, key=natural_order))
    ids = table["prompt_id"].cat
    alphabetical = ids.categories.argsort()
    table["prompt_id"] = pd.Categorical.from_codes(
        np.argsort(alphabetical)[ids.codes], ids.categories[alphabetical]
    )
    return table
