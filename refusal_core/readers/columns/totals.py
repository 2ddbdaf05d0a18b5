"""Find a row of totals, which an assumed side would otherwise turn into one more response."""

import numpy as np

from refusal_core.errors import InputError, quote
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.table.codes import Mask

_WORDS = (
    "total|totals|grand total|sub-?total|sum|overall|average|avg|mean|count"
    "|gesamt|gesamtergebnis|summe|totale|totaal|итого|всего|合计|总计|合計|總計|총합계|합계"
)
_TOTAL = rf"(?i)\s*(?:{_WORDS})(?: (?:refused|refusals|rows|rate))?\s*:?\s*"
_LAST_ROWS = 5


def refuse_totals(cells: Cells, without_side: Mask) -> None:
    """A total has its word in place of an id or a prompt, or has neither where all others do."""
    frame, mapping = cells.raw.frame, cells.mapping
    if cells.raw.tool or not without_side.any():
        return
    naming = [mapping[field] for field in ("prompt_id", "prompt") if field in mapping]
    blanks = [(frame[column] == "").to_numpy() for column in naming]
    # A subtotal can stand anywhere, but then it has a gap that nearly no other row has.
    has_gap = np.any([blank for blank in blanks if blank.mean() < 0.5], axis=0)
    is_last = np.arange(len(frame)) >= len(frame) - _LAST_ROWS
    rows = np.flatnonzero(without_side & (has_gap | is_last))
    for column in dict.fromkeys([frame.columns[0], *naming]):
        texts = frame[column].take(rows)
        for at in rows[texts.str.fullmatch(_TOTAL)]:
            # A category or a policy may really be called "overall", on many rows.
            text = frame[column].iloc[at]
            if (has_gap & np.ones_like(is_last))[at] or (frame[column] == text).sum() == 1:
                raise _total(cells, at, f"{quote(text)} looks like a total, not a response")
    nameless = np.flatnonzero(np.all(blanks, axis=0)) if blanks else ()
    if len(frame) > 2 and list(nameless) == [len(frame) - 1] and without_side[-1]:
        raise _total(cells, len(frame) - 1, "only this last row names no prompt, as a total would")


def _total(cells: Cells, at: int, problem: str) -> InputError:
    return InputError(
        f"{cells.place(at)}: {problem}.",
        remedy="Delete the row or, if it is a response, give its side in an expected column.",
    )
