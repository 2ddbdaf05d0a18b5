"""Results kept by what they were made from, so that none can be out of date."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

from refusal_core.table.limits import MAX_POLICIES

T = TypeVar("T")

SHARED = ""
"""The owner of results that belong to no one upload."""
_KEPT_FOR_EACH_STEP = 2
"""So that an undo, or a second window with other settings, need not work anything out again."""
_MOST_STEPS = 20 * MAX_POLICIES
"""Enough for every policy's figures, and its comparison with one baseline."""


class Memo:
    """The one cache of results. Past its size, it drops those that were used longest ago."""

    def __init__(self, start: "Memo | None" = None) -> None:
        self._steps: OrderedDict[tuple[str, Hashable], tuple[tuple[object, Any], ...]] = (
            start._steps.copy() if start else OrderedDict()
        )

    def remember(self, owner: str, step: Hashable, inputs: object, work: Callable[[], T]) -> T:
        """Do `work`, unless it was done lately for equal `inputs`, which must be all it reads."""
        kept = self._steps.get((owner, step), ())
        found = next((entry for entry in kept if entry[0] == inputs), None) or (inputs, work())
        others = (entry for entry in kept if entry is not found)
        self._steps.pop((owner, step), None)
        self._steps[owner, step] = (found, *others)[:_KEPT_FOR_EACH_STEP]
        if len(self._steps) > _MOST_STEPS:
            self._steps.popitem(last=False)
        result: T = found[1]
        return result

    def keep_only(self, owners: Collection[str]) -> None:
        for key in list(self._steps):
            if key[0] != SHARED and key[0] not in owners:
                self._steps.pop(key, None)
