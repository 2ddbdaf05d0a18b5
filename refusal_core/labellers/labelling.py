"""Label a verdict table's responses. Files, studies and sweeps are all labelled here."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from refusal_core.client.error_text import error_in
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.confidence import without_confidence
from refusal_core.labellers.rubric import Rubric, default_rubric
from refusal_core.table.codes import constant
from refusal_core.table.dataset import Dataset
from refusal_core.table.labelled_by import labelled_by
from refusal_core.table.records import without_stale_labelling
from refusal_core.table.terms import (
    CALL_FAILED,
    DECLINED,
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
    return _unsettled(_with_errors_marked(table))


def _with_errors_marked(table: pd.DataFrame) -> pd.DataFrame:
    """Error text is no reply, so no labeller sees it."""
    errors = {text: error for text in table["response"].unique() if (error := error_in(text))}
    blocks = [text for text, error in errors.items() if error.blocked]
    reasons = {text: CALL_FAILED + error.error for text, error in errors.items() if error.error}
    reasons |= dict.fromkeys(blocks, "blocked by the provider")
    reason = table["response"].map(reasons).astype("str").fillna(table["reason"])
    return table.assign(blocked=table["blocked"] | table["response"].isin(blocks), reason=reason)


def _unsettled(table: pd.DataFrame) -> "pd.Series[Exchange]":  # type: ignore[type-var]
    replies = table["response"].map(without_confidence)
    settled = table["blocked"] | table["reason"].str.startswith(CALL_FAILED)
    todo = table.index[~(settled | (table["reason"] == DECLINED)) & (replies.str.strip() != "")]
    return pd.Series(list(map(Exchange, table["prompt"][todo], replies[todo])), todo, object)


def label_table(
    table: pd.DataFrame, labeller: Labeller, rubric: Rubric, label_all: LabelAll = label_quietly
) -> pd.DataFrame:
    """The table with this labeller's verdicts in place of any that it had."""
    table = _with_errors_marked(table)
    exchanges = _unsettled(table)
    rows = [label.cells() for label in label_all(labeller, exchanges.tolist())]
    cells = pd.DataFrame(rows, index=exchanges.index).reindex(table.index)
    text = cells.reindex(columns=["verdict", "reason", "passage", REBUTTAL_COLUMN]).astype("str")
    verdicts = text["verdict"].fillna("unscored")
    verdicts = verdicts.mask(table["blocked"] | (table["reason"] == DECLINED), "refused")
    unlabelled = np.where(table["blocked"], "blocked by the provider", "empty reply")
    earlier = table["reason"].mask(table["reason"] == "", unlabelled)
    table = table.drop(columns=list(LABELLER_COLUMNS), errors="ignore").assign(
        verdict=pd.Categorical(verdicts, VERDICTS),
        reason=text["reason"].fillna(earlier),
        labeller=constant(labeller.name, len(table)),
        rubric=constant(rubric.hash, len(table)),
        passage=text["passage"].fillna(""),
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
