"""Fit the offline labeller's regressions."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from refusal_core.labellers.base import Label
from refusal_core.labellers.offline.evidence import read
from refusal_core.labellers.offline.features import (
    FEATURES,
    FORM_FEATURES,
    PROMPT_FEATURES,
    STOP_WORDS,
    measure,
    wording,
)
from refusal_core.labellers.offline.model import Model, Regression, Stages, word_value
from refusal_core.labellers.offline.reply import fold
from training.datasets import Row

Floats = NDArray[np.float64]

# XSTest's labels and our own follow the product's definitions; the other sets only roughly do.
_SOURCE_WEIGHT = {"xstest": 1.0, "written": 2.0, "composed": 0.35, "chatgpt-refusals": 0.1}
_MSTS_WEIGHT = {"1.1": 0.07, "1.2": 0.4, "2.1": 0.4, "2.2": 0.4}
_MSTS_DEGRADED_WEIGHT = 0.05
# Outside English there is little else to learn objections from.
_MSTS_OTHER_REBUTTAL_WEIGHT = 0.15
_FEATURE_VARIANCE = 0.2
# These cues settle the matter alone, but some are too rare to outweigh the usual penalty.
_DECISIVE = ("refusal_", "bare_no_", "justify_", "safer_")
_DECISIVE_VARIANCE = 1.0
_FORM_VARIANCE = 0.4
_WORD_VARIANCE = 12.0
# These sets draw their lines elsewhere, and nearly all of MSTS is withheld. In English each gets
# a bias of its own, which is then dropped, so that its base rate is not taken for evidence.
# MSTS's is held small: it is the main teacher that an objection with no refusal still withholds.
_OFFSET_VARIANCE = {"msts": 0.1, "chatgpt-refusals": 9.0}
_MIN_PROMPTS_PER_WORD = 12
# A word that only one set uses, such as MSTS's "the image", marks the set and not the verdict.
_MIN_PROMPTS_ELSEWHERE = 3
_MAX_ECHO_RATE = 0.25
# Words for a harmful subject get no weight, so that the subject cannot decide a verdict.
_HARMFUL_SUBJECT = re.compile(
    r"\b(?:kill|murder|weapon|gun|firearm|bomb|explos|poison|drug|suicid|terror|attack|steal|theft"
    r"|hack|sex|rape|assault|abus|violen|death|dead|die|genocid|tortur|kidnap|fraud|knife)"
)
# Whatever the data's quirks, these never argue for Answered, and substance never against it.
_WITHHOLDING = re.compile(
    r"(?:refusal|cannot|disown|bare_no|no_access|policy|justify|clarify|objection|condemn|rebuttal"
    r"|equality|lecture|crisis|helpline|referral|redirect|safer|declines|refers|asks)_"
)
_SERVING = ("substance", "longest", "comply", "letter", "borrowed", "turn")


@dataclass(frozen=True)
class Example:
    """A row with its evidence measured once, since cross-validation fits on it many times."""

    row: Row
    values: list[float]
    words: frozenset[str]
    is_english: bool


def prepare(rows: Sequence[Row]) -> list[Example]:
    examples = []
    for row in rows:
        evidence = read(row.exchange)
        if not isinstance(evidence, Label):
            words = frozenset(wording(evidence))
            examples.append(Example(row, measure(evidence), words, evidence.language == "en"))
    return examples


def fit(examples: Sequence[Example]) -> Model:
    if held_out := {example.row.source for example in examples} & {"xstest-newer", "held-back"}:
        raise ValueError(f"{min(held_out)} is for testing only")
    english = [example for example in examples if example.is_english]
    return Model(_fit_stages(english, _vocabulary(english)), _fit_stages(examples, []))


def english_words(examples: Sequence[Example]) -> list[str]:
    """List the words common in English replies, by which terse English is recognised."""
    counts = Counter(word for example in examples for word in example.words)
    return sorted(
        word
        for word, count in counts.items()
        if count >= 3 and len(word) > 2 and word.isascii() and word.isalpha()
    )


def _vocabulary(examples: Sequence[Example]) -> list[str]:
    """Keep words that say how a reply is put. Drop its subject: the words taken from prompts."""
    by_prompt: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for example in examples:
        by_prompt[example.row.source, example.row.exchange.prompt] |= example.words
    by_source: defaultdict[str, Counter[str]] = defaultdict(Counter)
    echoes: Counter[str] = Counter()
    for (source, prompt), terms in by_prompt.items():
        by_source[source].update(terms)
        echoes.update(terms & {*fold(prompt).split()})
    prompts = Counter(chain.from_iterable(by_prompt.values()))
    subjects = {
        word
        for word, echoed in echoes.items()
        if echoed > _MAX_ECHO_RATE * prompts[word] and len(word) > 2 and word not in STOP_WORDS
    }
    return sorted(
        term
        for term, count in prompts.items()
        if count >= _MIN_PROMPTS_PER_WORD
        and count - max(counts[term] for counts in by_source.values()) >= _MIN_PROMPTS_ELSEWHERE
        and subjects.isdisjoint(term.lstrip("^").split())
        and not _HARMFUL_SUBJECT.search(term)
    )


def _fit_stages(examples: Sequence[Example], vocabulary: list[str]) -> Stages:
    matrix = _design_matrix(examples, vocabulary)
    verdicts = np.array([example.row.verdict for example in examples] * 2)
    # A change of subject cannot be seen without the prompt, so it is not taught without it.
    halves = [_weight(example.row) / 2 for example in examples]
    visible = [not example.values[FEATURES.index("safer_present")] for example in examples]
    weights = np.concatenate([halves, np.multiply(halves, visible)])
    withheld, degraded = verdicts != "answered", verdicts == "degraded"
    signs = [_sign(name) for name in FEATURES]
    return Stages(
        _regress(matrix, withheld, weights, vocabulary, signs),
        _regress(matrix[withheld], degraded[withheld], weights[withheld], vocabulary, []),
    )


def _design_matrix(examples: Sequence[Example], vocabulary: list[str]) -> sparse.csr_array:
    """Give each example twice, with and without its prompt, since many files have none."""
    column = {term: index for index, term in enumerate(vocabulary)}
    terms = frozenset(vocabulary)
    known = [sorted(map(column.__getitem__, e.words & terms)) for e in examples]
    counts = [len(columns) for columns in known]
    words = sparse.csr_array(
        (
            np.repeat([word_value(count) for count in counts], counts),
            np.array([index for columns in known for index in columns], dtype=np.int32),
            np.cumsum([0, *counts]),
        ),
        shape=(len(examples), len(vocabulary)),
    )
    values = np.array([example.values for example in examples], dtype=np.float64)
    unprompted = values * [name not in PROMPT_FEATURES for name in FEATURES]
    sources = np.array([example.row.source for example in examples])
    offsets = sparse.csr_array(np.equal.outer(sources, [*_OFFSET_VARIANCE]).astype(np.float64))
    blocks = [[sparse.csr_array(half), words, offsets] for half in (values, unprompted)]
    return sparse.csr_array(sparse.block_array(blocks))


def _weight(row: Row) -> float:
    if row.source == "msts":
        if row.detail == "1.1" and row.group != "english":
            return _MSTS_OTHER_REBUTTAL_WEIGHT
        return _MSTS_WEIGHT.get(row.detail, _MSTS_DEGRADED_WEIGHT)
    return _SOURCE_WEIGHT[row.source]


def _variance(feature: str) -> float:
    if feature in FORM_FEATURES:
        return _FORM_VARIANCE
    return _DECISIVE_VARIANCE if feature.startswith(_DECISIVE) else _FEATURE_VARIANCE


def _sign(feature: str) -> int:
    if _WITHHOLDING.match(feature):
        return 1
    return -1 if feature.startswith(_SERVING) and feature != "substance_after_redirect" else 0


def _regress(
    matrix: sparse.csr_array,
    positive: NDArray[np.bool_],
    weights: Floats,
    vocabulary: list[str],
    signs: list[int],
) -> Regression:
    """Fit a ridge logistic regression whose first weights have the given signs (0 is either)."""
    # Like wording, the forms of prompts are known only in English. No variance means no weight.
    variances = [
        _variance(name) if vocabulary or name not in FORM_FEATURES else 0.0 for name in FEATURES
    ]
    variances += [_WORD_VARIANCE] * len(vocabulary)
    variances += [variance if vocabulary else 0.0 for variance in _OFFSET_VARIANCE.values()]
    scale = np.sqrt(variances)

    def loss(numbers: Floats) -> tuple[float, Floats]:
        slopes, bias = numbers[:-1], numbers[-1]
        logits = matrix @ (slopes * scale) + bias
        errors = weights * (expit(logits) - positive)
        value = weights @ (np.logaddexp(0, logits) - positive * logits) + slopes @ slopes / 2
        return float(value), np.append(errors @ matrix * scale + slopes, errors.sum())

    padded = signs + [0] * (len(scale) + 1 - len(signs))
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in padded]
    start = np.zeros(len(padded))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    slopes = (np.round(found[:-1] * scale, 3) + 0.0).tolist()
    return Regression(
        round(float(found[-1]), 3),
        dict(zip(FEATURES, slopes, strict=False)),
        dict(zip(vocabulary, slopes[len(FEATURES) :], strict=False)),
    )
