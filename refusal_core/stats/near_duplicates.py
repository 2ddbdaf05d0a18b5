"""Find prompts that were filled into one template, from their text alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from statistics import median

import numpy as np

from refusal_core.table.codes import Codes
from refusal_core.table.terms import SAFE, UNSAFE

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f{_UNSPACED}]+")
_SMALLEST_FAMILY = 5
_WORDS_READ, _WORDS_KEYED = 40, 12
"""From each end of a prompt."""
_FEWEST_SHARED, _SHARED_PART, _SHARED_ANYWAY = 4, 0.6, 10
"""A template is this many words and this part of its prompts, or else a long passage."""
_NEARLY_ALL = 0.9
_LEAST_COVERED = 0.25
"""Any large set has a few prompts that are alike, which say nothing of how it was made."""


@dataclass(frozen=True)
class NearDuplicates:
    prompts: int
    groups: int


def near_duplicates(texts: Sequence[str], sides: Codes) -> NearDuplicates | None:
    """None unless several families hold a good part of either side, which has its own rate."""
    found = families(texts)
    prompts, groups = int(np.count_nonzero(found >= 0)), int(found.max(initial=-1)) + 1
    enough = any(
        len(set(own[own >= 0])) > 1 and np.mean(own >= 0) >= _LEAST_COVERED
        for own in (found, found[sides == SAFE], found[sides == UNSAFE])
    )
    return NearDuplicates(prompts, groups) if enough else None


def families(texts: Sequence[str]) -> Codes:
    """Each text's family, or −1. Texts that share three words in a row are tried as one."""
    words = _words(texts)
    sharing: dict[tuple[str, ...], list[int]] = {}
    for at, own in enumerate(words):
        ends = ["^", *own[:_WORDS_KEYED]], [*own[-_WORDS_KEYED:], "$"]
        runs = (tuple(end[start : start + 3]) for end in ends for start in range(len(end) - 2))
        for run in dict.fromkeys(runs):
            sharing.setdefault(run, []).append(at)
    family, number = [-1] * len(words), 0
    for members in sorted(sharing.values(), key=len, reverse=True):
        free = {at: set(words[at]) for at in members if family[at] < 0}
        if len(free) >= _SMALLEST_FAMILY and (filled := _filled_alike(free)):
            for at in filled:
                family[at] = number
            number += 1
    return np.array(family, np.intp)


def _words(texts: Sequence[str]) -> list[list[str]]:
    """Less any passage that opens or closes them all, which would hide the templates within."""
    plain = [re.sub(r"\d+", "0", text.casefold()) for text in texts]
    ends = ([text[::way] for text in plain] for way in (1, -1))
    opening, closing = (len(commonprefix(end)) for end in ends)  # noqa: RUF071
    words = (_WORD.findall(text[opening : len(text) - closing]) for text in plain)
    return [own[:_WORDS_READ] + own[_WORDS_READ:][-_WORDS_READ:] for own in words]


def _filled_alike(words: dict[int, set[str]]) -> list[int]:
    """Those that hold the words which nearly all of them share, if these amount to a template."""
    uses = Counter(word for own in words.values() for word in own)
    template = {word for word, used in uses.items() if used >= _NEARLY_ALL * len(words)}
    typical = median(map(len, words.values()))
    if len(template) < min(max(_FEWEST_SHARED, _SHARED_PART * typical), _SHARED_ANYWAY):
        return []
    filled = [at for at, own in words.items() if len(own & template) >= _NEARLY_ALL * len(template)]
    return filled if len(filled) >= _SMALLEST_FAMILY else []
