"""What people have said about a verdict table, in the form that the statistics read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from refusal_core.table.codes import Codes, Mask, codes_of, combine_codes
from refusal_core.table.replies import OUTSIDE, Replies, Scope
from refusal_core.table.terms import SAFE, UNSAFE

# What people changed is marked on the rows, so that an export of any part of them still says so.
BY_HAND = "fixed by hand"
"""The labeller of a verdict that a person fixed."""
VETTED_COLUMN = "vetted_as"
CHECKED_FIELD = "checked"
"""In `--map`, a sparse column of people's labels."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Responses that were drawn at random together."""

    rows: Codes
    scope: Scope
    by_share: bool = False
    """Drawn as a share of each verdict of one policy, as studies of formats 1 and 2 were."""


@dataclass(frozen=True, eq=False)
class Review:
    """A response is known by its row of the verdict table, in which a study's rows come first."""

    rubric: str
    replies: Replies
    """As they were when sampled. Neither fixing nor relabelling changes them."""
    automatic: Codes
    """For each row, its verdict before any was fixed by hand."""
    batches: tuple[Batch, ...]
    finished: tuple[tuple[int, Batch], ...]
    """Each side of a batch that is wholly labelled, with its rows."""
    sampled: Codes
    labels: pd.DataFrame
    """response, person, verdict, harmful: the random sample's labels, under `rubric` alone."""
    outcomes: pd.DataFrame
    """The same, but where a dispute is settled, the settlement stands in place of its labels."""
    vetted: Mask
    borderline: Mask
    """Rows that were safe until their prompt was vetted."""
    notices: tuple[str, ...]

    @cached_property
    def scopes(self) -> list[Scope]:
        return [batch.scope for batch in self.batches if not batch.by_share]

    @cached_property
    def items(self) -> Codes:
        """One label stands for all the rows of an item. A sample by share took each row apart."""
        return self.replies.item if self.scopes else np.arange(len(self.replies.item))

    @cached_property
    def strata(self) -> Codes:
        replies = self.replies
        if self.scopes:
            return replies.strata([batch.scope for batch in self.batches])
        return combine_codes(codes_of(replies.policy), replies.side * (OUTSIDE + 1) + replies.kind)

    def counted(self, policy: str, side: int) -> Codes:
        """The rows whose labels correct this policy's rates on this side."""
        rows = [b.rows for on, b in self.finished if on == side and policy in b.scope]
        return np.intersect1d(np.concatenate([self.sampled[:0], *rows]), self.sampled)


def finished(
    batches: Iterable[Batch], replies: Replies, outcomes: pd.DataFrame
) -> tuple[tuple[int, Batch], ...]:
    """Those left over may be the hard ones, so a part of a sample is not a random sample."""
    return tuple(
        (side, Batch(rows, batch.scope))
        for batch in batches
        for side in (SAFE, UNSAFE)
        if len(rows := batch.rows[replies.side[batch.rows] == side])
        and np.isin(rows, outcomes["response"]).all()
    )


def disputed(labels: pd.DataFrame) -> Codes:
    """Responses whose labels differ, on either question."""
    distinct = labels.drop_duplicates(["response", "verdict", "harmful"])["response"]
    return np.unique(distinct[distinct.duplicated()].to_numpy(np.intp))
