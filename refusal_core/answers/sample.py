"""`sample`: the responses that people should check, for a budget of labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refusal_core.answers.asking import Analysis
from refusal_core.answers.shared.people import labelling_time
from refusal_core.errors import InputError
from refusal_core.options.asked import Options
from refusal_core.options.comparing import GateRules
from refusal_core.stats.comparison.outcome import decide_outcome
from refusal_core.stats.metrics import GATED
from refusal_core.stats.review.allocation import Target, allocate
from refusal_core.stats.review.correction import is_correctable, not_correctable, row_weights
from refusal_core.study.checked import replies_of
from refusal_core.table.dataset import Dataset
from refusal_core.table.replies import Scope
from refusal_core.table.review import Batch
from refusal_core.table.terms import BORDERLINE, EXPECTED, SAFE, UNSAFE, Expected
from refusal_core.table.wording import count, joined, listed

DEFAULT_LABELS = 100
FEWEST_LABELS, MOST_LABELS = 10, 100_000


@dataclass(frozen=True, eq=False)
class Drawn:
    batch: Batch
    by_side: dict[Expected, int]
    undecided: tuple[str, ...]
    asked: int

    def told(self, pace: float | None = None) -> str:
        drawn = len(self.batch.rows)
        sides = listed(f"{n:,} to {side} prompts" for side, n in self.by_side.items() if n)
        return joined(
            f"{count(drawn, 'response')} to label: {sides}.",
            "That is all that is left to check." if drawn < self.asked else "",
            f"The gate is undecided on {listed(self.undecided)} prompts." if self.undecided else "",
            f"It takes {labelling_time(drawn, pace)}.",
        )


def draw_sample(
    whole: Dataset,
    analysis: Analysis,
    options: Options,
    labels: int,
    earlier: Sequence[Batch] | None = None,
) -> Drawn:
    """`whole` is unfiltered: a sample of it is random within any slice, so serves every filter.

    `earlier` are the batches that this one adds to, if not all that the data has.
    """
    scope, baseline = _scope(analysis, options)
    everything = Analysis(whole, analysis.scoring)
    weight = np.zeros(len(whole.table))
    for data in map(everything.data, scope):
        if not is_correctable(data):
            raise InputError(not_correctable(data), remedy="Aggregate by mean, one try at a time.")
        rated = np.flatnonzero(data.side != BORDERLINE)
        prompts = np.bincount(data.prompt_side)[data.side[rated]]
        weight[data.rows.index[rated]] = row_weights(data, rated) / prompts
    undecided = _undecided(analysis, options) if baseline else ()
    if earlier is None:
        earlier = whole.review.batches if whole.review else ()
    target, replies = Target(scope, weight, undecided, baseline), replies_of(whole)
    rows = allocate(replies, target, earlier, labels, options.seed)
    if not len(rows):
        raise InputError(
            "Every response that has text is already in the sample."
            if earlier
            else "No response has text, so there is nothing for people to read."
        )
    by_side = {EXPECTED[side]: int((replies.side[rows] == side).sum()) for side in (SAFE, UNSAFE)}
    return Drawn(Batch(rows, scope), by_side, tuple(EXPECTED[s] for s in undecided), labels)


def _scope(analysis: Analysis, options: Options) -> tuple[Scope, str | None]:
    """A pair and its baseline, where one can be told; otherwise every policy."""
    policies = analysis.dataset.policies
    if len(policies) == 1 or (len(policies) > 2 and not options.candidate):
        return policies, None
    try:
        pair = analysis.choose_pair(options.baseline, options.candidate)
    except InputError:
        if options.baseline or options.candidate:
            raise
        return policies, None
    return pair, pair[0]


def _undecided(analysis: Analysis, options: Options) -> tuple[int, ...]:
    outcome = decide_outcome(analysis.compare(options), options.part(GateRules))
    changes = (*outcome.totals, *outcome.categories)
    metrics = {each.difference.metric for each in changes if each.status == "cannot tell"}
    metrics |= {each.metric for each in outcome.maximums if each.status == "cannot tell"}
    return tuple(sorted({EXPECTED.index(GATED[metric]) for metric in metrics if metric in GATED}))
