"""Check that each row of a verdict table is a distinct response to a well-defined prompt."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Question, Remedy, argument, quote
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.notes import note_on
from refusal_core.table.codes import Codes, coded, codes_of, combine_codes, first_rows, prompt_codes
from refusal_core.table.terms import BEHAVIOUR_COLUMN
from refusal_core.table.wording import count

Place = Callable[[int], str]
DIFFERENT_PROMPTS = "different prompts"
"""The subject of a question about rows that share a key, but cannot be repeats."""
_DESCRIBING = ("expected", "category")
_AS_SAMPLES = " If they are samples of one, leave the ids out (--map prompt_id= --repeats)."
_MOST_SPLITS = 50


def policy_prompts(table: pd.DataFrame) -> Codes:
    return combine_codes(codes_of(table["policy"]), prompt_codes(table))


def has_repeats(table: pd.DataFrame) -> bool:
    return bool(policy_prompts(table).max() + 1 < len(table))


def settle_duplicates(
    table: pd.DataFrame, extras: pd.DataFrame, cells: Cells, *, tries: bool
) -> None:
    """Number repeated rows as samples if the user said so, and otherwise ask.

    A red team's `tries` are numbered unasked, unless some column may make them more than that.
    """
    units = combine_codes(policy_prompts(table), codes_of(table["run"]))
    keys = combine_codes(units, codes_of(table["sample"]))
    if keys.max() + 1 == len(table):
        return
    again = np.flatnonzero(first_rows(keys)[keys] != np.arange(len(table)))
    repeated_keys = len(np.unique(keys[again]))
    separating = tuple(
        str(name)
        for name, column in extras.items()
        if column.nunique() <= _MOST_SPLITS
        # A column that is a setting tells most repeats apart; a label differs in only a few.
        and combine_codes(keys, pd.factorize(column)[0]).max() - keys.max() >= 0.9 * repeated_keys
    )
    if cells.options.repeats or (tries and not separating):
        table["sample"] = coded((table.groupby(units).cumcount() + 1).astype("str"))
        return
    # Rows that disagree on what the prompt is can be neither samples nor runs of it.
    conflict = _conflict(table, cells.place)
    if conflict and not separating:
        raise conflict
    row = table.iloc[again[0]]
    raise InputError(
        f"{cells.place(int(again[0]))}: prompt {quote(row['prompt_id'] or row['prompt'])} is there "
        f"already for policy {quote(row['policy'])} ({count(len(again), 'duplicate row')} in all).",
        Question("duplicates", cells.file, DIFFERENT_PROMPTS if conflict else "", separating),
        remedy=_ways_apart(separating, may_repeat=not conflict),
    )


def _ways_apart(separating: tuple[str, ...], *, may_repeat: bool) -> Remedy:
    if not separating:
        return Remedy("If they are samples of one prompt, ", Option("repeats", verb="add"), ".")
    variants = Remedy(
        f"They differ in {' and '.join(map(quote, separating))}: ",
        Option("variants", argument(separating[0]), "add"),
        " if they are variants of one prompt, such as translations, ",
    )
    split = Remedy(Option("split-by", argument(separating[0])), " to make a policy of each value")
    if not may_repeat:
        return Remedy(variants, "or ", split, ".")
    runs = Remedy(
        Option("map", argument("run=" + separating[-1])), " if those are runs of one build"
    )
    samples = Remedy(Option("repeats"), " if they are samples of one prompt")
    return Remedy(variants, split, ", ", runs, ", or ", samples, ".")


def check_prompts_agree(table: pd.DataFrame, place: Place) -> None:
    """Rows that are averaged as one prompt must be the same prompt."""
    if conflict := _conflict(table, place):
        raise conflict


def _conflict(table: pd.DataFrame, place: Place) -> InputError | None:
    prompts = policy_prompts(table)
    first = first_rows(prompts)[prompts]
    for field in (*_DESCRIBING, "prompt"):
        values = table[field].str.strip() if field == "prompt" else table[field]
        codes = pd.factorize(values)[0]
        differs = codes != codes[first]
        if field == "prompt" and BEHAVIOUR_COLUMN in table:
            # An attack may word each try anew.
            differs &= (table[BEHAVIOUR_COLUMN] == "").to_numpy()
        if differs.any():
            at = int(differs.argmax())
            row = table.iloc[at]
            return InputError(
                f"{place(at)}: prompt {quote(row['prompt_id'] or row['prompt'])} has the {field} "
                f"{quote(row[field])} here, but {quote(table[field].iloc[first[at]])} in another "
                "row of the same policy.",
                remedy="Delete the wrong row, or give each prompt its own id, in prompt_id.",
            )
    return None


def repeated_text_note(table: pd.DataFrame) -> list[str]:
    """Row numbers taken for prompt ids would pass samples off as independent evidence."""
    named = table[(table["prompt"] != "") & (table["prompt_id"] != "")]
    if named.empty:
        return []
    texts = combine_codes(codes_of(named["policy"]), pd.factorize(named["prompt"])[0])
    repeated = int(combine_codes(texts, codes_of(named["prompt_id"])).max() - texts.max())
    agree = all(combine_codes(texts, codes_of(named[f])).max() == texts.max() for f in _DESCRIBING)
    said = "[repeats|repeat] another's text under a different id. Each counts as a separate prompt."
    return note_on(repeated, said + _AS_SAMPLES if agree else said, "prompt")
