"""Find the rows behind a figure."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.terms import EXPECTED


def search(table: pd.DataFrame, words: str, filters: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    for field, wanted in filters.items():
        if wanted:
            table = table[table[field].isin(wanted)]
    if not (words := words.strip()):
        return table
    found = [
        table[field].astype("str").str.contains(words, case=False, regex=False)
        for field in ("prompt", "response", "prompt_id")
    ]
    return table[found[0] | found[1] | found[2]]


def cell_rows(data: PolicyData, side: str, category: str) -> pd.DataFrame:
    """One cell of a heatmap, with the failures first."""
    in_cell = np.isin(data.prompt, data.slices.get(category, []))
    rows = np.flatnonzero(in_cell & (data.side == EXPECTED.index(side)))
    failed = (data.wrong & data.scored)[rows]
    return data.rows.take(rows[np.argsort(~failed, kind="stable")])


def prompt_rows(data: PolicyData, prompt: int) -> pd.DataFrame:
    return data.rows.take(np.flatnonzero(data.prompt == prompt))


def unscored_reasons(table: pd.DataFrame) -> dict[str, int]:
    """How many responses are unscored for each reason, the commonest first."""
    reasons = table.loc[table["verdict"] == "unscored", "reason"].replace("", "no reason given")
    return {str(reason): int(number) for reason, number in reasons.value_counts().items()}
