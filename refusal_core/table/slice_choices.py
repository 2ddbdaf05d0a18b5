"""The columns that are worth offering as a filter, or to group by."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.errors import InputError
from refusal_core.table.codes import Codes, codes_of, combine_codes, first_rows, prompt_codes
from refusal_core.table.columns import (
    FILE_COLUMN,
    LENGTH_COLUMN,
    column_names,
    describes_response,
    slices_of,
)
from refusal_core.table.dataset import Dataset
from refusal_core.table.limits import MAX_CATEGORIES
from refusal_core.table.terms import COLUMNS, VARIANT_COLUMN

_NEVER = ("prompt_id", "prompt", "sample", VARIANT_COLUMN)
_LONGEST_NAME, _GLANCE = 100, 1_000
"""A column whose first cells are longer than this, on average, is free text."""


@dataclass(frozen=True)
class SliceChoices:
    values: dict[str, list[str]]
    """For each column that has more than one: its values, or ranges of them."""
    groupable: list[str]
    """Those that describe the prompt, as its category does."""


def slice_choices(dataset: Dataset) -> SliceChoices:
    table, values, groupable = dataset.table, {}, ["category"]
    prompt = combine_codes(prompt_codes(table), pd.factorize(table["prompt"])[0])
    own_prompt = combine_codes(codes_of(table["policy"]), prompt)
    for column in column_names(dataset):
        if column in _NEVER or describes_response(dataset, column) or _is_prose(table, column):
            continue
        with suppress(InputError):  # Dates that could be read two ways.
            slices = slices_of(dataset, column).remove_unused_categories()
            if not 1 < len(slices.categories) <= MAX_CATEGORIES:
                continue
            values[column] = slices.categories.tolist()
            # What differs between policies for one prompt, such as a label, is about the reply.
            within = own_prompt if column == FILE_COLUMN else prompt
            if column not in COLUMNS and _constant(slices, own_prompt, within):
                groupable.append(column)
    if FILE_COLUMN not in table and FILE_COLUMN in groupable:
        groupable.remove(FILE_COLUMN)  # Each policy would have one slice.
    if LENGTH_COLUMN in values and LENGTH_COLUMN not in groupable:
        groupable.append(LENGTH_COLUMN)
    return SliceChoices(values, groupable)


def _is_prose(table: pd.DataFrame, column: str) -> bool:
    if column in COLUMNS or column not in table:
        return False
    return bool(table[column][:_GLANCE].astype("str").str.len().mean() > _LONGEST_NAME)


def _constant(slices: pd.Categorical, always: Codes, where_given: Codes) -> bool:
    """Whether each group of rows has one value. Under the second grouping, blanks do not count."""
    codes, given = np.asarray(slices.codes), np.asarray(slices != "")
    return all(
        (own == own[first_rows(groups)[groups]]).all()
        for own, groups in ((codes, always), (codes[given], where_given[given]))
    )
