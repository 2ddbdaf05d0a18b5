"""Which prompts are one unit of evidence."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from refusal_core.table.codes import Codes, compact

_BLOCKS, _PROMPTS_IN_A_BLOCK = 10, 100


def groups_of(codes: NDArray[Any], names: list[str]) -> Codes | None:
    """Each prompt's group, where a blank is a group of its own; None if no two share one."""
    alone = codes == (names.index("") if "" in names else -1)
    groups = compact(np.where(alone, int(codes.max()) + 1 + np.arange(len(codes)), codes))
    return groups if groups.max() + 1 < len(groups) else None


def spread_over(prompts: Codes) -> Codes:
    """Few enough to read, from first to last. They come in blocks, as a template's often do."""
    parts = np.array_split(prompts, _BLOCKS)
    return np.concatenate([part[:_PROMPTS_IN_A_BLOCK] for part in parts])
