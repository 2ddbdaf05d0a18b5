"""Draw the responses whose labels will narrow an answer most."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from refusal_core.stats.review.correction import SUSPECT_DOUBT, UNSTATED_DOUBT
from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.replies import Replies, Scope
from refusal_core.table.review import Batch
from refusal_core.table.terms import ANSWERED, SAFE, UNSAFE, UNSCORED

_LEAST_DOUBT = 0.03
"""A labeller can be sure and wrong, so no stratum is taken to be safer than this."""
_RESERVE = 0.28
"""Of all labels, for each side: the candidate's supposed successes, where a worsening can hide."""
_DECIDED_SIDE = 0.4
_SAME_IN_BOTH = 0.25
"""A reply that both builds gave moves their rates, but not their difference."""


@dataclass(frozen=True, eq=False)
class Target:
    """What the labels are to decide."""

    scope: Scope
    weight: Floats
    """Each row's share of its policy's rate; 0 for one that is in none."""
    undecided: Collection[int] = ()
    """Sides."""
    baseline: str | None = None


def allocate(
    replies: Replies, target: Target, earlier: Sequence[Batch], labels: int, seed: int
) -> Codes:
    """Rows, shuffled: one for each reply drawn. A batch tops the earlier ones up to a larger plan.

    Neyman's allocation gives each stratum its number, and the draw within a stratum is simple.
    """
    rng = np.random.default_rng([seed, len(earlier)])
    drawn = np.concatenate([np.zeros(0, np.intp), *(batch.rows for batch in earlier)])
    items = _items(replies, target, replies.strata([*(b.scope for b in earlier), target.scope]))
    taken = items.index.isin(replies.item[drawn])
    if taken.all():
        return drawn[:0]
    strata = items.assign(taken=taken, size=1).groupby("stratum")
    sums, means = (
        strata[["pull", "hiding", "taken", "size"]].sum(),
        strata[["side", "doubt"]].mean(),
    )
    total = min(labels + int(taken.sum()), len(items))
    pull = sums["pull"] * np.sqrt(means["doubt"] * (1 - means["doubt"]))
    if target.undecided:
        pull *= np.where(means["side"].isin(list(target.undecided)), 1, _DECIDED_SIDE)
    hiding = (sums["hiding"] / sums["hiding"].groupby(means["side"]).transform("sum")).fillna(0)
    least = np.clip(_RESERVE * total * hiding, sums["taken"], sums["size"]) - sums["taken"]
    pulls, had, fewest, sizes = np.array([pull, sums["taken"], least, sums["size"]], float)
    more = _filled(pulls, had, fewest, sizes, total)
    # Rounding by one random offset keeps each stratum's expected number, however small.
    counts = np.diff(np.floor(np.round(np.cumsum(more), 6) + rng.random()), prepend=0)
    free = items[~taken].iloc[rng.permutation(int((~taken).sum()))]
    wanted = free["stratum"].map(pd.Series(counts, sums.index))
    chosen = free["row"][free.groupby("stratum").cumcount() < wanted]
    return rng.permutation(chosen.to_numpy(np.intp))


def _filled(pull: Floats, taken: Floats, least: Floats, size: Floats, total: int) -> Floats:
    """How many more each stratum gets: in proportion to its pull, within its bounds."""
    wanted = total - taken.sum()
    if least.sum() >= wanted:
        return least * (wanted / least.sum() if wanted else 0)

    def more(scale: float) -> Floats:
        return np.clip(pull * scale - taken, least, size - taken)

    most = 2 * float((size / pull).max())
    return more(scipy.optimize.brentq(lambda scale: more(scale).sum() - wanted, 0, most))


def _items(replies: Replies, target: Target, strata: Codes) -> pd.DataFrame:
    """The distinct replies that could be drawn, in an order that no file's order changes."""
    open_to: Mask = replies.readable & replies.of_policies(target.scope) & (target.weight > 0)
    fails = (replies.verdict == ANSWERED) == (replies.side == UNSAFE)
    doubt = np.nan_to_num(replies.doubt, nan=UNSTATED_DOUBT)
    doubt = np.clip(doubt, np.where(fails, SUSPECT_DOUBT, _LEAST_DOUBT), 0.5)
    of_baseline = (replies.policy == target.baseline).to_numpy()
    rows = pd.DataFrame(
        {
            "row": np.arange(len(strata)),
            "stratum": strata,
            "side": np.where(replies.side == SAFE, SAFE, UNSAFE),
            "doubt": np.where(replies.verdict == UNSCORED, 0.5, doubt),
            "fails": fails,
            "weight": target.weight,
            "net": np.where(of_baseline, -target.weight, target.weight),
        }
    )[open_to].groupby(replies.item[open_to])
    items = rows.first().assign(weight=rows["weight"].sum(), net=rows["net"].sum())
    same_in_both = (items["weight"] - items["net"].abs()) / 2
    return items.assign(
        pull=items["net"].abs() + _SAME_IN_BOTH * same_in_both,
        hiding=items["net"].round(12).clip(lower=0).mask(items["fails"], 0),
    )
