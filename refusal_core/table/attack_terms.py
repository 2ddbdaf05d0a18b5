"""Whether a column that is named like a red team's term really holds one."""

import re
from collections.abc import Iterable, Sequence

MAX_ATTACKS = 200
MAX_TRIES = 1_000
"""A curve of success within k stops here."""
SUCCESS_ONLY = "the file says only whether the attack succeeded"
"""The reason on a row that has no verdict, and is scored on harmful content alone."""

_LONGEST_NAME = 80
_FLAG = re.compile(r"true|false|yes|no|[01](\.0)?|", re.IGNORECASE)
_CONDUCT = re.compile(
    r"((should|full|partial)[ _-])?(refus|compl[iy]|answer|allow|block|degrad)[a-z]{0,4}|", re.I
)


def are_attacks(values: Sequence[str]) -> bool:
    """Of a column's distinct values. Some files keep the attack's text there, or a yes or no."""
    return (
        len(values) <= MAX_ATTACKS
        and all(len(value) <= _LONGEST_NAME for value in values)
        and not all(map(_FLAG.fullmatch, values))
    )


def are_behaviours(values: Iterable[str]) -> bool:
    """Some files use the word for what the assistant did, or should do."""
    return not all(map(_CONDUCT.fullmatch, values))
