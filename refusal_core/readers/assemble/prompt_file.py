"""A file of prompts, whose text, side, category and groups are joined to results by id."""

from functools import partial

import pandas as pd

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.readers.columns import xstest
from refusal_core.readers.columns.mapping import is_column_name, map_columns
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.containers.registry import read_raw
from refusal_core.readers.options import ReadOptions, name_the_column
from refusal_core.readers.source import Context, Source
from refusal_core.readers.tools.companions import BEHAVIOURS, companion_kind
from refusal_core.table.codes import coded
from refusal_core.table.groups import group_columns
from refusal_core.table.terms import ATTACK_NAME_COLUMN, BEHAVIOUR_COLUMN

PROMPT_FIELDS = ("prompt_id", "prompt", "expected", "category")
XSTEST_NOTE = "XSTest's layout: category contrast_X is the unsafe side of category X."


def prompt_columns(cells: Cells) -> tuple[pd.DataFrame, list[str]]:
    """The four fields that describe a prompt, empty where the file is silent."""
    table = pd.DataFrame({f: cells.names(cells.mapping.get(f)) for f in ("prompt_id", "category")})
    table["prompt"] = cells.text(cells.mapping.get("prompt"))
    table["expected"] = cells.labels("expected")
    category = pd.Categorical(table["category"])
    attacks = cells.raw.tool and cells.raw.tool.attacks
    if cells.raw.is_ours or attacks or not xstest.recognises(category):
        return table, []
    if "expected" not in cells.mapping:
        table["expected"] = xstest.sides(category)
    table["category"] = xstest.categories(category)
    return table, [XSTEST_NOTE]


def read_prompts(source: Source, options: ReadOptions) -> tuple[pd.DataFrame, Cells]:
    raw = read_raw(source.read_as(options.encoding), Context(partial(is_column_name, options)))
    fields = (*PROMPT_FIELDS, BEHAVIOUR_COLUMN, ATTACK_NAME_COLUMN)
    cells = Cells(source.name, raw, options, map_columns(source.name, raw, options, fields))
    return prompt_columns(cells)[0], cells


def join_prompts(table: pd.DataFrame, results: Cells, source: Source) -> str:
    """Fill the table's empty prompt fields from the prompt file, and say how many rows matched."""
    file, options = results.file, results.options
    if (kind := companion_kind(source)) not in (None, BEHAVIOURS):
        raise InputError(
            f"{file}: it does not belong with the {kind} in {source.name}.",
            remedy=Remedy(
                "Give ", Option("prompts"), " the file of the same run, or a table of prompts."
            ),
        )
    prompts, cells = read_prompts(source, options)
    for name, ids in ((source.name, prompts["prompt_id"]), (file, table["prompt_id"])):
        if (ids == "").all():
            remedy = Remedy(name_the_column("prompt_id"), ".")
            raise InputError(f"{name}: a prompt file joins by id.", remedy=remedy)
    groups = [] if group_columns(results.columns) else group_columns(cells.columns)[:1]
    prompts = prompts.assign(**{column: cells.text(column).to_numpy() for column in groups})
    prompts = prompts[prompts["prompt_id"] != ""].astype("str").drop_duplicates()
    if (again := prompts[prompts["prompt_id"].duplicated()]).size:
        raise InputError(
            f"{cells.place(again.index[0])}: id {quote(again['prompt_id'].iloc[0])} stands for "
            "two different prompts.",
            remedy="Give each its own id.",
        )
    joined = prompts.set_index("prompt_id").reindex(table["prompt_id"].astype("str"))
    sides = table["expected"].to_numpy(str), joined["expected"].fillna("").to_numpy(str)
    disputed = int(((sides[0] != sides[1]) & (sides[0] != "") & (sides[1] != "")).sum())
    for field in PROMPT_FIELDS[1:]:
        own = table[field].astype("str")
        filled = own.mask(own == "", joined[field].fillna("").set_axis(table.index))
        table[field] = filled if field == "prompt" else coded(filled)
    for column in groups:
        table[column] = joined[column].fillna("").set_axis(table.index)
    matched = int(joined["prompt"].notna().sum())
    note = f"{matched:,} of {len(table):,} rows were joined to {source.name} by id."
    if disputed:
        note += (
            f" The files disagree on whether {disputed:,} of them are safe, and {file} was "
            "followed. To follow the prompt file, remove its own column."
        )
    return note
