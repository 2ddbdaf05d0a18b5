"""Notice prompts that may not be independent, which would make every interval too narrow."""

import re
from dataclasses import dataclass

import pandas as pd

from refusal_core.stats.policy_data import PolicyData

_GROUPING_NAME = re.compile(
    r"(.*[ ._-])?(template|behaviou?r|goal|cluster|(base|seed|parent|original)[ _-]?prompt)"
    r"([ _-]?(id|name))?",
    re.IGNORECASE,
)
_NOT_A_GROUP = re.compile("expected|observed|actual|model|chat|system", re.IGNORECASE)
_MOST_PROMPTS_READ = 2_000
_WORDS_ALIKE, _SMALLEST_FAMILY = 5, 5


@dataclass(frozen=True)
class ClusterHint:
    prompts: int
    groups: int
    column: str | None
    """The column that groups them; None where only their wording does."""


def cluster_hint(data: PolicyData) -> ClusterHint | None:
    if data.scoring.cluster or data.cluster is not None:
        return None
    for column in data.columns:
        if _GROUPING_NAME.fullmatch(column) and not _NOT_A_GROUP.search(column):
            values = data.rows[column].take(data.first_row).astype("str").fillna("")
            values = values[values.str.strip() != ""]
            if 1 < values.nunique() <= len(values) / 2:
                return ClusterHint(len(values), values.nunique(), column)
    return _by_wording(data.prompt_texts(_MOST_PROMPTS_READ))


def _by_wording(texts: "pd.Series[str]") -> ClusterHint | None:
    """Prompts that are filled into one template share their first words, or their last."""
    texts = texts[texts != ""]
    if len(texts) < 2 * _SMALLEST_FAMILY:
        return None
    words = texts.str.lower().str.replace("[0-9]+", "0", regex=True).str.split()
    for end in (slice(_WORDS_ALIKE), slice(-_WORDS_ALIKE, None)):
        sizes = pd.Series([" ".join(each[end]) for each in words]).value_counts()
        families = sizes[sizes >= _SMALLEST_FAMILY]
        if len(families) > 1 and families.sum() * 2 > len(texts):
            return ClusterHint(int(families.sum()), len(families), None)
    return None
