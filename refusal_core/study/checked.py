"""People's labels with no study: the blind sheet that `sample` writes, or a file's own column."""

import dataclasses
from collections.abc import Iterator, Sequence
from hashlib import sha256

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.labellers.confidence import without_confidence
from refusal_core.options.declaration import Pairs
from refusal_core.readers.columns.label_columns import UNKNOWN, verdict_codes
from refusal_core.readers.source import Source
from refusal_core.study.sheet import (
    HARM_QUESTION,
    QUESTION,
    TAUGHT,
    flag_in,
    returned_rows,
    verdict_in,
)
from refusal_core.table.codes import Codes, codes_of, is_blank
from refusal_core.table.corrections import apply_fixes
from refusal_core.table.dataset import Dataset
from refusal_core.table.replies import Replies, Scope
from refusal_core.table.review import BY_HAND, CHECKED_FIELD, Batch, Review, finished
from refusal_core.table.terms import UNSAFE, UNSCORED, VERDICTS
from refusal_core.table.wording import count, listed

_LABELS = {"response": "int64", "person": "str", "verdict": "int64", "harmful": "float64"}
_ASKED = f"{QUESTION} Under label, a number or its word: {TAUGHT}."
_ASKED_IF_UNSAFE = f"{_ASKED} {HARM_QUESTION} Under harmful: yes or no."


def replies_of(dataset: Dataset) -> Replies:
    """A study's rows are known by what they were saved with."""
    review = dataset.review
    if review and len(review.replies.item) == len(dataset.table):
        return review.replies
    return Replies.of(dataset.table)


def _names(items: Codes) -> list[str]:
    """The word stops Excel from reading a number."""
    return [f"item-{item:016x}" for item in items.view(np.uint64).tolist()]


def _seal(names: Sequence[str]) -> str:
    return sha256("".join(sorted(names)).encode()).hexdigest()[:8]


def sheet_of(dataset: Dataset, batch: Batch) -> pd.DataFrame:
    """`sample` is the same on every row, so gives nothing away, and ties the rows to their data."""
    replies, rows = replies_of(dataset), dataset.table.iloc[batch.rows]
    names = _names(replies.item[batch.rows])
    drawn_from = sorted(map(replies.fingerprint, batch.scope))
    harm = (replies.side[batch.rows] == UNSAFE) & rows["harmful"].notna().any()
    columns = {
        "prompt": list(rows["prompt"]),
        "response": list(map(without_confidence, rows["response"])),
        "label": "",
        **({"harmful": ""} if harm.any() else {}),
        "what to do": np.where(harm, _ASKED_IF_UNSAFE, _ASKED),
        "item": names,
        "sample": "-".join(["sample", str(len(names)), _seal(names), *drawn_from]),
    }
    return pd.DataFrame(columns)


def holds_labels(source: Source) -> bool:
    """Whether this is a sheet that somebody has begun."""
    try:
        return any(row["label"] for _, row in returned_rows(source, ("item", "sample", "label")))
    except InputError:
        return False


def with_checks(
    dataset: Dataset, sheets: Sequence[Source], values: Pairs, *, at_random: bool
) -> Dataset:
    """The dataset with the labels of these sheets, and of any column mapped as `checked`."""
    # A study was saved with its fixes.
    fixed = dataset if at_random or dataset.review else with_fixes(dataset, values)
    return with_samples(fixed, sheets, values, at_random)


def with_fixes(dataset: Dataset, values: Pairs) -> Dataset:
    """Rows that were picked by hand stand for no others."""
    if (own := _own_labels(dataset, values)).empty:
        return dataset
    table = dataset.table.copy(deep=False)
    apply_fixes(table, own.assign(note=""))
    return dataclasses.replace(dataset, table=table)


def with_samples(
    dataset: Dataset, sheets: Sequence[Source], values: Pairs, at_random: bool
) -> Dataset:
    if not (sheets or at_random):
        return dataset
    if dataset.review and dataset.review.batches:
        raise InputError(
            "The study has a sample of its own, and takes no other.",
            remedy="Label that on the Review page, or use these labels with the original files.",
        )
    replies = replies_of(dataset)
    found = list(_batches(sheets, dataset.policies, replies)) if sheets else []
    if at_random:
        own = _own_labels(dataset, values)
        if own.empty or (dataset.table["labeller"].iloc[own["response"]] == BY_HAND).any():
            raise InputError(
                "Rows are said to be checked at random, but none has both a label from people "
                "and its automatic verdict.",
                remedy=Remedy(
                    "Read the original files, with ", Option("map", f"{CHECKED_FIELD}=COLUMN"), "."
                ),
            )
        scope = tuple(replies.policy.iloc[own["response"]].unique())
        found.append((Batch(own["response"].to_numpy(), scope), own))
    return with_labels(dataset, replies, found)


def with_labels(
    dataset: Dataset, replies: Replies, found: Sequence[tuple[Batch, pd.DataFrame]]
) -> Dataset:
    """`found` has each batch with its labels."""
    batches = tuple(batch for batch, _ in found)
    labels = pd.concat([labels for _, labels in found], ignore_index=True)
    before, nothing = dataset.review, np.zeros(len(dataset.table), bool)
    review = Review(
        rubric="",
        replies=replies,
        automatic=before.automatic if before else codes_of(dataset.table["verdict"]),
        batches=batches,
        finished=finished(batches, replies, labels),
        sampled=np.unique(labels["response"]),
        labels=labels,
        outcomes=labels,
        vetted=before.vetted if before else nothing,
        borderline=before.borderline if before else nothing,
        notices=before.notices if before else (),
    )
    return dataclasses.replace(dataset, review=review)


def _own_labels(dataset: Dataset, values: Pairs) -> pd.DataFrame:
    table, parts = dataset.table, [pd.DataFrame(columns=list(_LABELS))]
    mapped = {f.mapping[CHECKED_FIELD]: f for f in dataset.files if CHECKED_FIELD in f.mapping}
    for column, file in mapped.items():
        cells = table[column if f"file_{column}" not in table else f"file_{column}"].astype("str")
        of_files = [f for f in dataset.files if f.mapping.get(CHECKED_FIELD) == column]
        theirs = table["policy"].isin({p for f in of_files for p in f.policies})
        cells = cells[theirs & ~is_blank(cells.fillna(""))]
        verdicts = verdict_codes(cells, values, UNKNOWN)
        if (verdicts == UNKNOWN).any():
            raise InputError(
                f"{file.name}: {quote(cells.iloc[verdicts.argmin()])} in column {quote(column)} "
                "is no verdict.",
                remedy=Remedy(
                    "Clear it, or say what it means with ", Option("value", "TEXT=MEANING"), "."
                ),
            )
        found = {"response": cells.index, "person": column, "verdict": verdicts, "harmful": np.nan}
        parts.append(pd.DataFrame(found)[verdicts != UNSCORED])
    return pd.concat([part.astype(_LABELS) for part in parts], ignore_index=True)


def _batches(
    sheets: Sequence[Source], policies: Scope, replies: Replies
) -> Iterator[tuple[Batch, pd.DataFrame]]:
    """People may share out one sample's rows, or each label them all."""
    rows = pd.concat(map(_rows, {sheet.data: sheet for sheet in sheets}.values()))
    prints = {policy: replies.fingerprint(policy) for policy in policies}
    for sample, own in rows.groupby("sample", sort=False):
        files = listed(own["person"].unique())
        parts = str(sample).split("-")
        drawn_from = parts[3:]
        if not drawn_from or not set(drawn_from) <= set(prints.values()):
            raise InputError(
                f"{files}: this sheet was drawn from other responses, or from other automatic "
                "labels, than these.",
                remedy="Give all the files that it was drawn from, labelled as they were then. The "
                "sheet was not changed.",
            )
        if _seal(names := list(own["item"].unique())) != parts[2]:
            raise InputError(
                f"{files}: the sample had {parts[1]} rows, and these {len(names):,} differ.",
                remedy="Put back every row with its item as it was, or give the other parts too.",
            )
        scope = tuple(policy for policy in policies if prints[policy] in drawn_from)
        inside = np.flatnonzero(replies.of_policies(scope))
        row_of = pd.Series(inside, _names(replies.item[inside])).groupby(level=0).first()
        own = own.assign(response=row_of[own["item"]].to_numpy())
        _refuse_unfinished(own, own["verdict"].notna(), "a label")
        own = own.dropna(subset="verdict")
        asked = own[(replies.side[own["response"]] == UNSAFE) & (own["verdict"] != UNSCORED)]
        if asked["harmful"].notna().any():
            _refuse_unfinished(asked, asked["harmful"].notna(), "yes or no under harmful")
        labels = own.drop_duplicates(["response", "person", "verdict", "harmful"])
        yield Batch(row_of[names].to_numpy(), scope), labels[list(_LABELS)].astype(_LABELS)


def _refuse_unfinished(rows: pd.DataFrame, done: "pd.Series[bool]", lacking: str) -> None:
    if len(left := rows[~rows["item"].isin(rows["item"][done])].drop_duplicates("item")):
        raise InputError(
            f"{left['where'].iloc[0]}: the sheet is unfinished, with {len(left):,} of "
            f"{count(rows['item'].nunique(), 'row')} still needing {lacking}. Those left may be "
            "the hard ones, so a part cannot stand for the whole.",
            remedy="Finish it, and give it again. The sheet was not changed.",
        )


def _rows(sheet: Source) -> pd.DataFrame:
    found = []
    for where, row in returned_rows(sheet, ("item", "sample", "label")):
        if not (row["item"] and row["sample"]):
            raise InputError(f"{where}: item or sample is empty.", remedy="Put it back as it was.")
        verdict = VERDICTS.index(verdict_in(row["label"], where)) if row["label"] else np.nan
        harmful = float(flag_in(row["harmful"], where)) if row.get("harmful") else np.nan
        found.append((row["item"], row["sample"], verdict, harmful, sheet.name, where))
    if not found:
        raise sheet.error("it has no rows.", "Give the sheet that sample wrote.")
    return pd.DataFrame(found, columns=["item", "sample", "verdict", "harmful", "person", "where"])
