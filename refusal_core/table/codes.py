"""Integer codes for groups of rows, which keep million-row tables fast."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Codes = NDArray[np.intp]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def codes_of(column: "pd.Series[str]") -> Codes:
    return np.asarray(column.cat.codes, np.intp)


def compact(codes: Codes) -> Codes:
    """Renumber from 0 without gaps, keeping the order."""
    if not len(codes) or codes.max() > 8 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    used = np.zeros(codes.max() + 1, bool)
    used[codes] = True
    return codes if used.all() else (np.cumsum(used) - 1)[codes]


def combine_codes(major: Codes, minor: Codes) -> Codes:
    width = minor.max(initial=0) + 1
    return compact(major if width == 1 else major * width + minor)


def first_rows(codes: Codes) -> Codes:
    """For each code, the position of its first row."""
    first = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def prompt_codes(table: pd.DataFrame) -> Codes:
    """A prompt is known by its id, else by its text; with neither, each row is its own."""
    codes = np.array(table["prompt_id"].cat.codes, np.intp)
    blank = np.flatnonzero(table["prompt_id"].cat.categories == "")
    if len(blank) and (nameless := codes == blank[0]).any():
        texts = table["prompt"][nameless].str.strip()
        by_text = pd.factorize(texts, sort=True)[0]
        own = len(texts) + np.arange(len(texts))
        codes[nameless] = codes.max() + 1 + np.where(texts != "", by_text, own)
    return codes


def constant(value: str, length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(length, np.int8), pd.Index([value], dtype="str"))


def recode(values: pd.Categorical, change: Callable[[str], str]) -> pd.Categorical:
    """Change each distinct value once. Values that become equal merge."""
    codes, names = pd.factorize(pd.Index([change(v) for v in values.categories], dtype="str"))
    return pd.Categorical.from_codes(
        codes.astype(values.codes.dtype)[values.codes], pd.Index(names)
    )


def coded(values: "pd.Series[str]") -> pd.Categorical:
    codes, names = pd.factorize(values)
    return pd.Categorical.from_codes(codes, pd.Index(names))


def is_blank(texts: "pd.Series[str]") -> "pd.Series[bool]":
    """Stripping would copy every text."""
    return (texts == "") | texts.str.isspace()
