"""How far sets of labels agree. Labels are codes of verdicts, and Unscored is no label."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from refusal_core.stats.comparison.bootstrap import percentile_interval
from refusal_core.stats.rates.rate import RATE_LEVEL
from refusal_core.stats.review.results import Agreement
from refusal_core.table.codes import Codes
from refusal_core.table.kappa import confusion, kappa, kappas
from refusal_core.table.terms import UNSCORED, VERDICTS

BUCKETS = VERDICTS[:UNSCORED]
LOW_KAPPA = 0.7
_DRAWS = 10_000
# One pseudo-response agrees and one does not, so a few perfect labels prove no perfection.
_PRIOR = np.where(np.eye(len(BUCKETS)), 1 / 3, 1 / 6)


@dataclass(frozen=True)
class Panel:
    """Two or more sets of labels."""

    pairs: Mapping[tuple[str, str], Agreement]
    alpha: float | None


def agree(first: Codes, second: Codes) -> Agreement:
    both = (first != UNSCORED) & (second != UNSCORED)
    size, n = len(BUCKETS), int(both.sum())
    table = confusion(first[both], second[both], size)
    given = table.sum(axis=0) + table.sum(axis=1)
    interval = None
    if (found := kappa(table)) is not None:
        draws = np.random.default_rng(0).dirichlet((table + _PRIOR).ravel(), _DRAWS)
        low, high = percentile_interval(kappas(draws.reshape(-1, size, size)), RATE_LEVEL)
        interval = min(low, found), max(high, found)
    return Agreement(
        n=n,
        raw=float(table.trace() / n) if n else None,
        kappa=found,
        kappa_interval=interval,
        per_bucket={
            bucket: float(2 * table[at, at] / given[at]) if given[at] else None
            for at, bucket in enumerate(BUCKETS)
        },
        confusion=tuple(map(tuple, table.tolist())),
        left_out=len(both) - n,
    )


def krippendorff_alpha(labels: Codes) -> float | None:
    """Nominal α. `labels` has a row per labeller and a column per response."""
    counts = np.stack([(labels == at).sum(axis=0) for at in range(len(BUCKETS))], axis=1)
    counts = counts[counts.sum(axis=1) > 1]
    each, totals = counts.sum(axis=1), counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return None
    observed = ((each**2 - (counts**2).sum(axis=1)) / (each - 1)).sum()
    expected = (totals.sum() ** 2 - (totals**2).sum()) / (totals.sum() - 1)
    return float(1 - observed / expected)


def panel(labels: Mapping[str, Codes]) -> Panel:
    return Panel(
        {(a, b): agree(labels[a], labels[b]) for a, b in itertools.combinations(labels, 2)},
        krippendorff_alpha(np.array(list(labels.values()))),
    )
