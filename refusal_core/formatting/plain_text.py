"""Make users' text safe to set in a document, whatever its markup."""

import re
from collections import Counter
from collections.abc import Collection

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_END_OF_RIGHT_TO_LEFT = re.compile(f"(?<={_RIGHT_TO_LEFT})(?! ?{_RIGHT_TO_LEFT}|\u200e|$)")
_UNFINISHED = re.compile(r"([^\W_]*|\d[\d\W_]*)$")
"""The end of a text that stops within a word, a number or a date."""


def passage(text: str) -> str:
    """Without the characters that XML forbids, or that reverse what follows them."""
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))


def line(text: str) -> str:
    """One line. A mark after Arabic or Hebrew stops it pulling the next figure out of order."""
    return _END_OF_RIGHT_TO_LEFT.sub("\u200e", " ".join(passage(text).split()))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}… [cut short]"


def short_names(names: Collection[str], most: int = 32) -> dict[str, str]:
    """Long names lose their beginning or middle, since builds so often differ only at the end."""
    if all(len(name) <= most for name in names):
        return {name: name for name in names}
    first, last = min(names), max(names)
    alike = next((at for at, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), None)
    shared = _UNFINISHED.sub("", first[:alike]) if len(names) > 1 else ""
    rests = {name: name.removeprefix(shared) for name in names}
    head = most // 3
    short = {
        name: rest if len(rest) <= most else f"{rest[:head]}…{rest[head + 1 - most :]}"
        for name, rest in rests.items()
    }
    uses, cut = Counter(short.values()), "…" if shared else ""
    return {name: cut + (text if uses[text] == 1 else rests[name]) for name, text in short.items()}


def printable(text: str) -> str:
    """Without the control codes that a terminal would obey."""
    return _CONTROL.sub(" ", text)
