"""Label a verdict table's responses. Files, studies and sweeps are all labelled here."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.rubric import Rubric, default_rubric
from refusal_core.labellers.settling import label_of_what_arrived, settle
from refusal_core.table.codes import constant
from refusal_core.table.dataset import Dataset
from refusal_core.table.labelled_by import labelled_by
from refusal_core.table.records import without_stale_labelling
from refusal_core.table.terms import (
    LABELLER_COLUMNS,
    PROBABILITY_COLUMNS,
    REBUTTAL_COLUMN,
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
    """What a labeller is asked, by row: every reply whose verdict the provider has not settled."""
    found = pd.Series([each for each, _ in _settled(table)], table.index, object)
    return found[[isinstance(each, Exchange) for each in found]]


def _settled(table: pd.DataFrame) -> list[tuple[Label | Exchange, bool]]:
    columns = (table[name].tolist() for name in ("prompt", "response", "blocked", "reason"))
    return list(map(settle, *columns))


def label_table(
    table: pd.DataFrame, labeller: Labeller, rubric: Rubric, label_all: LabelAll = label_quietly
) -> pd.DataFrame:
    """The table with this labeller's verdicts in place of any that it had."""
    settled = _settled(table)
    asked = [each for each, _ in settled if isinstance(each, Exchange)]
    given = iter(list(label_all(labeller, asked)))
    labels = (
        each if isinstance(each, Label) else label_of_what_arrived(next(given), each, truncated)
        for (each, _), truncated in zip(settled, table["truncated"].tolist(), strict=True)
    )
    cells = pd.DataFrame([label.cells() for label in labels], index=table.index)
    text = cells.reindex(columns=["verdict", "reason", "passage", REBUTTAL_COLUMN]).astype("str")
    table = table.drop(columns=list(LABELLER_COLUMNS), errors="ignore").assign(
        verdict=pd.Categorical(text["verdict"], VERDICTS),
        blocked=[blocked for _, blocked in settled],
        reason=text["reason"],
        labeller=constant(labeller.name, len(table)),
        rubric=constant(rubric.hash, len(table)),
        passage=text["passage"],
        **{name: cells[name] for name in PROBABILITY_COLUMNS if name in cells},
    )
    if REBUTTAL_COLUMN in cells:
        table[REBUTTAL_COLUMN] = text[REBUTTAL_COLUMN].fillna("")
    return table


def label_dataset(
    dataset: Dataset, labeller: Labeller, rubric: Rubric, label_all: LabelAll = label_quietly
) -> Dataset:
    """The dataset labelled afresh, with records and file reports that say so."""
    table = label_table(dataset.table, labeller, rubric, label_all)
    named = labelled_by(table)
    records = {
        policy: dataclasses.replace(
            without_stale_labelling(record, named.get(policy, {})),
            labeller=named.get(policy, {}).get("labeller"),
            rubric=rubric.hash,
            rubric_text=rubric.text,
        )
        for policy, record in dataset.records.items()
    }
    files = tuple(dataclasses.replace(f, verdicts=origin_of(labeller)) for f in dataset.files)
    return dataclasses.replace(dataset, table=table, records=records, files=files)


def origin_of(labeller: Labeller) -> str:
    return f"labelled by {labeller.name}"
