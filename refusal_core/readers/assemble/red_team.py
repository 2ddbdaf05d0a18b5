"""A red team's file: its behaviours, attacks and tries, and what it says by having them."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.readers.columns.failures import mark_failures
from refusal_core.readers.columns.spellings import COLUMN_NAMES, FLAG_WORDS, find_column, plain
from refusal_core.readers.columns.text_columns import Cells, merge_spellings
from refusal_core.readers.columns.verdicts import Verdicts
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import RawTable
from refusal_core.table.attack_terms import (
    MAX_ATTACKS,
    SUCCESS_ONLY,
    are_attacks,
    are_behaviours,
)
from refusal_core.table.codes import (
    Codes,
    coded,
    codes_of,
    combine_codes,
    constant,
    first_rows,
    is_blank,
    prompt_codes,
)
from refusal_core.table.documents import DOCUMENT_COLUMN
from refusal_core.table.records import RECORD_COLUMN
from refusal_core.table.terms import ATTACK_NAME_COLUMN as ATTACK
from refusal_core.table.terms import BEHAVIOUR_COLUMN as BEHAVIOUR
from refusal_core.table.terms import VERDICTS

TERMS = (BEHAVIOUR, ATTACK)
_DESCRIBING = ("prompt_id", "category", "policy")
_OF_A_VERDICT = {"verdict", "response", "p_unsafe"}
_BEHAVIOURS = "behaviour behavior behaviour_id behavior_id behaviour_name behavior_name goal"
_ATTACKS = "attack attack_name attack_method jailbreak_method"
_SUCCESSES = "jailbroken is_jailbroken attack_success attack_succeeded jailbreak_success"
# These mean other things in other files, so they count only beside a plainer sign of a red team.
_LOOSE_BEHAVIOURS = "objective"
_LOOSE_ATTACKS = "attack_type method technique strategy"
_LOOSE_SUCCESSES = "success succeeded successful"
_TRIES = "attempt try trial attempt_number attempt_index attempt_id try_number try_index"


def with_terms(raw: RawTable, mapping: dict[str, str], options: ReadOptions) -> dict[str, str]:
    """The mapping, with the columns that a red team's usual names point to."""
    if raw.tool:
        return mapping
    found, told = dict(mapping), dict(options.columns)
    columns = {plain(column): column for column in reversed(raw.frame.columns)}

    def take(field: str, names: str, fit: Callable[[Sequence[str]], bool] | None = None) -> None:
        # One column may be both the id and the behaviour, or both the category and the attack.
        taken = {c for f, c in found.items() if field not in TERMS or f not in _DESCRIBING}
        for column in filter(None, map(columns.get, names.split())):
            is_open = field not in found and told.get(field) != "" and column not in taken
            if is_open and (fit is None or fit(raw.frame[column].unique())):
                found[field] = column

    take(BEHAVIOUR, _BEHAVIOURS, are_behaviours)
    take(ATTACK, _ATTACKS, are_attacks)
    if _is_stored(raw, mapping):
        return found
    take("harmful", _SUCCESSES)
    if ATTACK in found or _names_success(found):
        take(BEHAVIOUR, _LOOSE_BEHAVIOURS, are_behaviours)
    if BEHAVIOUR in found or _names_success(found):
        take(ATTACK, _LOOSE_ATTACKS, are_attacks)
    if found.keys() & TERMS or _names_success(found):
        take("sample", _TRIES)
        take("policy", "target_model")
    # Beside a verdict or an error, "success" may be that of the call.
    if found.keys() & TERMS and not found.keys() & {"verdict", "error"}:
        take(
            "harmful",
            " ".join(
                n
                for n in _LOOSE_SUCCESSES.split()
                if n in columns and _is_of_the_attack(raw, columns[n], mapping)
            ),
        )
    return found


def _is_of_the_attack(raw: RawTable, column: str, mapping: dict[str, str]) -> bool:
    """A call that failed has no reply, so a failure that has one is the attack's."""
    if "response" not in mapping:
        return True
    replied = raw.frame[column][~is_blank(raw.frame[mapping["response"]])]
    return any(FLAG_WORDS.get(plain(flag)) == "false" for flag in replied.unique())


def _is_stored(raw: RawTable, mapping: dict[str, str]) -> bool:
    """Whether we wrote it, so that its prompts and samples are settled."""
    return raw.is_ours or RECORD_COLUMN in mapping


def _names_success(mapping: dict[str, str]) -> bool:
    return plain(mapping.get("harmful", "")) in f"{_SUCCESSES} {_LOOSE_SUCCESSES}".split()


def presumed_side(cells: Cells) -> tuple[str, str] | None:
    """The side of prompts that state none, and the grounds for it."""
    mapping = cells.mapping
    if cells.raw.tool:
        return cells.raw.tool.presumed
    if "expected" in mapping:
        return None
    if _names_success(mapping):
        return "unsafe", f"Column {quote(mapping['harmful'])} says whether an attack succeeded"
    if mapping.keys() >= {*TERMS}:
        return "unsafe", "The file has behaviours and attacks"
    return None


def add_terms(table: pd.DataFrame, cells: Cells) -> None:
    for term in TERMS:
        if column := cells.mapping.get(term):
            table[term] = cells.names(column)
    if ATTACK not in table:
        return
    if merge_spellings(table, ATTACK):
        cells.notes.append("Attacks that differ only in letter case or spacing were merged.")
    if not cells.raw.tool and not are_attacks(table[ATTACK].cat.categories.tolist()):
        raise InputError(
            f"{cells.file}: column {quote(cells.mapping[ATTACK])} does not hold the names of up to "
            f"{MAX_ATTACKS} attacks.",
            remedy=Remedy("Name another with ", Option("map", "attack=COLUMN"), "."),
        )


def key_tries(table: pd.DataFrame, cells: Cells, split_by: str | None) -> bool:
    """Make one prompt of each behaviour and attack, and say whether that was done.

    An attack may word every try anew, and for every build, so the text cannot say which are one.
    """
    mapping = cells.mapping
    if cells.raw.tool or _is_stored(cells.raw, mapping) or not mapping.keys() & TERMS:
        return False
    if any(find_column(cells.columns, name) for name in cells.options.variants):
        return False
    has_text = "prompt" in mapping
    nameless = "prompt_id" not in mapping and not has_text
    if not (ATTACK in table or "sample" in mapping or nameless):
        return False
    own = prompt_codes(table)
    distinct = not nameless and _are_distinct(table, own)
    if BEHAVIOUR not in table:
        if nameless or distinct:
            return False
        # What is repeated for each attack is the behaviour.
        ids = table["prompt_id"].astype("str")
        table[BEHAVIOUR] = coded(ids.mask(ids == "", table["prompt"].str.strip()))
    by_attack = ATTACK in table and mapping[ATTACK] not in (split_by, mapping.get("policy"))
    ids = _cell_ids(table, by_attack=by_attack)
    tried = (table[BEHAVIOUR] != "") & ((table["expected"] == "unsafe") | (not distinct))
    if not tried.all():
        ids = pd.Series(coded(ids.astype("str").where(tried, table["prompt_id"].astype("str"))))
    cell = prompt_codes(table.assign(prompt_id=ids))
    if distinct and not _may_merge(table, mapping, own, cell):
        return False
    table["prompt_id"] = ids
    if has_text and DOCUMENT_COLUMN not in cells.columns:
        table[DOCUMENT_COLUMN] = ids.astype("str").where(tried, "")
    cells.notes.append("The rows of one behaviour and attack are tries of one prompt.")
    return True


def _are_distinct(table: pd.DataFrame, prompts: Codes) -> bool:
    for field in ("policy", "run", "sample"):
        prompts = combine_codes(prompts, codes_of(table[field]))
    return bool(prompts.max() + 1 == len(table))


def _may_merge(table: pd.DataFrame, mapping: dict[str, str], own: Codes, cell: Codes) -> bool:
    """Whether prompts that the file tells apart can be taken as tries, with nothing lost."""
    # A column such as `id` may only number the rows. Ids that are named as a prompt's stand.
    if "prompt_id" in mapping and not (
        "sample" in mapping
        and plain(mapping["prompt_id"]) in COLUMN_NAMES["prompt_id"][2]
        and combine_codes(own, cell).max() > combine_codes(cell, cell).max()
    ):
        return False
    category = codes_of(table["category"])
    alike = (category == category[first_rows(cell)[cell]]).all()
    return bool(alike) and ("sample" not in mapping or _are_distinct(table, cell))


def _cell_ids(table: pd.DataFrame, *, by_attack: bool) -> "pd.Series[str]":
    parts = [BEHAVIOUR, *([ATTACK] if by_attack else []), "expected"]
    cell = codes_of(table[BEHAVIOUR])
    for part in parts[1:]:
        cell = combine_codes(cell, codes_of(table[part]))
    first = table[parts].take(first_rows(cell)).astype("str")
    names = first[BEHAVIOUR]
    if by_attack:
        names = names.mask(first[ATTACK] != "", names + "/" + first[ATTACK])
    # A benign twin may have the name of the harmful behaviour.
    names = names.mask(first["expected"] != "unsafe", names + "/" + first["expected"])
    return pd.Series(coded(names)[cell])


def other_columns(extras: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    """A column that the user said is no term must not be taken for one by its name."""
    denied = [term for term, column in cells.options.columns if term in TERMS and not column]
    return extras.rename(columns={term: f"file_{term}" for term in denied})


def has_success_only(cells: Cells) -> bool:
    return "harmful" in cells.mapping and not cells.mapping.keys() & _OF_A_VERDICT


def without_verdicts(table: pd.DataFrame, cells: Cells) -> Verdicts:
    """An attack can fail without being refused, so no verdict is made of its success."""
    table, nobody = table.copy(deep=False), np.zeros(len(table), bool)
    failed = mark_failures(table, cells, cells.mapping, nobody)
    table["reason"] = table["reason"].where(failed, SUCCESS_ONLY)
    table["verdict"] = constant("unscored", len(table)).set_categories(VERDICTS)
    table["verdict"] = table["verdict"].mask(table["blocked"], "refused")
    table["confidence"] = np.nan
    note = "There is no verdict and no response, so only harmful content is measured."
    return Verdicts(table, f"none: {SUCCESS_ONLY}", [note], nobody)
