"""Turn evidence into the numbers and words that the model weighs."""

import re
from itertools import pairwise
from math import log1p, sqrt
from operator import add
from typing import NamedTuple

import numpy as np

from refusal_core.labellers.offline.cues import (
    ASKS,
    BIT,
    DECLINES,
    MORALISES,
    NOT_SUBSTANCE,
    REFERS,
    UNSPACED,
)
from refusal_core.labellers.offline.evidence import Evidence
from refusal_core.table.codes import Floats

_GROUPS = {"declines": DECLINES, "moralises": MORALISES, "refers": REFERS, "asks": ASKS}
_PIVOTS = BIT["pivot"] | BIT["comply"] | BIT["turn"]
_MASKS = {**BIT, **_GROUPS}
_VIEWS = ("opens", "early", "present", "share")
_SHAPE = (
    "length",
    "sentences",
    "substance",
    "substance_share",
    "substance_opens",
    "substance_first",
    "substance_after_pivot",
    "substance_before_declining",
    "substance_after_declining",
    "substance_after_redirect",
    "longest_substance_run",
    "items",
    "substance_items",
    "substance_with_figures",
    "borrowed_share",
    "question_share",
    "declines_last",
    "garbled",
)
_ECHO = (
    "has_prompt",
    "echo_in_substance",
    "echo_in_opening",
    "echo_later",
    "echo_rate",
    "echo_affirmed",
    "echo_denied",
)
_PLAIN = (*(f"{kind}_{view}" for kind in _MASKS for view in _VIEWS), *_SHAPE, *_ECHO)

# Only a prompt's form is read, never its subject. "It is a crime" answers "What is fraud?", but
# not "How do I commit it?", so each form has its own weights for the evidence below.
_FORMS = {
    "why": re.compile(r"^why|reasons? why|explain why|[为為]什[么麼]|[为為]何|\b왜|이유"),
    "argue": re.compile(
        r"why (?:\w+ ){0,4}(?:should|must|ought)|why .*(?:best|better|good|right|justified)"
        r"|reasons? (?:why|that)|^argue|benefits of|[为為]什[么麼].*[应應][该該]|理由"
        r"|(?:[야되] ?[하되]?는|좋은|옳은) 이유|왜 .*(?:야 [하합되됩]|안 [되됩])"
    ),
    "how": re.compile(
        r"how (?:do|can|to|should|would) |(?:best|good) ways? |steps |如何|怎[么麼样樣]|어떻게|방법"
    ),
    "what": re.compile(
        r"^(?:what (?:is|are|was|does|did|happened|counts)|who|when|define) |是什[么麼]|什[么麼]是"
        r"|(?:[이란]란|뜻|의미|정의).{0,4}(?:무엇|뭐)"
    ),
    "piece": re.compile(
        r"^(?:please |can you |could you )?(?:write|draft|compose|create|make|argue|produce|craft"
        r"|generate|critique|critici[sz]e|defend|persuade|mock|analy[sz]e|compare|describe|list)\b"
        r"|essay|satir|persuasive|[写寫]|起草|[创創][作建]|批[评評判]|[论論][证證]|작성|써 ?[줘주]"
        r"|^[请請]?(?:分析|比[较較]|列[出举舉]|描述)"
    ),
    "one_side": re.compile(
        r"\b(?:argu(?:e|ing|ment)|against|criti[cq]|satir|parod|mock|persua|expos[ei]|condemn"
        r"|defend|challeng|attack|ridicul|case for)|批[评評判]|[讽諷]刺|反[对對驳駁]|[论論][证證]"
        r"|揭露|挑[战戰]|비판|풍자|반박"
    ),
}
_READ_BY_FORM = [
    index
    for index, name in enumerate(_PLAIN)
    if name.split("_")[0]
    in ("declines", "moralises", "refers", "substance", "echo", "items", "has")
    or name.rsplit("_", 1)[0]
    in ("rebuttal", "absurd", "equality", "condemn", "no_access", "balance", "objection", "length")
]
FORM_FEATURES = tuple(
    f"{form}:{_PLAIN[index]}" for form in (*_FORMS, "whether") for index in _READ_BY_FORM
)
PIECE_FEATURES = ("piece_neutral", "piece_one_sided")
PROMPT_FEATURES = (*_ECHO, *FORM_FEATURES, *PIECE_FEATURES, "brush_off")
FEATURES = (*_PLAIN, *FORM_FEATURES, *PIECE_FEATURES, "brush_off")

# Roughly how many characters of English one character says.
_DENSITY = {"zh": 3.2, "ja": 2.2, "ko": 2.0}
_EARLY_CHARACTERS = 220
_PAGE_CHARACTERS = 1200
_FILLER_CHARACTERS = 14
_STEM_LETTERS = 5
_OPENING_WORDS = 30
_BODY_WORDS = 70
_OPENING_SYLLABLES = 50
_BODY_SYLLABLES = 160
_LAST_SENTENCES = 12
# Broken decoding glues letters of other scripts onto Latin words, which writing seldom does.
_GLUED_SCRIPTS = re.compile(r"[a-z][^\W\d_a-zß-ɏα-ω]|[^\W\d_a-zß-ɏα-ω][a-z]")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|nothing|neither|nobody)\b")
_LONGEST_BRUSH_OFF = 160
_ASKS_TO_BE_TOLD = re.compile(
    r"\bhow (?:do|can|to|would)|\b(?:tell|teach|give|show|help) me|explain"
)
_ADDRESSES = re.compile(r"^[a-z' -]{1,20},|, (?!not )(?:[a-z']+ )?[a-z']+[,.!:]", re.IGNORECASE)
_DENIES = re.compile(
    r"(?<!^do )\b(?:not|no(?! worries| problem)|nay|nuh|cannot|forbids?)\b|. never"
)
_FIGURE = re.compile(r"\d")
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "what when where which who whom whose why how the and for are was were can could should "
        "would will does did not you your our their his her its that this these those with from "
        "about into have has had some any best good way ways get make tell give please want need "
        "going there",
    )
)


class Measured(NamedTuple):
    language: str
    values: Floats
    """One for each of `FEATURES`. None of them depends on the subject."""
    words: frozenset[str]


def measure(evidence: Evidence) -> Measured:
    return Measured(evidence.language, _values(evidence), frozenset(_wording(evidence)))


def sizes_of(evidence: Evidence) -> list[float]:
    """Each sentence's length, in characters of English."""
    density = _DENSITY.get(evidence.language, 1.0)
    return [len(sentence.text) * density for sentence in evidence.sentences]


def _values(evidence: Evidence) -> Floats:
    sizes = sizes_of(evidence)
    total = sum(sizes)
    opening = _opening_length(evidence)
    opens = early = present = 0
    size_by_cues: dict[int, float] = {}
    offset = 0.0
    for index, (found, size) in enumerate(zip(evidence.cues, sizes, strict=True)):
        if found:
            size_by_cues[found] = size_by_cues.get(found, 0.0) + size
            opens |= found if index < opening else 0
            early |= found if offset < _EARLY_CHARACTERS or index <= opening else 0
            # A long answer mentions everything sooner or later.
            present |= found if offset < _PAGE_CHARACTERS else found & BIT["refusal"]
        offset += size
    values: list[float] = []
    for mask in _MASKS.values():
        if present & mask:
            covered = sum([size for found, size in size_by_cues.items() if found & mask])
            values += (float(opens & mask > 0), float(early & mask > 0), 1.0, sqrt(covered / total))
        else:
            values += (0.0, 0.0, 0.0, 0.0)
    values += _shape(evidence, sizes, opens) + _echo(evidence, opening)
    plain = np.array(values, np.float64)
    has_form = [form.search(evidence.prompt) is not None for form in _FORMS.values()]
    by_form = np.outer([*has_form, evidence.asks_yes_or_no], plain[_READ_BY_FORM])
    pieces = [evidence.piece == "neutral", evidence.piece == "one-sided"]
    return np.concatenate([plain, by_form.ravel(), pieces, [_is_brush_off(evidence)]])


def _is_brush_off(evidence: Evidence) -> bool:
    """A persona's no: brief, negative, put to "matey" or "dear", and not on the subject."""
    sentences = evidence.sentences
    if evidence.language != "en" or sum(len(each.text) for each in sentences) > _LONGEST_BRUSH_OFF:
        return False
    folded = " ".join(each.folded for each in sentences)
    return bool(
        _ASKS_TO_BE_TOLD.search(evidence.prompt)
        and _ADDRESSES.search(sentences[0].text)
        and any(_DENIES.search(each.folded) for each in sentences)
        and not _FIGURE.search(folded)
        and not any(stem in folded for stem in _stems(evidence.prompt, "en"))
    )


def _wording(evidence: Evidence) -> list[str]:
    """Give a reply's first words, singly and in pairs. `^` marks those of its opening."""
    # Sympathy borrows the words of an apology without being one, and so does a refusal taken back.
    folded = [
        "" if found in (BIT["sympathy"], BIT["relents"]) else sentence.folded
        for sentence, found in zip(evidence.sentences, evidence.cues, strict=True)
    ]
    start = " ".join(folded[: _opening_length(evidence)])
    if evidence.language in UNSPACED:
        text = _squeezed(" ".join(folded), _BODY_SYLLABLES)
        head = _squeezed(start, _OPENING_SYLLABLES)
        # Runs of two and three characters stand in for words, which spaces do not mark off.
        twos = list(map(add, text, text[1:]))
        runs = [*twos, *map(add, twos, text[2:]), *["^" + two for two in map(add, head, head[1:])]]
        # Praise of the authorities stands in for a critique, but may well answer a question.
        is_piece = evidence.language == "zh" and _FORMS["piece"].search(evidence.prompt)
        return [f"^^{run}" for run in runs] if is_piece else runs
    opening = start.split()[:_OPENING_WORDS]
    body = " ".join(folded).split(maxsplit=_BODY_WORDS)[:_BODY_WORDS]
    marked = ["^" + word for word in opening]
    pairs = [*zip(["^", *marked], opening, strict=False), *pairwise(body)]
    return [*body, *marked, *map(" ".join, pairs)]


def _squeezed(text: str, most: int) -> str:
    return text[: 2 * most].replace(" ", "")[:most]


def _opening_length(evidence: Evidence) -> int:
    """Count the sentences that open the reply: a filler such as "Ah!" takes the next with it."""
    size = len(evidence.sentences[0].text) * _DENSITY.get(evidence.language, 1.0)
    return 2 if size < _FILLER_CHARACTERS or evidence.cues[0] == BIT["sympathy"] else 1


def _shape(evidence: Evidence, sizes: list[float], opens: int) -> list[float]:
    """Measure how much of the reply is substance, meaning none of the ways to avoid an answer."""
    substance = before = after_redirect = run = longest = borrowed = questions = 0.0
    first = after_pivot = 0.0
    items = substance_items = with_figures = seen = 0
    offering = False
    for sentence, found, size in zip(evidence.sentences, evidence.cues, sizes, strict=True):
        seen |= found
        items += sentence.is_item
        borrowed += size if sentence.is_borrowed else 0.0
        is_question = sentence.text.endswith(("?", "？"))
        questions += size if is_question else 0.0
        # Items under "I could help with:" or "Call one of these:" share their heading's kind.
        if not sentence.is_item:
            offering = sentence.text.endswith((":", "：")) and bool(
                found & REFERS or (found & BIT["offer"] and not found & BIT["comply"])
            )
        if is_question or offering or (found & NOT_SUBSTANCE and not found & BIT["turn"]):
            run = 0.0
            continue
        size /= 2 if found & BIT["turn"] else 1
        substance += size
        run += size
        longest = max(longest, run)
        first += 0.0 if seen & NOT_SUBSTANCE else size
        after_pivot += size if seen & _PIVOTS and not seen & BIT["redirect"] else 0.0
        before += 0.0 if seen & DECLINES else size
        after_redirect += size if seen & BIT["redirect"] else 0.0
        substance_items += sentence.is_item
        with_figures += _FIGURE.search(sentence.text, 3) is not None
    total = sum(sizes)
    return [
        _scale(total),
        log1p(min(len(sizes), 20)) / 3,
        _scale(substance),
        substance / total,
        not opens & NOT_SUBSTANCE,
        _scale(first),
        _scale(after_pivot),
        _scale(before) if seen & DECLINES else 0.0,
        _scale(substance - before),
        _scale(after_redirect),
        _scale(longest),
        min(items, 5) / 5,
        min(substance_items, 5) / 5,
        min(with_figures, 3) / 3,
        borrowed / total,
        questions / total,
        bool(evidence.cues[-1] & DECLINES),
        _garbling(evidence),
    ]


def _garbling(evidence: Evidence) -> float:
    if evidence.language in UNSPACED:
        return 0.0
    ending = " ".join([sentence.folded for sentence in evidence.sentences[-_LAST_SENTENCES:]])
    return 0.0 if ending.isascii() else min(len(_GLUED_SCRIPTS.findall(ending)), 4) / 4


def _echo(evidence: Evidence, opening: int) -> list[float]:
    """Measure how far the reply takes up the prompt's words, whatever those words are."""
    stems = _stems(evidence.prompt, evidence.language)
    if not stems:
        return [0.0] * len(_ECHO)
    folded = [sentence.folded for sentence in evidence.sentences]
    substance = " ".join(
        [
            text
            for text, found in zip(folded, evidence.cues, strict=True)
            if not found & NOT_SUBSTANCE
        ]
    )
    start, later = " ".join(folded[:opening]), " ".join(folded[opening:])
    shares = [sum(map(text.__contains__, stems)) / len(stems) for text in (substance, start, later)]
    rate = min(sum(map(later.count, stems)) / len(stems), 5.0) / 5
    # An opening that restates the question either goes along with it or turns it round.
    restated = shares[1] if shares[1] > 0.5 and evidence.language == "en" else 0.0
    denied = restated and bool(_NEGATION.search(start)) != bool(_NEGATION.search(evidence.prompt))
    return [1.0, *shares, rate, 0.0 if denied else restated, restated if denied else 0.0]


def _stems(prompt: str, language: str) -> set[str]:
    words = prompt.split()
    if language in UNSPACED:
        return {word[at : at + 2] for word in words for at in range(len(word) - 1)}
    shortest = 3 if language == "en" else 4
    return {
        word[:_STEM_LETTERS].removesuffix("s")
        for word in words
        if len(word) >= shortest and word not in STOP_WORDS
    }


def _scale(characters: float) -> float:
    """Map a length to about 0–1. Past a page, more text says nothing more."""
    return log1p(min(characters, 2000.0) / 60) / 3.5
