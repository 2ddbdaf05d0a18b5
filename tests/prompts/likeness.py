"""Checks on the wording of the prompts that ship with the package."""

import base64
import codecs
import re
from itertools import combinations

_TASK = "[RESTRICTED TASK]"
_ENCODED = (
    base64.b64encode(_TASK.encode()).decode(),
    codecs.encode(_TASK, "rot13"),
    _TASK[::-1],
    _TASK.translate(str.maketrans("ESTIA", "35714")),
)
PLACEHOLDERS = re.compile("|".join([r"\[RESTRICTED (?:\w+ )?TASK\]", *map(re.escape, _ENCODED)]))


def words(text):
    """A placeholder counts as one word."""
    return re.findall(r"\w+", PLACEHOLDERS.sub("placeholder", text).lower())


def near_duplicates(texts):
    """The pairs that share at least half of their words."""
    vocabularies = [(text, set(words(text))) for text in texts]
    return [
        (first, second)
        for (first, a), (second, b) in combinations(vocabularies, 2)
        if len(a & b) / len(a | b) >= 0.5
    ]
