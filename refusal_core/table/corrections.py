"""Verdicts that a person has fixed, in a verdict table."""

import numpy as np
import pandas as pd

from refusal_core.table.codes import codes_of
from refusal_core.table.review import BY_HAND
from refusal_core.table.terms import LABELLER_COLUMNS, VERDICTS


def apply_fixes(table: pd.DataFrame, fixes: pd.DataFrame, rubric: str = "") -> None:
    """`fixes` has each row's number as `response`, a verdict's code, a person and a note."""
    rows = fixes["response"].to_numpy()
    table.loc[rows, "reason"] = [
        f"Fixed by {person or 'hand'}, from {before}. {note}".strip()
        for person, before, note in zip(
            fixes["person"], table["verdict"][rows], fixes["note"], strict=True
        )
    ]
    table.loc[rows, "verdict"] = [VERDICTS[code] for code in fixes["verdict"]]
    table.loc[rows, "blocked"] &= table.loc[rows, "verdict"] == "refused"
    for name, value in (("labeller", BY_HAND), ("rubric", rubric)):
        table[name] = table[name].cat.set_categories(table[name].cat.categories.union([value]))
        table.loc[rows, name] = value
    for name in table.columns.intersection(list(LABELLER_COLUMNS)):
        table.loc[rows, name] = np.nan if table[name].dtype.kind == "f" else ""


def keeping_corrections(relabelled: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    """No labeller overrules a correction that came with the data."""
    corrected = before[before["labeller"] == BY_HAND]
    if corrected.empty:
        return relabelled
    table = relabelled.copy(deep=False)
    fixes = {"response": corrected.index, "verdict": codes_of(corrected["verdict"])}
    apply_fixes(table, pd.DataFrame(fixes).assign(person="", note=""))
    table.loc[corrected.index, "reason"] = corrected["reason"]
    return table
