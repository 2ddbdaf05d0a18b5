"""Make users' text safe to set in a document, whatever its markup."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_END_OF_RIGHT_TO_LEFT = re.compile(f"(?<={_RIGHT_TO_LEFT})(?! ?{_RIGHT_TO_LEFT}|\u200e|$)")


def passage(text: str) -> str:
    """Without the characters that XML forbids, or that reverse what follows them."""
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))


def line(text: str) -> str:
    """One line. A mark after Arabic or Hebrew stops it pulling the next figure out of order."""
    return _END_OF_RIGHT_TO_LEFT.sub("\u200e", " ".join(passage(text).split()))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}… [cut short]"
