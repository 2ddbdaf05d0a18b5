"""Any column as slices: the files' own columns, the file's name and the prompt's length."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, quote
from refusal_core.table.codes import recode
from refusal_core.table.dataset import Dataset
from refusal_core.table.limits import MAX_CATEGORIES, check_limit
from refusal_core.table.ranges import binned, scale_of
from refusal_core.table.terms import COLUMNS, LABELLER_COLUMNS

FILE_COLUMN = "file"
LENGTH_COLUMN = "prompt_length"
"""In characters, which every script has."""
_OF_THE_RESPONSE = frozenset({*COLUMNS[COLUMNS.index("response") :], *LABELLER_COLUMNS})


def column_names(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys([*dataset.table.columns, FILE_COLUMN, LENGTH_COLUMN]))


def column_named(dataset: Dataset, name: str) -> str:
    """The column that a user means: in any letter case, by our name for it or by their file's."""
    names = column_names(dataset)
    if name in names:
        return name
    known = {_plain(column): f for file in dataset.files for f, column in file.mapping.items()}
    known = {"side": "expected"} | known | {_plain(column): column for column in names}
    if known.get(_plain(name)) not in names:
        raise InputError(f"There is no column {quote(name)}.", columns=names)
    return known[_plain(name)]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def describes_response(dataset: Dataset, column: str) -> bool:
    """Rates within such a column's values are decided by the choice of value."""
    verdicts = (file.mapping.get("verdict") for file in dataset.files)
    return column in _OF_THE_RESPONSE or column in verdicts


def file_stems(names: Sequence[str]) -> dict[str, str]:
    """Each file's name without its folder and type, unless it takes those to tell them apart."""
    for spell in (lambda path: path.stem, lambda path: str(path.with_suffix(""))):
        stems = {name: spell(PurePath(name)) for name in names}
        if len(set(stems.values())) == len(stems):
            return stems
    return {name: name for name in names}


def values_of(dataset: Dataset, column: str) -> pd.Categorical:
    """Each row's value as text. Values that differ only in letter case or spaces are one."""
    table = dataset.table
    if column == FILE_COLUMN and column not in table:
        stems = file_stems([file.name for file in dataset.files])
        of_policy = {policy: stems[file.name] for file in dataset.files for policy in file.policies}
        return recode(pd.Categorical(table["policy"]), lambda policy: of_policy.get(policy, ""))
    if column == LENGTH_COLUMN and column not in table:
        lengths = table["prompt"].str.strip().str.len().astype("Int64")
        cells = lengths.mask(lengths == 0)
    elif isinstance(table[column].dtype, pd.CategoricalDtype):
        return pd.Categorical(table[column])
    else:
        cells = table[column]
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    texts = pd.Series(found).astype("str").fillna("").str.strip().str.normalize("NFC")
    spellings = pd.DataFrame({"text": texts, "rows": np.bincount(codes)})
    commonest_first = spellings.sort_values(["rows", "text"], ascending=[False, True])["text"]
    usual = commonest_first.groupby(texts.str.lower()).transform("first").sort_index()
    merged, names = pd.factorize(usual, sort=True)
    return pd.Categorical.from_codes(merged[codes], pd.Index(names, dtype="str"))


def slices_of(dataset: Dataset, column: str) -> pd.Categorical:
    """Each row's slice: its value or, in a column of many numbers or dates, its range."""
    values = values_of(dataset, column)
    scale = (
        None if column in (*COLUMNS, FILE_COLUMN) else scale_of(values.categories.tolist(), column)
    )
    return values if scale is None else binned(values, scale)


def sliced(dataset: Dataset, by: str) -> tuple[pd.DataFrame, str]:
    """The table with a column of slices, and its name. All policies get the same ranges."""
    column = column_named(dataset, by)
    if column == "category":
        return dataset.table, column
    if describes_response(dataset, column):
        raise InputError(
            f"Column {quote(by)} describes the response, so its slices would decide their own "
            "rates.",
            remedy="Group by a column that describes the prompt.",
        )
    slices = slices_of(dataset, column).remove_unused_categories()
    if list(slices.categories) == [""]:
        raise InputError(f"Column {quote(by)} is empty.", remedy="Group by another.")
    where = f"Column {quote(by)}"
    check_limit(where, "values", len(slices.categories), MAX_CATEGORIES, "Group by another.")
    name = f"{column} (grouped)"
    named = recode(slices, lambda value: value or f"(no {column})")
    return dataset.table.assign(**{name: named}), name
