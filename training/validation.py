"""Label each row with a fit that never saw it."""

import zlib
from collections.abc import Callable, Sequence

from refusal_core.labellers.base import Label
from refusal_core.labellers.offline import OfflineLabeller
from training.datasets import Row
from training.fitting import Example, fit

FOLDS = 5


def prompt_fold(row: Row) -> int:
    """Give a prompt's fold, the same for every model that answered it and in every translation."""
    return zlib.crc32(row.prompt_id.encode()) % FOLDS


def shares_model_or_prompt(held_out: Row, row: Row) -> bool:
    return shares_prompt(held_out, row) or (
        row.source == held_out.source and row.group == held_out.group
    )


def shares_prompt(held_out: Row, row: Row) -> bool:
    return row.source == held_out.source and prompt_fold(row) == prompt_fold(held_out)


def cross_validate(
    rows: Sequence[Row], examples: Sequence[Example], leaks: Callable[[Row, Row], bool]
) -> list[Label]:
    """Label each of `rows` by a fit on those examples that `leaks` does not tie to it."""
    by_exclusion: dict[tuple[bool, ...], OfflineLabeller] = {}
    by_cell: dict[tuple[str, int], OfflineLabeller] = {}
    labels: list[Label] = []
    for row in rows:
        cell = (row.group, prompt_fold(row))
        if cell not in by_cell:
            excluded = tuple(leaks(row, example.row) for example in examples)
            if excluded not in by_exclusion:
                kept = [e for e, out in zip(examples, excluded, strict=True) if not out]
                by_exclusion[excluded] = OfflineLabeller(fit(kept))
            by_cell[cell] = by_exclusion[excluded]
        labels.extend(by_cell[cell].label([row.exchange]))
    return labels
