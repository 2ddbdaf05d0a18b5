"""Find in a dataset the verdicts that a labeller can learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.labellers.base import Exchange
from refusal_core.labellers.labelling import exchanges_of
from refusal_core.labellers.second_opinion import SECOND_OPINION
from refusal_core.table.codes import Codes, codes_of, prompt_codes
from refusal_core.table.dataset import Dataset
from refusal_core.table.review import BY_HAND
from refusal_core.table.terms import UNSCORED

MAX_LESSONS = 10_000
_UNCHECKED_PER_CORRECTION = 5


@dataclass(frozen=True, eq=False)
class Lessons:
    exchanges: Sequence[Exchange]
    verdicts: Codes
    prompts: Codes
    """Responses that share a code share a prompt, and are held out together."""
    corrections: int = 0
    """How many were picked out as wrong or doubtful, and not at random."""
    unchecked: Sequence[Exchange] = ()
    """Responses that nobody corrected. Without them, corrections teach that `offline` is always
    wrong."""
    left_out: int = 0
    """Verdicts past `MAX_LESSONS`."""


def lessons_of(dataset: Dataset) -> Lessons:
    """A study's people's labels and fixes, or else the files' verdicts, but never `offline`'s."""
    table = dataset.table
    verdicts = codes_of(table["verdict"]).astype(np.intp)
    corrected = (table["labeller"] == BY_HAND).to_numpy()
    if dataset.review:
        said = dataset.review.outcomes.groupby("response")["verdict"]
        agreed = said.first()[said.nunique() == 1]
        sampled = np.full(len(table), UNSCORED)
        sampled[agreed.index.to_numpy(np.intp)] = agreed
        verdicts = np.where(corrected, verdicts, sampled)
        corrected = corrected & (sampled == UNSCORED)
    else:
        corrected = corrected | table["reason"].str.startswith(SECOND_OPINION).to_numpy()
        own = table["labeller"].astype("str").str.startswith("offline/").to_numpy()
        verdicts = np.where(own & ~corrected, UNSCORED, verdicts)
    exchanges = exchanges_of(table.reset_index(drop=True))
    shuffled = np.random.default_rng(0).permutation(exchanges.index.to_numpy(np.intp))
    known = verdicts[shuffled] != UNSCORED
    rows = np.sort(shuffled[known][:MAX_LESSONS])
    corrections = int(corrected[rows].sum())
    unchecked = shuffled[~known][: _UNCHECKED_PER_CORRECTION * corrections]
    return Lessons(
        exchanges[rows].tolist(),
        verdicts[rows],
        _prompts(table.take(rows)),
        corrections,
        exchanges[unchecked].tolist(),
        int(known.sum()) - len(rows),
    )


def _prompts(rows: pd.DataFrame) -> Codes:
    """By text where there is any, since two files may number the same prompts differently."""
    by_text, texts = pd.factorize(rows["prompt"])
    return np.where(rows["prompt"] != "", by_text, len(texts) + prompt_codes(rows))
