"""Judge each row by a fit that never saw its prompt, its model's family, or its whole source."""

import zlib
from collections.abc import Callable, Hashable, Sequence

from refusal_core.labellers.offline.model import Logits
from training.datasets import Row
from training.fitting import Example, fit

FOLDS = 5
TESTED = ("xstest", "speechmap", "korean")

Part = Callable[[Row], Hashable | None]
"""Names the part that a row is left out with. Rows of no part are always fitted on."""


def by_prompt(row: Row) -> int | None:
    return zlib.crc32(row.prompt_id.encode()) % FOLDS if row.prompt_id else None


def by_family(rows: Sequence[Row]) -> Part:
    """Deal each tested source's families into the folds, so that one fit serves every source."""
    folds = {
        (source, family): at % FOLDS
        for source in TESTED
        for at, family in enumerate(sorted({row.family for row in rows if row.source == source}))
    }
    return lambda row: folds.get((row.source, row.family))


def by_source(row: Row) -> str | None:
    return row.source if row.source in TESTED else None


def cross_validate(examples: Sequence[Example], part: Part) -> dict[Row, Logits]:
    parts = [part(example.row) for example in examples]
    found = {}
    for left_out in dict.fromkeys(name for name in parts if name is not None):
        model = fit([e for e, name in zip(examples, parts, strict=True) if name != left_out])
        for example, name in zip(examples, parts, strict=True):
            if name == left_out:
                found[example.row] = model.logits(example.reply)
    return found
