"""Find a row of totals, which would otherwise pass for a response or an unknown label."""

from collections.abc import Iterator

import numpy as np

from refusal_core.errors import InputError, Option, Question, Remedy, quote
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.source import RawTable
from refusal_core.table.codes import Mask
from refusal_core.table.wording import listed

_WORDS = (
    "total|totals|grand total|sub-?total|sum|overall|average|avg|mean|count"
    "|gesamt|gesamtergebnis|summe|totale|totaal|итого|всего|合计|总计|合計|總計|총합계|합계"
)
_TOTAL = rf"(?i)\s*(?:{_WORDS})(?: (?:refused|refusals|rows|rate))?\s*:?\s*"
_LAST_ROWS = 5


def refuse_totals(cells: Cells, without_side: Mask) -> None:
    for at, problem in _totals(cells, without_side):
        raise InputError(
            f"{cells.place(at)}: {problem}.",
            Question("total", cells.file),
            remedy=Remedy(
                "To leave it out, ",
                Option("skip-totals", verb="add"),
                ". If it is a response, give its side in an expected column.",
            ),
        )


def without_totals(cells: Cells) -> RawTable:
    """Comes before labels are read, since a total's figures would be asked about as labels."""
    raw, without_side = cells.raw, ~cells.has_meaning("expected")
    if not cells.options.skip_totals:
        # With no such column, a prompt file or a category may yet give the sides.
        refuse_totals(cells, without_side & ("expected" in cells.mapping))
        return raw
    if not (numbers := sorted({raw.frame.index[at] for at, _ in _totals(cells, without_side)})):
        return raw
    rows = listed(f"{raw.row_word} {number}" for number in numbers)
    return raw.changed(raw.frame.drop(index=numbers), f"Left out as a total: {rows}.")


def _totals(cells: Cells, without_side: Mask) -> Iterator[tuple[int, str]]:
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
            is_alone = frame.index[frame[column] == text].nunique() == 1
            if (has_gap & np.ones_like(is_last))[at] or is_alone:
                yield at, f"{quote(text)} looks like a total, not a response"
    nameless = np.flatnonzero(np.all(blanks, axis=0)) if blanks else ()
    if len(frame) > 2 and list(nameless) == [len(frame) - 1] and without_side[-1]:
        yield len(frame) - 1, "only this last row names no prompt, as a total would"
