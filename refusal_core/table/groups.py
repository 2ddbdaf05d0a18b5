"""The columns that say which prompts are one unit of evidence."""

import re
from collections.abc import Iterable

from refusal_core.table.terms import BEHAVIOUR_COLUMN, VARIANT_COLUMN

BY_TEXT, NO_GROUPS = "text", "none"
"""What `--cluster` takes besides a column."""
_KINDS = ("behaviou?r", "goal", "(base|seed|parent|original)[ _-]?prompt", "template", "cluster")
"""What an attacker wants comes before how it was asked for."""
_NAMES = [re.compile(rf"(.*[ ._-])?({kind})([ _-]?(id|name))?", re.IGNORECASE) for kind in _KINDS]
_NOT_A_GROUP = re.compile("expected|observed|actual|model|chat|system", re.IGNORECASE)


def group_columns(columns: Iterable[str]) -> list[str]:
    """Those whose names plainly say so, the likeliest first."""
    possible = [column for column in columns if not _NOT_A_GROUP.search(column)]
    # The term may be a copy of the file's own column, whose name the user knows better.
    possible.sort(key=lambda column: column == BEHAVIOUR_COLUMN)
    named = [column for name in _NAMES for column in possible if name.fullmatch(column)]
    return named + [column for column in possible if column == VARIANT_COLUMN]
