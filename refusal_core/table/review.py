"""What people have said about a verdict table, in the form that the statistics read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.table.codes import Codes, Mask, codes_of
from refusal_core.table.terms import VERDICTS

# What people changed is marked on the rows, so that an export of any part of them still says so.
BY_HAND = "fixed by hand"
"""The labeller of a verdict that a person fixed."""
VETTED_COLUMN = "vetted_as"

# A stratum is the code of the verdict that a response was saved with, or one of these.
BLOCKED = len(VERDICTS)
"""Refused for certain, so nobody need read it."""
NO_TEXT = BLOCKED + 1
"""It has a verdict, but nothing that a person could check."""
OUTSIDE = NO_TEXT + 1
"""An error or an empty reply, which is in no rate."""


def strata_of(table: pd.DataFrame) -> Codes:
    """A reply that the labeller failed on is a stratum too: people can still judge it."""
    silent = (table["response"].str.strip() == "").to_numpy()
    return np.select(
        [table["blocked"], silent & (table["verdict"] == "unscored"), silent],
        [BLOCKED, OUTSIDE, NO_TEXT],
        codes_of(table["verdict"]),
    )


@dataclass(frozen=True, eq=False)
class Review:
    """A response is known by its row of the verdict table, in which a study's rows come first."""

    rubric: str
    strata: Codes
    """For each of the study's rows. Neither fixing nor relabelling changes it."""
    automatic: Codes
    """For each row, its verdict before any was fixed by hand."""
    sampled: Codes
    labels: pd.DataFrame
    """response, person, verdict, harmful: the random sample's labels, under `rubric` alone."""
    outcomes: pd.DataFrame
    """The same, but where a dispute is settled, the settlement stands in place of its labels."""
    vetted: Mask
    borderline: Mask
    """Rows that were safe until their prompt was vetted."""
    notices: tuple[str, ...]


def disputed(labels: pd.DataFrame) -> Codes:
    """Responses whose labels differ, on either question."""
    distinct = labels.drop_duplicates(["response", "verdict", "harmful"])["response"]
    return np.unique(distinct[distinct.duplicated()].to_numpy(np.intp))
