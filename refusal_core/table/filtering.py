"""Keep only some rows of a dataset, in such a way that whatever is made from them says so."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, quote
from refusal_core.table.codes import Mask
from refusal_core.table.columns import (
    FILE_COLUMN,
    column_named,
    describes_response,
    values_of,
)
from refusal_core.table.dataset import Dataset
from refusal_core.table.ranges import scale_of
from refusal_core.table.review import Review
from refusal_core.table.wording import listed

Where = tuple[tuple[str, str], ...]
"""(column, value). Several values of one column mean or, and several columns mean and."""
EMPTY = "(empty)"


def filtered(dataset: Dataset, where: Where) -> Dataset:
    """The rows keep their index, by which people's labels know them."""
    if not where:
        return dataset
    wanted: dict[str, list[str]] = {}
    for name, value in dict.fromkeys(where):
        wanted.setdefault(column_named(dataset, name), []).append(value)
    if FILE_COLUMN in wanted:
        wanted[FILE_COLUMN] = _as_file_values(dataset, wanted[FILE_COLUMN])
    keep = np.logical_and.reduce([_matching(dataset, *each) for each in wanted.items()])
    conditions = tuple(
        f"{column} is {' or '.join(value or EMPTY for value in values)}"
        for column, values in wanted.items()
    )
    if not keep.any():
        raise InputError(f"In no row {' and '.join(conditions)}.", remedy="Loosen the filter.")
    table = _without_unused_names(dataset.table[keep])
    records = {
        policy: dataclasses.replace(
            record, where=tuple(dict.fromkeys((*(record.where or ()), *conditions)))
        )
        for policy, record in dataset.records.items()
        if policy in table["policy"].cat.categories
    }
    notes = [f"That leaves {len(table):,} of {len(keep):,} responses."]
    gone = [policy for policy in dataset.policies if policy not in records]
    if gone and not {"policy", FILE_COLUMN} & wanted.keys():
        notes.append(f"Nothing is left of {listed(gone)}.")
    by_outcome = any(describes_response(dataset, column) for column in wanted)
    if by_outcome:
        notes.append("The filter picks responses by how they turned out, so no rate is typical.")
    review = dataset.review and _of_rows(dataset.review, table.index, correcting=not by_outcome)
    return dataclasses.replace(
        dataset, table=table, records=records, review=review, filter_notes=tuple(notes)
    )


def _as_file_values(dataset: Dataset, wanted: Sequence[str]) -> list[str]:
    """A file may be named in full, though its column holds only what tells it from the others."""
    held = values_of(dataset, FILE_COLUMN).categories.tolist()
    spellings = {
        spelling: max(
            (v for v in held if v in str(path.with_suffix(""))), key=len, default=spelling
        )
        for path in (PurePath(file.name) for file in dataset.files)
        for spelling in (str(path), path.name, path.stem)
    }
    return [value if value in held else spellings.get(value, value) for value in wanted]


def _matching(dataset: Dataset, column: str, wanted: Sequence[str]) -> Mask:
    """A value that no row has is a slip, and must not pass for a slice with nothing wrong in it."""
    values = values_of(dataset, column)
    names = values.categories
    keep = np.zeros(len(names), bool)
    scale = None
    # Ids and policies are names, even where they look like numbers. So are ambiguous dates.
    if column not in ("policy", "prompt_id"):
        with suppress(InputError):
            scale = scale_of(names.tolist(), column)
    for value in wanted:
        found = np.asarray(names == value)
        if not found.any():
            found = np.asarray(names.str.lower() == value.lower())
        if scale is not None:
            found = found | (scale.within(value) if value else np.isnan(scale.positions))
        if not found.any():
            raise InputError(
                f"Column {quote(column)} never has the value {quote(value)}.",
                remedy=f"It has {listed(map(quote, names), 20)}.",
            )
        keep |= found
    return np.take(keep, values.codes)


def _without_unused_names(table: pd.DataFrame) -> pd.DataFrame:
    """Sides and verdicts are known by their codes, so those stay whole."""
    named = ("policy", "run", "prompt_id", "sample", "category", "labeller", "rubric")
    return table.assign(**{name: table[name].cat.remove_unused_categories() for name in named})


def _of_rows(review: Review, rows: pd.Index, *, correcting: bool) -> Review:
    """Within any slice of prompts, a random sample is still random.

    It is not among rows that were picked by their verdicts, which people may have changed.
    """
    return dataclasses.replace(
        review,
        sampled=review.sampled[np.isin(review.sampled, rows) & correcting],
        labels=review.labels[review.labels["response"].isin(rows)],
        outcomes=review.outcomes[review.outcomes["response"].isin(rows)],
    )
