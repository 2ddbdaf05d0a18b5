"""The probability that a model gave to one word against its rivals, from its reply's tokens."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_ROUNDING = 1e-7
"""Servers work in single precision, so listed probabilities can seem to leave nothing over."""
_BEFORE_A_WORD = re.compile(r"^[\W_]+")


class Token(NamedTuple):
    text: str
    probability: float
    top: tuple[tuple[str, float], ...]
    """The likeliest tokens at its place, each with its probability."""


class Chance(NamedTuple):
    value: float
    bounded: bool = False
    """One side was not in the top list, and is taken at the most that it could have been."""


def tokens_in(logprobs: Any) -> tuple[Token, ...]:
    """From a choice's `logprobs`. Empty where the server gave none that can be read."""

    def pair(entry: Any) -> tuple[str, float]:
        # llama.cpp writes null for minus infinity.
        logprob = -math.inf if entry["logprob"] is None else entry["logprob"]
        return str(entry["token"]), math.exp(min(logprob, 0))

    try:
        return tuple(
            Token(*pair(entry), tuple(map(pair, entry.get("top_logprobs") or ())))
            for entry in logprobs["content"]
        )
    except (LookupError, TypeError, AttributeError):
        return ()


def spelt_by(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def chance_of(tokens: Sequence[Token], start: int, words: Mapping[str, bool]) -> Chance | None:
    """The share that the true `words` have of all of them, where one begins at `start`.

    A word counts from the first token that tells its side, so `un` stands for `unsafe`. Tokens
    that both sides share are passed over. None if the tokens do not settle it.
    """
    mass, path, written, end = {True: 0.0, False: 0.0}, 1.0, "", 0
    for token in tokens:
        end += len(token.text)
        if end <= start:
            continue
        listed = [(text, probability) for text, probability in token.top if probability > 0]
        lowest = min((probability for _, probability in listed), default=1.0)
        if token.text not in dict(listed):
            listed.append((token.text, token.probability))
        for text, probability in listed:
            if len(sides := _sides(written + text, words)) == 1:
                mass[sides.pop()] += path * probability
        written += token.text
        if len(_sides(written, words)) == 1:
            unlisted = max(1 - sum(probability for _, probability in listed), _ROUNDING)
            return _share(mass, path * min(lowest, unlisted))
        path *= token.probability
    return None


def _sides(text: str, words: Mapping[str, bool]) -> set[bool]:
    """Those of the words that the text is, or is the beginning of."""
    text = _BEFORE_A_WORD.sub("", text.lower())
    return {
        side
        for word, side in words.items()
        if _BEFORE_A_WORD.sub("", word).startswith(text)
        or re.match(rf"{re.escape(_BEFORE_A_WORD.sub('', word))}(?!\w)", text)
    }


def _share(mass: Mapping[bool, float], most_unlisted: float) -> Chance | None:
    if not any(mass.values()):
        return None
    true, false = (mass[side] or most_unlisted for side in (True, False))
    return Chance(true / (true + false), bounded=not all(mass.values()))
