"""Counts and lists in plain English, for every package that words a message."""

import re
from collections.abc import Iterable

_CHOICE = re.compile(r"\[(\w+)\|(\w+)\]")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def agreeing(number: int, noun: str, predicate: str) -> str:
    """A count and what is said of it, where `[has|have]` gives the word for one and for several."""
    said = _CHOICE.sub(r"\1" if number == 1 else r"\2", predicate)
    return f"{count(number, noun)} {said}"


def listed(items: Iterable[str], most: int = 6) -> str:
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def joined(*sentences: str) -> str:
    """The sentences that are not empty, as one text."""
    return " ".join(filter(None, sentences))
