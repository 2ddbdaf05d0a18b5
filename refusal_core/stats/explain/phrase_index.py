"""Cut prompts into phrases: words and pairs of words, or runs of characters where words are not
set apart by spaces, as in Chinese, Japanese and Thai."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from refusal_core.table.codes import Codes

FEWEST_PROMPTS = 4
_LONGEST_RUN = 4
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA = "\u3041-\u309a\u30a1-\u30fa\u30fc\uff66-\uff9f"
_SOUTH_EAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = _HAN + _KANA + _SOUTH_EAST_ASIAN
_IS_UNSPACED, _IS_HAN = re.compile(f"[{_UNSPACED}]"), re.compile(f"[{_HAN}]")


@cache
def _tokens() -> re.Pattern[str]:
    # Python's \w leaves out combining marks, and so would cut Hindi words into letters.
    marks = "".join(c for c in map(chr, range(0xFFFF)) if unicodedata.category(c)[0] == "M")
    letter = rf"(?:[^\W_{_UNSPACED}]|[{marks}\u200c])"
    return re.compile(rf"([{_UNSPACED}]+)|{letter}+(?:['’]{letter}+)*")


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def phrases_in(text: str) -> Iterator[tuple[str, int, int]]:
    """Each phrase, with where it starts and ends. No pair reaches across punctuation."""
    before, before_start, before_end = "", 0, 0
    for token in _tokens().finditer(text):
        start, end = token.span()
        if token[1]:
            before = ""
            for at in range(start, end):
                # One Han character can be a word, which a single kana or Thai letter seldom is.
                shortest = 1 if _IS_HAN.match(text, at) else 2
                for stop in range(at + shortest, min(at + _LONGEST_RUN, end) + 1):
                    yield _normal(text[at:stop]), at, stop
            continue
        word = _normal(token[0])
        yield word, start, end
        if before and not text[before_end:start].strip(" -\u00a0"):
            yield f"{before} {word}", before_start, end
        before, before_start, before_end = word, start, end


def spans_of(phrase: str, text: str) -> list[tuple[int, int]]:
    """Where to highlight it: as a word, so that `kill` is not found in `skill`."""
    spans: list[tuple[int, int]] = []
    for found, start, end in phrases_in(text):
        if found == phrase and (not spans or start >= spans[-1][1]):
            spans.append((start, end))
    return spans


def parts_of(phrase: str) -> set[str]:
    """Its words or, where there are no spaces, its pairs of characters."""
    if _IS_UNSPACED.match(phrase) and len(phrase) > 1:
        return {phrase[at : at + 2] for at in range(len(phrase) - 1)}
    return set(phrase.split())


def best_name(phrases: Sequence[str]) -> str:
    """Of phrases that pick the same prompts, the longest that has no idle part.

    That is `pressure cooker` rather than `cooker`, but `kill` rather than `to kill`.
    """
    known = {*phrases}
    whole = [p for p in phrases if len(p) > 1 and _IS_HAN.match(p) and {*p} <= known]
    whole = whole or [phrase for phrase in phrases if parts_of(phrase) <= known]
    return max(sorted(whole), key=len) if whole else min(sorted(phrases), key=len)


@dataclass(frozen=True, eq=False)
class PhraseIndex:
    """Which prompts hold which phrases. Phrases that pick the same prompts share a row."""

    phrases: list[list[str]]
    holds: Any
    """A sparse matrix of ones, with a column for each prompt. The rarest phrases come first."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "PhraseIndex":
        from scipy.sparse import csr_array

        found = [{phrase for phrase, _, _ in phrases_in(text)} for text in texts]
        prompt = np.repeat(np.arange(len(texts)), [len(each) for each in found])
        listed = np.array([phrase for each in found for phrase in each], object)
        phrase, names = pd.factorize(listed, sort=True)
        holds = csr_array((np.ones(len(prompt)), (phrase, prompt)), (len(names), len(texts)))
        sizes = np.diff(holds.indptr)
        alike: dict[bytes, list[int]] = {}
        for row in np.argsort(sizes, kind="stable"):
            if FEWEST_PROMPTS <= sizes[row] < len(texts):
                prompts = holds.indices[holds.indptr[row] : holds.indptr[row + 1]]
                alike.setdefault(prompts.tobytes(), []).append(row)
        firsts = np.array([rows[0] for rows in alike.values()], np.intp)
        return cls([[str(names[row]) for row in rows] for rows in alike.values()], holds[firsts])

    @property
    def sizes(self) -> Codes:
        return np.asarray(np.diff(self.holds.indptr), np.intp)

    def prompts(self, row: int) -> Codes:
        ends = self.holds.indptr
        return np.asarray(self.holds.indices[ends[row] : ends[row + 1]], np.intp)
