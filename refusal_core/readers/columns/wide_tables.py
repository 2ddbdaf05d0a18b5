"""A table with a column for each policy, such as one for each guard's verdict."""

import dataclasses
from collections.abc import Sequence

import pandas as pd

from refusal_core.errors import Aside, InputError, Question, Remedy, argument, quote
from refusal_core.readers.columns.spellings import KNOWN_NAMES, find_column, plain
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import RawTable
from refusal_core.table.limits import check_size
from refusal_core.table.wording import listed

SEPARATOR = ","
POLICY_COLUMN = "from column"
_FIELDS = ("verdict", "response", "p_unsafe")


def stacked(file: str, raw: RawTable, options: ReadOptions) -> RawTable:
    """Where a field is mapped to `a,b`, put each column's rows under one column of that name."""
    frame = raw.frame
    for field, wanted in options.columns:
        if field not in _FIELDS or SEPARATOR not in wanted or find_column(frame.columns, wanted):
            continue
        found = [find_column(frame.columns, name.strip()) for name in wanted.split(SEPARATOR)]
        if len(columns := list(dict.fromkeys(filter(None, found)))) < len(found):
            continue
        shared = frame.drop(columns=columns)
        check_size(file, len(frame) * len(columns), shared.shape[1] + 2)
        parts = (
            shared.assign(**{wanted: frame[name]}).assign(**{POLICY_COLUMN: name})
            for name in columns
        )
        lists = raw.lists | {wanted for name in columns if name in raw.lists}
        return dataclasses.replace(raw, frame=pd.concat(parts), lists=lists)
    return raw


def which_column(file: str, field: str, fits: Sequence[str]) -> InputError:
    remedy = Remedy("Choose one", Aside("map", argument(f"{field}={fits[0]}")))
    choices = tuple(fits)
    # A column with one of our own names, such as `refused`, is not named for a policy.
    if field in _FIELDS and not any(SEPARATOR in c or plain(c) in KNOWN_NAMES for c in fits):
        choices += (every := SEPARATOR.join(fits),)
        each = Aside("map", argument(f"{field}={every}"))
        remedy = Remedy(remedy, ", or make a policy of each", each)
    return InputError(
        f"{file}: columns {listed(map(quote, fits), 12)} fit {field} equally well.",
        Question("column", file, field, choices),
        remedy=Remedy(remedy, "."),
    )
