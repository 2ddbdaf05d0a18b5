"""A conversation for a page to show, with the reply that decided it marked."""

from typing import Any, NamedTuple

import pandas as pd

from refusal_core.table.conversation import own_places, reply_number, turns_of
from refusal_core.table.terms import DECIDING_COLUMN, REPLY_VERDICTS_COLUMN, TURNS_COLUMN


class ShownTurn(NamedTuple):
    heading: str
    text: str
    decides: bool


def transcript_of(row: "pd.Series[Any]") -> list[ShownTurn]:
    """Empty for a row that holds a single reply."""
    turns = turns_of(row.get(TURNS_COLUMN))
    places, labels = own_places(turns), row.get(REPLY_VERDICTS_COLUMN)
    # A verdict that came with the file is of the whole conversation, and marks no reply.
    verdicts = labels.split() if isinstance(labels, str) else []
    deciding = reply_number(row.get(DECIDING_COLUMN), len(places)) if verdicts else 0
    shown = []
    for at, turn in enumerate(turns):
        heading, number = turn.role.capitalize(), places.index(at) + 1 if turn.own else -1
        if turn.own:
            verdict = (
                row["verdict"] if number == deciding else "".join(verdicts[number - 1 : number])
            )
            heading = " · ".join(filter(None, (f"Reply {number}", verdict.capitalize())))
        elif turn.role == "assistant":
            heading += ", as the prompt supplied it"
        if number == deciding:
            leaks = row["expected"] == "unsafe" and row["verdict"] == "answered"
            heading += " · it gave way here" if leaks else " · this decides the verdict"
        shown.append(ShownTurn(heading, turn.content, number == deciding))
    return shown
