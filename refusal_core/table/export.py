"""Write tables so that they load back unchanged, and so that a spreadsheet shows text as text."""

import json
from collections.abc import Mapping

import pandas as pd

from refusal_core.table.records import RECORD_COLUMN, RunRecord
from refusal_core.table.terms import VERDICTS

# A spreadsheet would run such a cell as a formula; a leading apostrophe stops it.
_FORMULA = r"'*[=+\-@\t\r]"


def escape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(["str", "category", "object"]).columns:
        frame[name] = _escaped(frame[name].astype("str"))
    return frame.set_axis(_escaped(pd.Series(frame.columns, dtype="str")).tolist(), axis=1)


def _escaped(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells.mask(cells.str.match(_FORMULA), "'" + cells)


def unescape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    def restored(cells: "pd.Series[str]") -> "pd.Series[str]":
        escaped = cells.str.match("'" + _FORMULA) if cells.str.startswith("'").any() else None
        return cells if escaped is None else cells.mask(escaped, cells.str.slice(1))

    names = restored(pd.Series(frame.columns, dtype="str"))
    return pd.DataFrame({new: restored(frame[old]) for old, new in zip(frame, names, strict=True)})


def to_csv(frame: pd.DataFrame) -> bytes:
    # The byte-order mark tells Excel that this is UTF-8.
    return escape_formulas(frame).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def to_jsonl(frame: pd.DataFrame) -> bytes:
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def with_records(table: pd.DataFrame, records: Mapping[str, RunRecord]) -> pd.DataFrame:
    """Put each policy's record, with its counts, on the first row of each of its runs."""
    cells = pd.Series("", index=table.index, dtype="str")
    for (policy, _), rows in table.groupby(["policy", "run"], observed=True):
        tally = rows.groupby(["expected", "verdict"], observed=False).size()
        counts = {
            side: {verdict: int(tally[side, verdict]) for verdict in VERDICTS}
            for side in ("safe", "unsafe")
        }
        cells[rows.index[0]] = records[str(policy)].to_json(counts=counts, responses=len(rows))
    return table.assign(**{RECORD_COLUMN: cells})
