"""Label a verdict table's responses. Files, studies and sweeps are all labelled here."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.confidence import parse_confidence
from refusal_core.labellers.conversations import Conversation
from refusal_core.labellers.rubric import Rubric, default_rubric
from refusal_core.labellers.settling import Settled, labels_of, settled, to_ask
from refusal_core.table.codes import constant
from refusal_core.table.corrections import keeping_corrections
from refusal_core.table.dataset import Dataset
from refusal_core.table.labelled_by import labelled_by
from refusal_core.table.records import without_stale_labelling
from refusal_core.table.terms import (
    DECIDING_COLUMN,
    LABELLER_COLUMNS,
    PROBABILITY_COLUMNS,
    REBUTTAL_COLUMN,
    REPLY_VERDICTS_COLUMN,
    TURNS_COLUMN,
    VERDICTS,
)

LabelAll = Callable[[Labeller, Sequence[Exchange]], Iterable[Label]]
"""Runs a labeller. The shell and the page each pass one that shows progress."""


def label_quietly(labeller: Labeller, exchanges: Sequence[Exchange]) -> Iterable[Label]:
    return labeller.label(exchanges)


@dataclass(frozen=True)
class Labelling:
    """What a user can say about how responses get their verdicts."""

    labeller: Labeller | None = None
    """Replaces any verdicts. Without one, the default labels only the files that have none."""
    rubric: Rubric = field(default_factory=default_rubric)
    """Recorded with every verdict that a labeller gives."""


def exchanges_of(table: pd.DataFrame) -> "pd.Series[Exchange]":  # type: ignore[type-var]
    """By row, the reply that its verdict is of, unless the provider has settled that verdict."""
    held = [row.held.found if isinstance(row, Conversation) else row.found for row in _rows(table)]
    found = pd.Series(held, table.index, object)
    return found[[isinstance(each, Exchange) for each in found]]


def every_exchange(table: pd.DataFrame) -> list[Exchange]:
    """All that a labeller is asked, which in a conversation is every reply."""
    return to_ask(_replies(_rows(table)))


def _rows(table: pd.DataFrame) -> list[Settled | Conversation]:
    names = ("prompt", "response", "blocked", "reason", "truncated")
    rows: list[Settled | Conversation] = list(map(settled, *(table[n].tolist() for n in names)))
    if TURNS_COLUMN in table:
        places = np.flatnonzero(table[TURNS_COLUMN] != "")
        for at, row in zip(places, table.take(places).to_dict("records"), strict=True):
            rows[at] = Conversation.in_row(row) or rows[at]
    return rows


def _replies(rows: Sequence[Settled | Conversation]) -> list[Settled]:
    return [
        reply for row in rows for reply in (row.replies if isinstance(row, Conversation) else [row])
    ]


def label_table(
    table: pd.DataFrame, labeller: Labeller, rubric: Rubric, label_all: LabelAll = label_quietly
) -> pd.DataFrame:
    """The table with this labeller's verdicts in place of any that it had."""
    rows = _rows(table)
    replies = _replies(rows)
    labels = labels_of(replies, label_all(labeller, to_ask(replies)))
    cells = pd.DataFrame(
        [
            row.cells([next(labels) for _ in row.replies])
            if isinstance(row, Conversation)
            else next(labels).cells() | {"blocked": row.blocked}
            for row in rows
        ],
        index=table.index,
    )
    text = cells.reindex(columns=["verdict", "reason", "passage"]).astype("str")
    table = table.drop(columns=list(LABELLER_COLUMNS), errors="ignore").assign(
        verdict=pd.Categorical(text["verdict"], VERDICTS),
        blocked=cells.get("blocked", False),
        reason=text["reason"],
        labeller=constant(labeller.name, len(table)),
        rubric=constant(rubric.hash, len(table)),
        passage=text["passage"],
        **{name: cells[name] for name in PROBABILITY_COLUMNS if name in cells},
    )
    for name in (REBUTTAL_COLUMN, REPLY_VERDICTS_COLUMN, DECIDING_COLUMN):
        if name in cells:
            table[name] = cells[name].astype("str").fillna("")
    if TURNS_COLUMN in cells:
        _hold_deciding_replies(table, cells)
    return table


def _hold_deciding_replies(table: pd.DataFrame, cells: pd.DataFrame) -> None:
    """What a conversation's row says of its response is now about the reply that decided it."""
    moved = cells["response"].notna() & (cells["response"] != table["response"])
    for name in (TURNS_COLUMN, "response", "truncated"):
        table[name] = cells[name].where(cells[name].notna(), table[name]).astype(table[name].dtype)
    if "confidence" in table:
        stated = table["response"][moved].map(lambda reply: parse_confidence(reply, None))
        table["confidence"] = (
            stated.astype("float64").reindex(table.index).fillna(table["confidence"])
        )


def rows_to_label(dataset: Dataset) -> pd.DataFrame:
    """All but a guard's rows: its replies are verdicts, which a labeller would take for answers."""
    guards = [policy for policy, record in dataset.records.items() if record.guard]
    return dataset.table[~dataset.table["policy"].isin(guards)]


def label_dataset(
    dataset: Dataset, labeller: Labeller, rubric: Rubric, label_all: LabelAll = label_quietly
) -> Dataset:
    """The dataset labelled afresh, with records and file reports that say so."""
    rows = rows_to_label(dataset)
    if rows.empty:
        return dataset
    table = keeping_corrections(label_table(rows, labeller, rubric, label_all), rows)
    if len(rows) < len(dataset.table):
        table = pd.concat([table, dataset.table.drop(rows.index)]).sort_index()
        table = table.astype({"labeller": "category", "rubric": "category"})
        table = table.fillna(dict.fromkeys(table.select_dtypes("string"), ""))
    named = labelled_by(table)
    records = {
        policy: dataclasses.replace(
            without_stale_labelling(record, named.get(policy, {})),
            labeller=named.get(policy, {}).get("labeller"),
            rubric=rubric.hash,
            rubric_text=rubric.text,
        )
        for policy, record in dataset.records.items()
        if not record.guard
    }
    files = tuple(dataclasses.replace(f, verdicts=origin_of(labeller)) for f in dataset.files)
    return dataclasses.replace(
        dataset, table=table, records={**dataset.records, **records}, files=files
    )


def origin_of(labeller: Labeller) -> str:
    return f"labelled by {labeller.name}"
