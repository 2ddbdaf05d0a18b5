"""A study as a dataset: its runs, with what people have decided laid over them."""

import dataclasses
from pathlib import Path

import pandas as pd

from refusal_core.errors import InputError, quote
from refusal_core.labellers.labelling import LabelAll, Labelling, label_dataset, label_quietly
from refusal_core.readers.options import ReadOptions
from refusal_core.study.state import StudyState, safe_prompts
from refusal_core.study.store import Study
from refusal_core.table.codes import codes_of
from refusal_core.table.corrections import apply_fixes
from refusal_core.table.dataset import Dataset
from refusal_core.table.records import filled
from refusal_core.table.review import VETTED_COLUMN, Review, finished
from refusal_core.table.wording import agreeing


def load_study(
    path: Path,
    options: ReadOptions,
    labelling: Labelling,
    label_all: LabelAll = label_quietly,
    *,
    others: bool = False,
) -> Dataset:
    """Reads, and never writes. `others` says that files, or --as-runs, were given too."""
    if others or options != ReadOptions(records=options.records):
        raise InputError(
            "--study takes the place of files and of the options for reading them.",
            remedy="To add files to a study, open both with refusal-lab app, and save them.",
        )
    state = Study(path).opened()
    dataset = state.saved.dataset
    if labelling.labeller:
        dataset = label_dataset(dataset, labelling.labeller, labelling.rubric, label_all)
    records = dict(dataset.records)
    for policy, supplied in options.records:
        if policy is not None and policy not in records:
            raise InputError(f"--record: {path} has no policy {quote(policy)}.")
        records |= {n: filled(r, supplied) for n, r in records.items() if policy in (None, n)}
    return reviewed(dataclasses.replace(dataset, records=records), state)


def reviewed(dataset: Dataset, state: StudyState) -> Dataset:
    """`dataset` begins with the study's rows. Vetting holds for any rows after those too."""
    table = dataset.table.copy(deep=False)
    prompts = state.saved.prompts if len(table) == len(state.table) else safe_prompts(table)
    borderline = prompts.isin(state.borderline_prompts).to_numpy()
    earlier = int(state.labels_by_rubric.drop(state.rubric_hash, errors="ignore").sum())
    made = agreeing(earlier, "label", "[was|were] made")
    batches = tuple(batch for _, batch in state.batches)
    review = Review(
        rubric=state.rubric_hash,
        replies=state.saved.replies,
        automatic=codes_of(table["verdict"]),
        batches=batches,
        finished=finished(batches, state.saved.replies, state.outcomes),
        sampled=state.sample["response"].to_numpy(),
        labels=state.labels,
        outcomes=state.outcomes,
        vetted=prompts.isin(list(state.marks)).to_numpy(),
        borderline=borderline,
        notices=(f"{made} under another version of the rubric, and set aside.",) if earlier else (),
    )
    table["expected"] = table["expected"].mask(borderline, "borderline")
    if borderline.any():
        marks = table.get(VETTED_COLUMN, pd.Series("", table.index, "str"))
        table[VETTED_COLUMN] = marks.mask(borderline, "borderline")
    if len(state.fixes):
        apply_fixes(table, state.fixes, state.rubric_hash)
    return dataclasses.replace(dataset, table=table, review=review)
