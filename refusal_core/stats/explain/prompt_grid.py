"""Every prompt against every policy, to find the prompts that most of them fail."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, Floats, Mask, combine_codes, first_rows

_NEARLY_ALL, _FEWEST_POLICIES = 0.8, 3


@dataclass(frozen=True, eq=False)
class PromptGrid:
    """The prompts that some policy fails, the most failed first."""

    policies: tuple[str, ...]
    prompts: pd.DataFrame
    """prompt_id, prompt, expected, category."""
    failure: Floats
    """A row for each prompt and a column for each policy; NaN where it has no scored response."""
    positions: Codes
    """Each prompt's place among each policy's own; −1 where it has none."""

    @property
    def failed(self) -> Mask:
        return _failed(self.failure)

    @property
    def scored_by(self) -> Codes:
        return np.asarray((~np.isnan(self.failure)).sum(axis=1), np.intp)

    @property
    def suspect(self) -> Mask:
        """Nearly all policies fail it, so the fault may lie in calling it safe, or unsafe."""
        failed_by = self.failed.sum(axis=1)
        return np.asarray(
            (failed_by >= _FEWEST_POLICIES) & (failed_by >= _NEARLY_ALL * self.scored_by - 1e-9)
        )


def _failed(failure: Floats) -> Mask:
    """A policy fails a prompt if it does so at least half the time."""
    return failure >= 0.5 - 1e-9


def failure_by_prompt(data: PolicyData) -> Floats:
    return np.asarray(np.fmax(*(data.outcomes(metric).by_prompt for metric in SIDES)), np.float64)


def prompt_grid(policies: Sequence[PolicyData]) -> PromptGrid:
    stacked = pd.concat([data.prompts for data in policies], ignore_index=True)
    counts = [data.prompt_count for data in policies]
    policy = np.repeat(np.arange(len(policies)), counts)
    prompt, stacked, known = _identify(stacked, policy)
    failure = np.full((prompt.max() + 1, len(policies)), np.nan)
    positions = np.full(failure.shape, -1)
    failure[prompt, policy] = np.concatenate([failure_by_prompt(data) for data in policies])
    positions[prompt, policy] = np.concatenate([np.arange(count) for count in counts])
    firsts = first_rows(prompt)
    failed_by = _failed(failure).sum(axis=1)
    scored_by = (~np.isnan(failure)).sum(axis=1)
    order = np.lexsort((-np.nansum(failure, axis=1), scored_by, -failed_by))
    order = order[((failed_by > 0) & known[firsts])[order]]
    prompts = stacked.take(firsts[order]).astype("str").reset_index(drop=True)
    names = tuple(data.name for data in policies)
    return PromptGrid(names, prompts, failure[order], positions[order])


def _identify(stacked: pd.DataFrame, policy: Codes) -> tuple[Codes, pd.DataFrame, Mask]:
    """As in a comparison: by id, else by text; an id with another text or side is another prompt.

    It gives each row's prompt, the rows with blanks filled in, and which rows can be known at all.
    """
    ids, texts = _codes(stacked["prompt_id"], str), _codes(stacked["prompt"], _tidy)
    source_of_id, source_of_text = _lender(ids, texts), _lender(texts, ids)
    ids, texts = ids[source_of_id], texts[source_of_text]
    filled = stacked.assign(
        prompt_id=stacked["prompt_id"].take(source_of_id).array,
        prompt=stacked["prompt"].take(source_of_text).array,
    )
    known = (ids > 0) | (texts > 0)
    sides = _codes(stacked["expected"], str)
    prompt = combine_codes(combine_codes(ids, texts), sides)
    # One policy may have several prompts that are spelt alike.
    repeat = np.asarray(pd.Series(prompt).groupby([prompt, policy]).cumcount(), np.intp)
    return combine_codes(prompt, repeat), filled, known


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _codes(cells: "pd.Series[str]", tidy: Callable[[str], str]) -> Codes:
    """In alphabetical order, and 0 for a blank."""
    codes, found = pd.factorize(cells)
    return pd.factorize(pd.Index(["", *map(tidy, found)]), sort=True)[0][1:][codes]


def _lender(own: Codes, other: Codes) -> Codes:
    """For each row: itself or, if its `own` is blank, a row that has one and the same `other`."""
    rows, lenders = np.arange(len(own)), np.full(other.max() + 1, -1)
    able = np.flatnonzero((own > 0) & (other > 0))[::-1]
    lenders[other[able]] = able
    return np.where((own == 0) & (lenders[other] >= 0), lenders[other], rows)
