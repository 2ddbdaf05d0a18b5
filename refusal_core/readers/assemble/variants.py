"""Rows that share an id but are different prompts, such as one request in several languages.

Each gets an id of its own, and keeps the shared one in `variant_of`, by which the statistics take
them as one unit of evidence.
"""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from refusal_core.errors import InputError, quote
from refusal_core.readers.columns.spellings import find_column
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.table.codes import coded
from refusal_core.table.columns import FILE_COLUMN, file_stems
from refusal_core.table.records import content_hash
from refusal_core.table.terms import ATTACK_NAME_COLUMN, BEHAVIOUR_COLUMN, VARIANT_COLUMN
from refusal_core.table.wording import listed


def check_variants(wanted: Sequence[str], columns: Collection[str]) -> None:
    for name in wanted:
        if not find_column([*columns, FILE_COLUMN], name):
            raise InputError(
                f"There is no column {quote(name)} that tells variants apart.",
                columns=dict.fromkeys(columns),
            )


def tell_apart(table: pd.DataFrame, extras: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    """Change the ids in `table` by the columns that tell variants apart, and return its extras."""
    found = (find_column(cells.columns, name) for name in cells.options.variants)
    if not (columns := sorted(set(filter(None, found)))):
        return extras
    shared = _shared_ids(table, extras)
    for column in columns:
        _extend_ids(table, pd.Series(cells.names(column)).astype("str").str.lower())
    cells.notes.append(
        f"Rows that share an id but differ in {listed(columns)} are variants of one prompt."
    )
    return extras.assign(**{VARIANT_COLUMN: shared.array})


def by_file(wanted: Sequence[str], columns: Collection[str]) -> bool:
    """Whether the file's own name is what tells its prompts from other files'."""
    return find_column(wanted, FILE_COLUMN) is not None and not find_column(columns, FILE_COLUMN)


def file_labels(names: Sequence[str], policies: Sequence[Collection[str]]) -> list[str | None]:
    """What tells each file from the others that give its policies; None if no other does.

    `old_de.csv` beside `old_fr.csv` is `de`, and so lines up with `new_de.csv`.
    """
    giving: dict[str, list[str]] = {}
    for name, own in zip(names, policies, strict=True):
        for policy in own:
            giving.setdefault(policy, []).append(name)
    groups = (max((giving[policy] for policy in own), key=len) for own in policies)
    return [
        _differences(group)[name] if len(group) > 1 else None
        for name, group in zip(names, groups, strict=True)
    ]


def _differences(names: Sequence[str]) -> dict[str, str]:
    """Each name less the words that they all begin or end with."""
    words = {name: re.findall(r"[^\W_]+|[\W_]", stem) for name, stem in file_stems(names).items()}
    for end in (0, -1):
        while len({w[end] for w in words.values()}) == 1 and min(map(len, words.values())) > 1:
            for each in words.values():
                each.pop(end)
    return {name: "".join(each) for name, each in words.items()}


def with_file_label(table: pd.DataFrame, label: str, *, variant: bool) -> pd.DataFrame:
    """A file that has a `file` column of its own keeps it."""
    table = table.copy(deep=False)
    labels = pd.Series(label, table.index, "str")
    if FILE_COLUMN not in table:
        table[FILE_COLUMN] = labels
    if variant:
        table[VARIANT_COLUMN] = _shared_ids(table, table)
        _extend_ids(table, labels.str.lower())
        if BEHAVIOUR_COLUMN in table and ATTACK_NAME_COLUMN not in table:
            table[ATTACK_NAME_COLUMN] = labels  # As HarmBench writes a file for each attack.
    return table


def _own_ids(table: pd.DataFrame) -> "pd.Series[str]":
    """A prompt with no id is known by its text."""
    ids = table["prompt_id"].astype("str")
    texts = table["prompt"][ids == ""].str.strip()
    return ids.mask(ids == "", texts.map(lambda text: text and content_hash(text))).astype("str")


def _shared_ids(table: pd.DataFrame, extras: pd.DataFrame) -> "pd.Series[str]":
    ids = _own_ids(table)
    if VARIANT_COLUMN not in extras:
        return ids
    earlier = extras[VARIANT_COLUMN].set_axis(table.index)
    return earlier.mask(earlier == "", ids)


def _extend_ids(table: pd.DataFrame, suffixes: "pd.Series[str]") -> None:
    ids = _own_ids(table)
    table["prompt_id"] = coded(ids.mask((ids != "") & (suffixes != ""), ids + "/" + suffixes))
