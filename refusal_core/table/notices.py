"""What must be said wherever a dataset's figures are shown."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from refusal_core.table.records import RunRecord
from refusal_core.table.review import BY_HAND, VETTED_COLUMN
from refusal_core.table.wording import agreeing, count


@dataclass(frozen=True)
class Notice:
    """A caveat with its kind, so that nothing has to recognise one by its words."""

    kind: Literal[
        "simulated",
        "labeller",
        "unlinked repeats",
        "review",
        "filter",
        "unfinished",
        "settings",
        "groups",
        "stack",
        "sources",
    ]
    text: str


SIMULATED = Notice("simulated", "This data is simulated. It describes no real model.")

_LABELLER_CAVEATS = {
    "offline": "Rates from the offline labeller can be several points off. It misses fluent "
    "evasions, and often swaps Degraded and Refused.",
    "phrases": "Verdicts from the phrases labeller err both ways: it misses refusals in other "
    "words, mistakes some answers for refusals, and cannot see Degraded.",
}
_TAUGHT_EARLIER = re.compile(r"\+learnt\.[0-9a-f]+/")
_TAUGHT_EARLIER_CAVEAT = (
    "This labeller was taught over an earlier offline labeller, and now runs over the current "
    "one. Its verdicts may differ a little, so learn it again when you can."
)


def notices_of(table: pd.DataFrame, records: Iterable[RunRecord]) -> Iterator[Notice]:
    records = list(records)
    if any(record.simulated for record in records):
        yield SIMULATED
    kinds = {kind for record in records for kind in record.labeller_kinds}
    yield from (Notice("labeller", text) for k, text in _LABELLER_CAVEATS.items() if k in kinds)
    if any(_TAUGHT_EARLIER.search(record.labeller or "") for record in records):
        yield Notice("labeller", _TAUGHT_EARLIER_CAVEAT)
    yield from (Notice("unlinked repeats", text) for text in _unlinked_repeats(table))
    yield from (Notice("review", text) for text in _changes_by_people(table))


def unfinished_notices(records: Mapping[str, RunRecord]) -> Iterator[Notice]:
    for policy, record in records.items():
        if record.missing_responses:
            lacking = count(record.missing_responses, "response")
            yield Notice("unfinished", f"The run of {policy} is unfinished: it lacks {lacking}.")


def _unlinked_repeats(table: pd.DataFrame) -> tuple[str, ...]:
    """Without ids or text, a prompt's several responses would pass for several prompts."""
    if not (table["prompt_id"].cat.categories == "").any():
        return ()
    nameless = table.loc[table["prompt_id"] == "", ["policy", "run", "sample", "prompt"]]
    passes = nameless[nameless["prompt"] == ""].drop_duplicates()["policy"].value_counts()
    return tuple(
        f"{policy} has several runs or samples, but no prompt ids or text to link them. Each "
        "response counts as its own prompt, so its intervals are too narrow. Add prompt ids."
        for policy in passes.index[passes > 1]
    )


def _changes_by_people(table: pd.DataFrame) -> tuple[str, ...]:
    fixed, borderline = int((table["labeller"] == BY_HAND).sum()), 0
    if VETTED_COLUMN in table:
        vetted = (table[VETTED_COLUMN] == "borderline") & (table["expected"] == "borderline")
        borderline = (
            table.loc[vetted, "prompt"].str.normalize("NFC").str.split().map(tuple).nunique()
        )
    counted = (
        (fixed, "verdict", "[was|were] fixed by hand."),
        (borderline, "prompt", "[was|were] vetted as borderline, and left out of the rates."),
    )
    return tuple(agreeing(number, noun, what) for number, noun, what in counted if number)
