"""Draw the responses that people are to label."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.errors import InputError
from refusal_core.table.codes import Codes, Floats, Mask, codes_of, combine_codes
from refusal_core.table.review import BLOCKED


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    share: float = 0.2
    double_share: float = 0.2
    """Of the sample, the share that two people label."""

    def __post_init__(self) -> None:
        if not (0 < self.share <= 1 and 0 <= self.double_share <= 1 and self.seed >= 0):
            raise InputError("A plan needs a share above 0, shares up to 100% and a seed from 0.")


def lowest_share(lots: Floats, groups: Codes, share: float) -> Mask:
    """In each group, the rows with the lowest lots. Rounding up leaves no group unchecked."""
    chosen = np.zeros(len(lots), bool)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        chosen[rows[np.argsort(lots[rows])[: math.ceil(round(share * len(rows), 9))]]] = True
    return chosen


def draw(table: pd.DataFrame, strata: Codes, borderline: Mask, plan: Plan) -> pd.DataFrame:
    """`response` and `people`, in shuffled order.

    A row's lots depend on the seed and its number alone. So a larger share, or a policy saved
    later, adds to the sample and wastes no label.
    """
    lots = np.random.default_rng(plan.seed).random((len(table), 3))
    policy = codes_of(table["policy"])
    # Prompts vetted as borderline are drawn too, apart, in case the mark is withdrawn.
    side = combine_codes(combine_codes(policy, codes_of(table["expected"])), borderline.astype(int))
    rows = np.flatnonzero((strata < BLOCKED) & (table["expected"] != "borderline"))
    rows = rows[lowest_share(lots[rows, 0], combine_codes(side, strata)[rows], plan.share)]
    rows = rows[np.argsort(lots[rows, 1])]
    twice = lowest_share(lots[rows, 2], side[rows], plan.double_share)
    return pd.DataFrame({"response": rows, "people": 1 + twice})
