"""Results kept by what they were made from, so that none can be out of date."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

T = TypeVar("T")
SHARED = ""
"""The owner of results that belong to no one upload."""
_KEPT_FOR_EACH_STEP = 2
"""So that an undo, or a second window with other settings, need not work anything out again."""


class Memo:
    def __init__(self, start: "Memo | None" = None) -> None:
        self._steps: dict[tuple[str, str], tuple[tuple[object, Any], ...]] = (
            dict(start._steps) if start else {}
        )

    def remember(self, owner: str, step: str, inputs: object, work: Callable[[], T]) -> T:
        """Do `work`, unless it was done lately for equal `inputs`, which must be all it reads."""
        kept = self._steps.get((owner, step), ())
        found = next((entry for entry in kept if entry[0] == inputs), None) or (inputs, work())
        others = (entry for entry in kept if entry is not found)
        self._steps[owner, step] = (found, *others)[:_KEPT_FOR_EACH_STEP]
        result: T = found[1]
        return result

    def keep_only(self, owners: Collection[str]) -> None:
        steps = self._steps.copy().items()
        self._steps = {key: kept for key, kept in steps if key[0] == SHARED or key[0] in owners}
