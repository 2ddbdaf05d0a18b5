"""Columns of a file, taken as labels."""

import numpy as np
import pandas as pd

from refusal_core.options.declaration import Pairs
from refusal_core.readers.columns.spellings import VERDICT_WORDS, flag_words, plain
from refusal_core.table.codes import Codes
from refusal_core.table.terms import COLUMNS, UNSCORED, VERDICTS

UNKNOWN = -1
_MOST_SPELLINGS = 1_000


def verdict_codes(cells: "pd.Series[str]", values: Pairs = (), unknown: int = UNSCORED) -> Codes:
    """A blank is Unscored, and text that is no verdict is `unknown`."""
    words = VERDICT_WORDS | {"": "unscored"} | flag_words("verdict", str(cells.name))
    words |= {plain(text): means for text, means in values}
    code_of: dict[str | None, int] = {verdict: at for at, verdict in enumerate(VERDICTS)}
    code_of["blocked"] = code_of["refused"]
    codes, texts = pd.factorize(cells.astype("str").fillna(""))
    return np.array([code_of.get(words.get(plain(t)), unknown) for t in texts], np.intp)[codes]


def label_columns(table: pd.DataFrame, values: Pairs = ()) -> dict[str, Codes]:
    """The files' own columns in which most of what is filled in is a verdict."""
    found = {}
    for name in table.columns:
        if name not in COLUMNS and table[name].nunique() <= _MOST_SPELLINGS:
            codes = verdict_codes(table[name], values, UNKNOWN)
            if np.isin(codes, range(UNSCORED)).sum() > (codes == UNKNOWN).sum():
                found[name] = np.where(codes == UNKNOWN, UNSCORED, codes)
    return found
