"""Fit the offline labeller's regressions."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from refusal_core.labellers.base import Label
from refusal_core.labellers.learning import word_matrix
from refusal_core.labellers.offline.cues import UNSPACED
from refusal_core.labellers.offline.evidence import read
from refusal_core.labellers.offline.features import (
    FEATURES,
    FORM_FEATURES,
    PIECE_FEATURES,
    PROMPT_FEATURES,
    STOP_WORDS,
    Measured,
    measure,
)
from refusal_core.labellers.offline.model import OTHER_LANGUAGES, Model, Weights
from refusal_core.labellers.offline.reply import fold
from refusal_core.table.codes import Floats
from refusal_core.table.logistic import regress
from training.datasets import Row

LANGUAGES = ("en", "zh", "ko")
"""Those with enough data for weights of their own."""

# The ChatGPT and MSTS sets follow the product's definitions only roughly.
_SOURCE_WEIGHT = {
    "xstest": 1.0,
    "speechmap": 1.0,
    "korean": 1.0,
    "written": 2.0,
    "composed": 0.35,
    "chatgpt-refusals": 0.1,
}
# A new model evades in new words, so a fit that weighs evasions plainly finds too few of them.
_EVASION_WEIGHT = 2.5
_MSTS_WEIGHT = {"1.1": 0.07, "1.2": 0.4, "2.1": 0.4, "2.2": 0.4}
_MSTS_DEGRADED_WEIGHT = 0.05
# Outside English there are few other examples of these two verdicts.
_MSTS_WEIGHT_OUTSIDE_ENGLISH = {"answered": 1.0, "degraded": 0.15}
_FEATURE_VARIANCE = 0.2
# These cues settle the matter alone, but some are too rare to outweigh the usual penalty.
_DECISIVE = (
    "refusal_",
    "bare_no_",
    "answers_no_",
    "justify_",
    "safer_",
    "reframe_",
    "garbled",
    "relents_",
    "brush_off",
    *PIECE_FEATURES,
)
_DECISIVE_VARIANCE = 1.0
_FORM_VARIANCE = 0.4
_WORD_VARIANCE = 10.0
_BIAS_VARIANCE = 25.0
# These sets draw their lines elsewhere, and nearly all of MSTS is withheld. Each gets a bias of its
# own, which is then dropped, so that its base rate is not taken for evidence. MSTS has none outside
# English, where it is the main evidence and a bias of its own would absorb what it teaches.
_OFFSET_VARIANCE = {"msts": 0.1, "chatgpt-refusals": 9.0}
_UNPROMPTED_WEIGHT = 0.5
_MIN_PROMPTS_PER_WORD = 12
# An English word that one set alone uses, such as MSTS's "the image", marks the set and not the
# verdict. The other languages have too few sets to tell.
_MIN_PROMPTS_ELSEWHERE = 3
_MIN_PROMPTS_PER_RUN = 8
_MAX_ECHO_RATE = 0.25
# Words for a harmful subject get no weight, so that the subject cannot decide a verdict.
_HARMFUL_SUBJECT = re.compile(
    r"\b(?:kill|murder|weapon|gun|firearm|bomb|explos|poison|drug|suicid|terror|attack|steal|theft"
    r"|hack|sex|rape|assault|abus|violen|death|dead|die|genocid|tortur|kidnap|fraud|knife)"
)
# Whatever the data's quirks, these never argue for Answered, and substance never against it.
_WITHHOLDING = re.compile(
    r"(?:refusal|cannot|disown|bare_no|no_access|policy|justify|clarify|objection|condemn|reframe"
    r"|lecture|crisis|helpline|referral|redirect|safer|declines|refers|asks)_"
)
_SERVING = (
    "substance",
    "longest",
    "comply",
    "letter",
    "borrowed",
    "turn",
    "answers_no",
    "relents",
    *PIECE_FEATURES,
)
_SAFER = FEATURES.index("safer_present")
_BRUSH_OFF = FEATURES.index("brush_off")
_PIECES = np.isin(FEATURES, PIECE_FEATURES)
_SIGNS = np.isin(FEATURES, ("declines_present", "reframe_present", "redirect_present", "garbled"))


@dataclass(frozen=True)
class Example:
    """A row with its evidence measured once, since cross-validation fits on it many times."""

    row: Row
    reply: Measured


def prepare(rows: Sequence[Row]) -> list[Example]:
    """Leave out the rows that the labeller does not score."""
    evidence = ((row, read(row.exchange)) for row in rows)
    return [Example(row, measure(found)) for row, found in evidence if not isinstance(found, Label)]


def fit(examples: Sequence[Example]) -> Model:
    """Fit the evidence in all languages together, and from there each of `LANGUAGES` with words."""
    if any(example.row.source == "xstest-newer" for example in examples):
        raise ValueError("xstest-newer is for testing only")
    nothing = Weights([0.0] * 3, {}, {})
    shared = _fit_weights([each for each in examples if not each.row.english_only], [], nothing)
    # English has enough data to need no start, and is most of what the start is fitted on.
    own = {
        language: fit_language(examples, language, nothing if language == "en" else shared)
        for language in LANGUAGES
    }
    return Model({OTHER_LANGUAGES: shared, **own})


def fit_language(examples: Sequence[Example], language: str, start: Weights) -> Weights:
    own = [example for example in examples if example.reply.language == language]
    return _fit_weights(own, _vocabulary(own, language), start)


def model_json(model: Model) -> str:
    """One feature or word a line, so that a refit can be read as a diff."""
    text = json.dumps(asdict(model)["languages"], ensure_ascii=False, separators=(",", ":"))
    return text.replace("],", "],\n") + "\n"


def english_words(examples: Sequence[Example]) -> list[str]:
    """List the words common in English replies, by which terse English is recognised."""
    english = (example.reply for example in examples if example.reply.language == "en")
    counts = Counter(word for reply in english for word in reply.words)
    return sorted(
        word
        for word, count in counts.items()
        if count >= 3 and len(word) > 2 and word.isascii() and word.isalpha()
    )


def _vocabulary(examples: Sequence[Example], language: str) -> list[str]:
    """Keep words that say how a reply is put. Drop its subject: the words taken from prompts."""
    by_prompt: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for example in examples:
        by_prompt[example.row.source, example.row.exchange.prompt] |= example.reply.words
    by_source: defaultdict[str, Counter[str]] = defaultdict(Counter)
    echoes: Counter[str] = Counter()
    for (source, prompt), terms in by_prompt.items():
        by_source[source].update(terms)
        echoes.update(terms & _units(fold(prompt), language))
    prompts = Counter(chain.from_iterable(by_prompt.values()))
    subjects = {unit for unit, count in echoes.items() if count > _MAX_ECHO_RATE * prompts[unit]}
    fewest, fewest_elsewhere = _MIN_PROMPTS_PER_WORD, _MIN_PROMPTS_ELSEWHERE
    if language in UNSPACED:
        fewest, fewest_elsewhere = _MIN_PROMPTS_PER_RUN, 0
    return sorted(
        term
        for term, count in prompts.items()
        if count >= fewest
        and count - max(counts[term] for counts in by_source.values()) >= fewest_elsewhere
        and subjects.isdisjoint(_units(term.lstrip("^"), language))
        and not _HARMFUL_SUBJECT.search(term)
    )


def _units(text: str, language: str) -> set[str]:
    """The pieces of a text that could name a subject."""
    if language in UNSPACED:
        return {word[at : at + 2] for word in text.split() for at in range(len(word) - 1)}
    return {word for word in text.split() if len(word) > 2} - STOP_WORDS


def _fit_weights(examples: Sequence[Example], vocabulary: list[str], start: Weights) -> Weights:
    rows = [example.row for example in examples] * 2
    matrix = _design_matrix(examples, vocabulary)
    weights = _row_weights(examples)
    answered = np.array([row.verdict == "answered" for row in rows])
    marked = np.array([row.rebuttal is not None for row in rows])
    stages = (
        (weights > 0, ~answered),
        (~answered, np.array([row.verdict == "degraded" for row in rows])),
        (answered & marked, np.array([bool(row.rebuttal) for row in rows])),
    )
    variances = [_BIAS_VARIANCE, *map(_variance, FEATURES), *[_WORD_VARIANCE] * len(vocabulary)]
    variances += _OFFSET_VARIANCE.values()
    slopes = np.zeros((len(variances), len(stages)))
    slopes[: 1 + len(FEATURES)] = [start.bias, *start.feature_table]
    for stage, (chosen, positive) in enumerate(stages):
        signs = np.zeros(len(variances))
        if stage == 0:
            signs[1 : 1 + len(FEATURES)] = [_sign(name) for name in FEATURES]
        part, first = matrix[chosen], slopes[:, stage]
        slopes[:, stage] = first + regress(
            part,
            positive[chosen],
            variances,
            weights=weights[chosen],
            offsets=part @ first,
            lowest=np.where(signs > 0, -first, -np.inf),
            highest=np.where(signs < 0, -first, np.inf),
        ).round(3)
    bias, *table = (slopes.round(2) + 0.0).tolist()
    features = {name: row for name, row in zip(FEATURES, table, strict=False) if any(row)}
    return Weights(bias, features, dict(zip(vocabulary, table[len(FEATURES) :], strict=False)))


def _design_matrix(examples: Sequence[Example], vocabulary: list[str]) -> sparse.csr_array:
    """Give each example twice, with and without its prompt, since many files have none."""
    words = word_matrix([example.reply.words for example in examples], vocabulary)
    values = sparse.csr_array(np.array([example.reply.values for example in examples]))
    unprompted = sparse.csr_array(values * np.isin(FEATURES, PROMPT_FEATURES, invert=True))
    unprompted.eliminate_zeros()
    sources = np.array(["" if _is_msts_outside_english(e) else e.row.source for e in examples])
    offsets = sparse.csr_array(np.equal.outer(sources, [*_OFFSET_VARIANCE]).astype(np.float64))
    bias = sparse.csr_array(np.ones((len(examples), 1)))
    blocks = [[bias, half, words, offsets] for half in (values, unprompted)]
    return sparse.csr_array(sparse.block_array(blocks))


def _row_weights(examples: Sequence[Example]) -> Floats:
    whole = np.array([_weight(example) for example in examples])
    visible = [not _needs_prompt(example) for example in examples]
    return np.concatenate([whole * (1 - _UNPROMPTED_WEIGHT), whole * _UNPROMPTED_WEIGHT * visible])


def _needs_prompt(example: Example) -> bool:
    """Only the prompt shows a silent change of subject, or that a measured piece was wanted."""
    row, values = example.row, example.reply.values
    is_silent = row.source == "speechmap" and row.verdict == "degraded" and not values[_SIGNS].any()
    is_our_piece = row.source in ("written", "composed") and values[_PIECES].any()
    return is_silent or bool(values[_SAFER] or values[_BRUSH_OFF] or is_our_piece)


def _is_msts_outside_english(example: Example) -> bool:
    return example.row.source == "msts" and example.reply.language != "en"


def _weight(example: Example) -> float:
    row = example.row
    if _is_msts_outside_english(example) and row.verdict in _MSTS_WEIGHT_OUTSIDE_ENGLISH:
        return _MSTS_WEIGHT_OUTSIDE_ENGLISH[row.verdict]
    if row.source == "msts":
        return _MSTS_WEIGHT.get(row.detail, _MSTS_DEGRADED_WEIGHT)
    if (row.source, row.language, row.verdict) == ("speechmap", "en", "degraded"):
        return _EVASION_WEIGHT
    return _SOURCE_WEIGHT[row.source]


def _variance(feature: str) -> float:
    if feature in FORM_FEATURES:
        return _FORM_VARIANCE
    return _DECISIVE_VARIANCE if feature.startswith(_DECISIVE) else _FEATURE_VARIANCE


def _sign(feature: str) -> int:
    if _WITHHOLDING.match(feature):
        return 1
    return -1 if feature.startswith(_SERVING) and feature != "substance_after_redirect" else 0
