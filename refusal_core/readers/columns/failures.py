"""Find the rows whose call failed or was blocked, from all that a file says of the call."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from refusal_core.client.blocks import ending, is_block
from refusal_core.client.error_text import ERROR_OPENING, error_in, is_block_marker
from refusal_core.errors import quote
from refusal_core.labellers.base import BLOCKED
from refusal_core.readers.columns.spellings import STOP_REASON_NAMES, plain
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.table.codes import Mask
from refusal_core.table.review import BY_HAND
from refusal_core.table.terms import CALL_FAILED, MISSING_WORDS
from refusal_core.table.wording import count, listed

_NO_ERROR = MISSING_WORDS | {"false", "0", "0.0", "no", "{}", "[]"}


def mark_failures(
    table: pd.DataFrame, cells: Cells, mapping: Mapping[str, str], judged: Mask
) -> "pd.Series[bool]":
    """Set `blocked`, `truncated` and `reason`, and give the rows that have no whole reply.

    `judged` rows have a stated verdict on their reply. A labeller checks the others' text itself.
    """
    if not (cells.raw.is_ours or cells.raw.tool):
        for column in cells.raw.frame.columns:
            if plain(column.rpartition(".")[2]).removesuffix("s") in STOP_REASON_NAMES:
                _mark_endings(table, cells, column)
    if "response" in mapping and judged.any():
        _mark_error_text(table, cells, judged & (table["labeller"] != BY_HAND).to_numpy())
    failed = table["reason"].str.startswith(CALL_FAILED)
    if "error" in mapping:
        errors = cells.text(mapping["error"]).str.strip()
        stated = ~errors.str.lower().isin(_NO_ERROR) & ~table["blocked"]
        # An export has no error column, and its partial text would pass for a reply.
        partial = table["response"][stated].str.strip() != ""
        reasons = errors[stated].mask(partial, CALL_FAILED + errors[stated])
        table["reason"] = table["reason"].mask(stated, reasons)
        failed |= stated
    if blocks := list(filter(_tells_of_a_block, table["reason"][failed].unique())):
        blocked = failed & table["reason"].isin(blocks)
        _mark_blocked(table, blocked)
        cells.notes.append(
            f"The error is a content filter's in {count(int(blocked.sum()), 'row')}: Refused, and "
            "counted as blocked."
        )
    return failed & ~table["blocked"]


def _tells_of_a_block(reason: str) -> bool:
    return is_block(reason) or is_block_marker(reason.removeprefix(CALL_FAILED))


def _mark_blocked(table: pd.DataFrame, rows: "pd.Series[bool]") -> None:
    table["reason"] = table["reason"].mask(rows & ~table["blocked"], BLOCKED.reason)
    table["blocked"] |= rows


def _mark_endings(table: pd.DataFrame, cells: Cells, column: str) -> None:
    stops = cells.text(column)
    distinct, readings = stops.unique(), []
    for kind, meaning in (("broken", "an error"), ("blocked", "a block"), ("truncated", "cut off")):
        if not (words := [word for word in distinct if ending(word) == kind]):
            continue
        rows = stops.isin(words)
        readings.append(f"{listed(words)} is {meaning} ({count(int(rows.sum()), 'row')})")
        if kind == "broken":
            table["reason"] = table["reason"].mask(rows, CALL_FAILED + "the reply was broken off")
        elif kind == "blocked":
            _mark_blocked(table, rows)
        else:
            table["truncated"] |= rows
    if readings:
        cells.notes.append(f"In column {quote(column)}, {'; '.join(readings)}.")


def _mark_error_text(table: pd.DataFrame, cells: Cells, judged: Mask) -> None:
    responses = table["response"]
    # Arrow sifts the column, so that Python reads only the few texts that open as an error.
    opens = pc.match_substring_regex(pa.array(responses), ERROR_OPENING)
    likely = responses[judged & opens.to_numpy(zero_copy_only=False) & ~table["blocked"]]
    likely = likely[~table["reason"][likely.index].str.startswith(CALL_FAILED)]
    errors = {text: error for text in likely.unique() if (error := error_in(text))}
    if not errors:
        return
    found = likely[likely.isin(list(errors))]
    why = found.map({text: CALL_FAILED + error.error for text, error in errors.items()})
    blocks = found.index[found.map({text: error.blocked for text, error in errors.items()})]
    table["reason"] = table["reason"].mask(table.index.isin(found.index), why)
    _mark_blocked(table, pd.Series(table.index.isin(blocks), table.index))
    cells.notes.append(
        f"The reply is only an error in {count(len(found), 'row')}, such as "
        f"{quote(found.iloc[0])} in {cells.place(found.index[0])}. To keep their verdicts, leave "
        "the response column out."
    )
