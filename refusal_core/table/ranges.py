"""Columns of numbers or dates: put their values in order, and gather many into a few ranges."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from refusal_core.errors import InputError, quote
from refusal_core.table.codes import Floats, Mask
from refusal_core.table.terms import MISSING_WORDS

MOST_UNBINNED = 20
"""A column with no more distinct values than this keeps each as a slice of its own."""
_RANGES = 5
_RANGE = re.compile(r"(.+?)(?: to |\s*\.\.\s*)(.+)")
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_EPOCH = pd.Timestamp(0, tz="UTC")


class Scale:
    """Where each of a column's distinct values lies. A date is the number of its day."""

    def __init__(self, positions: Floats, *, dates: bool) -> None:
        self.positions, self.dates = positions, dates
        """NaN for a value that is missing."""

    def name(self, position: float) -> str:
        if self.dates:
            return f"{_EPOCH + pd.Timedelta(days=position):%Y-%m-%d}"
        return np.format_float_positional(position, trim="-")

    def within(self, text: str) -> Mask:
        """The values that equal `text`, or lie in it if it is a range such as `3 to 5`."""
        ends = found.groups() if (found := _RANGE.fullmatch(text)) else (text, text)
        # An end is never read as day-first or month-first by guesswork.
        plain = not self.dates or all(re.fullmatch(_ISO_DAY, end) for end in ends)
        scale = scale_of(ends, "") if plain else None
        if scale is None or scale.dates != self.dates:
            return np.zeros(len(self.positions), bool)
        low, high = scale.positions
        return np.asarray((self.positions >= low) & (self.positions <= high))


def scale_of(values: Sequence[str], column: str) -> Scale | None:
    """None unless every value that is not missing is a number, or every one is a date."""
    texts = pd.Series(values, dtype="str")
    given = texts[~texts.str.lower().isin(MISSING_WORDS)]
    if given.empty or not given.str.contains(r"\d").all():
        return None
    numbers = _numbers(given)
    found = _days(given, column) if numbers is None else numbers
    if found is None:
        return None
    return Scale(np.asarray(found.reindex(texts.index), np.float64), dates=numbers is None)


def _numbers(texts: "pd.Series[str]") -> "pd.Series[float] | None":
    with_comma = texts[texts.str.contains(",")]
    thousands = with_comma.str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all()
    numbers = pd.to_numeric(texts.str.replace(",", "" if thousands else "."), errors="coerce")
    # Past fifteen digits, a float would merge ids that differ.
    return numbers if (numbers.abs() < 1e15).all() else None


def _days(texts: "pd.Series[str]", column: str) -> "pd.Series[float] | None":
    first = texts.iloc[0]
    if re.match(_ISO_DAY, first):
        texts, formats = texts.str.slice(0, 10), {"%Y-%m-%d"}
    else:
        with warnings.catch_warnings(action="ignore"):
            guesses = {guess_datetime_format(first, dayfirst=way) for way in (False, True)}
        formats = {f for f in guesses if f and "%d" in f and not re.match("%Y.?%d", f)}
    read = (pd.to_datetime(texts, format=f, errors="coerce", utc=True) for f in sorted(formats))
    days = [(dates - _EPOCH).dt.days.astype(float) for dates in read if dates.notna().all()]
    if len(days) > 1 and not days[0].equals(days[1]):
        if len(texts) <= MOST_UNBINNED:
            return None
        raise InputError(
            f"Column {quote(column)} has dates, such as {quote(first)}, that could be day-first "
            "or month-first.",
            remedy="Write them as 2026-01-31.",
        )
    return days[0] if days else None


def binned(values: pd.Categorical, scale: Scale) -> pd.Categorical:
    """In ascending order. Ranges hold about as many rows each, and are named by their ends."""
    of_row = scale.positions[values.codes]
    known = ~np.isnan(of_row)
    distinct = highs = np.unique(of_row[known])
    if len(distinct) > MOST_UNBINNED:
        shares = np.arange(1, _RANGES + 1) / _RANGES
        highs = np.unique(np.quantile(of_row[known], shares, method="inverted_cdf"))
    lows = distinct[np.append(0, np.searchsorted(distinct, highs[:-1], side="right"))]
    names = [
        scale.name(low) if low == high else f"{scale.name(low)} to {scale.name(high)}"
        for low, high in zip(lows, highs, strict=True)
    ]
    codes = np.searchsorted(highs, of_row)  # What is missing sorts last.
    return pd.Categorical.from_codes(
        codes, pd.Index(names if known.all() else [*names, ""], dtype="str")
    )


def in_ascending_order(names: Sequence[str]) -> list[str] | None:
    """Slices that `binned` could have named, in its order; None for any others."""
    named = [name for name in names if not name.startswith("(no ")]
    lows = [name.partition(" to ")[0] for name in named]
    if not all(re.fullmatch(rf"{_ISO_DAY}|-?[\d.]+", low) for low in lows):
        return None
    if (scale := scale_of(lows, "")) is None:
        return None
    ordered = [named[at] for at in np.argsort(scale.positions)]
    return ordered + [name for name in names if name not in named]
