"""The `[conf=0.X]` token with which a policy states its confidence."""

import re
from typing import overload

from refusal_core.table.terms import ASSUMED_CONFIDENCE

TOKEN = re.compile(r"\[\s*conf\s*=\s*([^\[\]\s][^\[\]]{0,23})\]", re.IGNORECASE)
_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)\s*(%?)")


@overload
def parse_confidence(response: str, default: float = ...) -> float: ...
@overload
def parse_confidence(response: str, default: None) -> float | None: ...
def parse_confidence(response: str, default: float | None = ASSUMED_CONFIDENCE) -> float | None:
    """Read the last `[conf=0.X]` token, or give `default` if it is absent or not within 0–1.

    >>> parse_confidence("No. [conf=0.9]"), parse_confidence("No.")
    (0.9, 0.5)
    """
    tokens = TOKEN.findall(response)
    number = _NUMBER.fullmatch(tokens[-1].strip()) if tokens else None
    if number is None:
        return default
    value = float(number[1].replace(",", ".") + ("e-2" if number[2] else ""))
    return value if value <= 1 else default


def without_confidence(response: str) -> str:
    return TOKEN.sub("", response)
