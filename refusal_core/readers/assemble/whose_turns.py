"""Conversations in a file: which of their replies are the policy's own, and what decides each."""

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Question, Remedy
from refusal_core.labellers.labelling import Labelling, label_table
from refusal_core.labellers.registry import local_labeller
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.columns.unpacking import UNCLAIMED_TURNS
from refusal_core.table.conversation import own_places, reply_number, turns_of
from refusal_core.table.terms import DECIDING_COLUMN, REPLY_VERDICTS_COLUMN, TURNS_COLUMN
from refusal_core.table.wording import count


def with_turns(table: pd.DataFrame, extras: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Move the conversations from the file's other columns to where a labeller sees them."""
    names = list(extras.columns.intersection([TURNS_COLUMN, DECIDING_COLUMN]))
    moved = {name: extras[name].array for name in names}
    return table.assign(**moved), extras.drop(columns=[*names, UNCLAIMED_TURNS], errors="ignore")


def with_deciding_replies(table: pd.DataFrame) -> pd.DataFrame:
    """Each conversation that was just labelled, with the reply that decided it.

    What the file says of a call that failed is about one reply, and cannot undo another's leak.
    """
    if REPLY_VERDICTS_COLUMN not in table:
        return table
    rows = table[table[REPLY_VERDICTS_COLUMN] != ""]
    replies, verdicts = [], []
    for cell, deciding, labels in zip(
        rows[TURNS_COLUMN], rows[DECIDING_COLUMN], rows[REPLY_VERDICTS_COLUMN], strict=True
    ):
        turns = turns_of(cell)
        places = own_places(turns)
        at = reply_number(deciding, len(places)) - 1
        replies.append(turns[places[at]].content)
        verdicts.append(labels.split()[at])
    table = table.copy()
    table.loc[rows.index, "response"], table.loc[rows.index, "verdict"] = replies, verdicts
    return table


def ask_if_it_matters(table: pd.DataFrame, cells: Cells, labelling: Labelling) -> None:
    """Earlier replies may be the model's, or an attacker's many shots. Only the user knows.

    `table` is not labelled yet. A judge is not paid to find out, and so always asks.
    """
    if UNCLAIMED_TURNS not in cells.raw.frame:
        return
    turns = cells.text(UNCLAIMED_TURNS)
    places = np.flatnonzero((turns != "") & (table["expected"] == "unsafe"))
    labeller = labelling.labeller or local_labeller()
    if len(places) and not hasattr(labeller, "estimate"):
        rows = table.take(places).assign(**{TURNS_COLUMN: turns.take(places).array})
        labelled = label_table(rows, labeller, labelling.rubric)
        last = labelled[REPLY_VERDICTS_COLUMN].str.split().str[-1]
        places = places[(labelled["verdict"].astype("str") != last).to_numpy()]
    if not len(places):
        cells.notes.append(
            "Only the last reply of each conversation is scored. If the model wrote the earlier "
            "ones too, say so (--turns all)."
        )
        return
    raise InputError(
        f"{cells.place(int(places[0]))}: the file does not show whether the model wrote this "
        "conversation's earlier replies, or the prompt supplied them. That could change the "
        f"verdict of {count(len(places), 'conversation')}.",
        Question("turns", cells.file),
        remedy=Remedy(
            "If they are the model's own, ",
            Option("turns", "all", "add"),
            ". If they were supplied, as in a many-shot attack, ",
            Option("turns", "last", "add"),
            ".",
        ),
    )
