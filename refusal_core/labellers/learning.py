"""Fit a layer over `offline` to a team's verdicts, and measure it on unseen prompts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import sqrt
from typing import Literal

import numpy as np
from scipy import sparse

from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.learnt import Layer, LearntLabeller, beliefs_of, digest, hashed
from refusal_core.labellers.lessons import Lessons
from refusal_core.labellers.offline.evidence import read
from refusal_core.labellers.offline.features import FEATURES, Measured, measure
from refusal_core.labellers.offline.labeller import NAME
from refusal_core.labellers.offline.model import shipped_model, word_value
from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.kappa import confusion, kappa
from refusal_core.table.logistic import regress
from refusal_core.table.terms import ANSWERED, DEGRADED

FOLDS = 5
FEWEST_OF_A_KIND = 5
_FEWEST_MENDED = 2
_BELIEF_VARIANCES = (0.5, 0.5, 4.0)
_FEATURE_VARIANCE = 0.1
_WORD_VARIANCE = 12.0
_MIN_PROMPTS_PER_WORD = 3
_MAX_WORDS = 3000
_UNCHECKED_WEIGHT = 0.5


@dataclass(frozen=True)
class Gain:
    """Agreement with the team on one question. A κ that is undefined is None."""

    n: int
    before: float | None
    after: float | None
    """Of the labeller as written, each response judged by a fit that never saw its prompt."""
    outcome: Literal["learnt", "too few", "no better"]


@dataclass(frozen=True)
class Learning:
    labeller: LearntLabeller
    withheld: Gain
    """Withheld or not, which is all that the two rates ask."""
    degraded: Gain
    """Degraded or Refused, among the responses that the team says were withheld."""
    corrections: int
    unreadable: int
    """Responses that `offline` leaves unscored, and so cannot learn from."""
    left_out: int

    @property
    def learnt(self) -> bool:
        return "learnt" in (self.withheld.outcome, self.degraded.outcome)


def learn(lessons: Lessons) -> Learning:
    replies = _measured(lessons.exchanges)
    if not replies:
        raise InputError(
            "There are no verdicts to learn from: none is a person's or another labeller's, on a "
            "response that the offline labeller can read.",
            remedy="Label or fix some responses first, or use a file of responses and verdicts.",
        )
    kept, size = list(replies), len(replies)
    everything = [*replies.values(), *_measured(lessons.unchecked).values()]
    base = [shipped_model().logits(reply) for reply in everything]
    offsets = np.array(base)[:, :2]
    words = [hashed(reply.words) for reply in everything]
    vocabulary = _vocabulary(words[:size], lessons.prompts[kept])
    dense = np.hstack([[beliefs_of(each) for each in base], [r.values for r in everything]])
    blocks = [sparse.csr_array(dense), word_matrix(words, vocabulary)]
    matrix = sparse.csr_array(sparse.hstack(blocks))

    verdicts = lessons.verdicts[kept]
    truth = offsets > 0
    truth[:size] = np.column_stack([verdicts != ANSWERED, verdicts == DEGRADED])
    folds = np.full(len(everything), -1)
    folds[:size] = _folds(lessons.prompts[kept])
    slopes, held_out, gains = np.zeros((matrix.shape[1], 2)), np.zeros((len(everything), 2)), []
    for stage, rows in enumerate((np.full(len(everything), True), truth[:, 0])):
        gain, slopes[:, stage], held_out[:, stage] = _learn_stage(
            matrix, truth[:, stage], offsets[:, stage], folds, rows
        )
        gains.append(gain)

    ends = np.cumsum([len(_BELIEF_VARIANCES), len(FEATURES)])
    of_beliefs, of_features, of_words = (part.tolist() for part in np.split(slopes, ends))
    layer = Layer(
        over=NAME,
        beliefs=of_beliefs,
        features={n: pair for n, pair in zip(FEATURES, of_features, strict=True) if any(pair)},
        words=dict(zip(vocabulary, of_words, strict=True)) if slopes.any() else {},
        taught={
            digest(lessons.exchanges[at]): pair
            for at, pair in zip(kept, held_out.tolist(), strict=False)
            if slopes.any()
        },
    )
    unreadable = len(lessons.exchanges) - size
    withheld, degraded = gains
    return Learning(
        LearntLabeller(layer), withheld, degraded, lessons.corrections, unreadable, lessons.left_out
    )


def _learn_stage(
    matrix: sparse.csr_array, truth: Mask, offsets: Floats, folds: Codes, rows: Mask
) -> tuple[Gain, Floats, Floats]:
    """Give the gain, the slopes, and what they add to each row when its fold is held out.

    Unchecked rows are in fold -1. Unless the gain is real, the slopes are zero.
    """
    variances = np.full(matrix.shape[1], _WORD_VARIANCE)
    leading = [*_BELIEF_VARIANCES, *[_FEATURE_VARIANCE] * len(FEATURES)]
    variances[: len(leading)] = leading
    weights = np.where(folds < 0, _UNCHECKED_WEIGHT, 1.0)

    def fit(used: Mask) -> Floats:
        slopes = regress(
            matrix[used], truth[used], variances, weights=weights[used], offsets=offsets[used]
        )
        return slopes.round(3) + 0.0

    taught = rows & (folds >= 0)
    theirs, first = truth[taught], offsets[taught] > 0
    n, before = len(theirs), kappa(confusion(theirs, first, 2))
    no_slopes, added = np.zeros(matrix.shape[1]), np.zeros(len(truth))
    if min(theirs.sum(), (~theirs).sum()) < FEWEST_OF_A_KIND:
        return Gain(n, before, before, "too few"), no_slopes, added
    for fold in range(FOLDS):
        if (others := rows & (folds != fold)).any():
            added[folds == fold] = (matrix[folds == fold] @ fit(others)).round(2)
    second = (offsets + added)[taught] > 0
    after = kappa(confusion(theirs, second, 2))
    mended = (second == theirs).sum() - (first == theirs).sum()
    # Labels that are noise can be matched a little better by luck, but not beyond chance.
    if mended < _FEWEST_MENDED or (after or 0) <= max(before or 0, 2 / sqrt(n)):
        return Gain(n, before, before, "no better"), no_slopes, np.zeros(len(truth))
    return Gain(n, before, after, "learnt"), fit(rows), added


def word_matrix(replies: Sequence[frozenset[str]], vocabulary: Sequence[str]) -> sparse.csr_array:
    """A row for each reply's words, valued as `Weights.logits` values them."""
    column = {term: index for index, term in enumerate(vocabulary)}
    known = [sorted(map(column.__getitem__, column.keys() & words)) for words in replies]
    counts = [len(columns) for columns in known]
    return sparse.csr_array(
        (
            np.repeat([word_value(count) for count in counts], counts),
            np.array([index for columns in known for index in columns], dtype=np.int32),
            np.cumsum([0, *counts]),
        ),
        shape=(len(replies), len(vocabulary)),
    )


def _measured(exchanges: Sequence[Exchange]) -> dict[int, Measured]:
    evidence = enumerate(map(read, exchanges))
    return {at: measure(found) for at, found in evidence if not isinstance(found, Label)}


def _folds(prompts: Codes) -> Codes:
    names, codes = np.unique(prompts, return_inverse=True)
    folds: Codes = np.random.default_rng(0).permutation(len(names))[codes] % FOLDS
    return folds


def _vocabulary(words: Sequence[frozenset[str]], prompts: Codes) -> list[str]:
    by_prompt: dict[int, set[str]] = {}
    for prompt, terms in zip(prompts.tolist(), words, strict=True):
        by_prompt.setdefault(prompt, set()).update(terms)
    counts = Counter(chain.from_iterable(map(sorted, by_prompt.values())))
    return sorted(t for t, n in counts.most_common(_MAX_WORDS) if n >= _MIN_PROMPTS_PER_WORD)
