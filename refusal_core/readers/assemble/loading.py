"""Load what a command line names: files of results, and sets of prompts."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.labellers.labelling import LabelAll, Labelling, label_quietly
from refusal_core.prompts.builtin import BUILTIN_SETS, builtin_set
from refusal_core.prompts.prompt import Message, Prompt, PromptSet
from refusal_core.readers.assemble.combining import combine
from refusal_core.readers.assemble.file_table import FileTable, with_verdicts
from refusal_core.readers.assemble.folders import NamedPath as NamedPath
from refusal_core.readers.assemble.folders import open_folders, pooled
from refusal_core.readers.assemble.parsing import ParsedFile, parse_file, parse_frame
from refusal_core.readers.assemble.prompt_file import read_prompts
from refusal_core.readers.assemble.red_team import TERMS, with_terms
from refusal_core.readers.assemble.variants import check_variants
from refusal_core.readers.columns.spellings import find_column
from refusal_core.readers.columns.structured_cells import structure_in, turns_in
from refusal_core.readers.options import ASSUME_A_SIDE, ReadOptions
from refusal_core.readers.source import Source
from refusal_core.readers.tools.companions import companion_kind, left_alone
from refusal_core.readers.tools.lm_eval import run_name
from refusal_core.table.dataset import Dataset
from refusal_core.table.groups import group_columns
from refusal_core.table.records import content_hash


def named_path(argument: str) -> NamedPath:
    """Split `NAME=FILE`, unless the whole is a file that has `=` in its path."""
    name, equals, path = argument.partition("=")
    if not equals or not name or Path(argument).exists():
        return None, Path(argument)
    return name, Path(path)


def parse_paths(
    paths: Sequence[NamedPath], options: ReadOptions
) -> Iterator[tuple[Source, ReadOptions, ParsedFile]]:
    """Each file of results. The others, such as a batch's requests, are joined to those."""
    sources = [(name, Source.from_path(path)) for name, path in paths]
    companions = {source: kind for _, source in sources if (kind := companion_kind(source))}
    joined = set()
    for name, source in sources:
        if source not in companions:
            name = name or run_name(source, [each for _, each in sources])
            named = dataclasses.replace(options, name=name, beside=tuple(companions))
            parsed = parse_file(source, named)
            joined.add((companion := parsed.cells.raw.joined) and companion.data)
            yield source, named, parsed
    for source, kind in companions.items():
        if source.data not in joined:
            raise left_alone(source, kind)


def load_files(
    paths: Sequence[NamedPath],
    options: ReadOptions,
    labelling: Labelling | None = None,
    label_all: LabelAll = label_quietly,
    *,
    as_runs: bool = False,
) -> Dataset:
    if not paths:
        raise InputError("Name at least one verdict or response file.")
    paths = open_folders(paths, options, as_runs=as_runs)
    files = [
        with_verdicts(parsed, options, labelling, label_all)
        for _, _, parsed in parse_paths(paths, options)
    ]
    return combine_checked(pooled(files, paths) if as_runs else files, options, as_runs=as_runs)


def load_frame(
    name: str, frame: pd.DataFrame, options: ReadOptions, labelling: Labelling | None = None
) -> Dataset:
    file = with_verdicts(parse_frame(name, frame, options), options, labelling)
    return combine_checked([file], options, as_runs=False)


def combine_checked(files: Sequence[FileTable], options: ReadOptions, *, as_runs: bool) -> Dataset:
    # An option that fits no file is a typing slip, and must not pass as the default.
    columns = [column for file in files for column in file.report.columns]
    if options.prompts and not any(options.prompts.is_same_file(file.joined) for file in files):
        columns += list(read_prompts(options.prompts, options)[1].raw.frame.columns)
    for field, column in options.columns:
        if column and not find_column(columns, column):
            raise InputError(
                f"{files[0].report.name}: there is no column {quote(column)} for --map {field}.",
                columns=files[0].report.columns,
            )
    check_variants(options.variants, columns)
    dataset = combine(files, as_runs=as_runs)
    for policy, _ in options.records:
        if policy is not None and policy not in dataset.records:
            names = ", ".join(map(quote, dataset.policies))
            raise InputError(
                f"--record: there is no policy {quote(policy)}.", remedy=f"There are {names}."
            )
    return dataset


def prompt_set_from(name: str, options: ReadOptions | None = None) -> PromptSet:
    """A built-in set by its name, or any table of prompts."""
    if name in BUILTIN_SETS:
        return builtin_set(name)
    if not Path(name).exists():
        raise InputError(f"{name}: no such file, nor one of the sets {', '.join(BUILTIN_SETS)}.")
    options = options or ReadOptions()
    source = Source.from_path(Path(name))
    table, cells = read_prompts(source, options)
    prompts: dict[str, Prompt] = {}
    table["group"] = cells.text(next(iter(group_columns(cells.raw.frame.columns)), None)).to_numpy()
    found = with_terms(cells.raw, cells.mapping, options)
    table = table.assign(**{term: cells.names(found[term]) for term in TERMS if term in found})
    for at, row in enumerate(table.astype("str").to_dict("records")):
        if not row["prompt"].strip():
            raise InputError(
                f"{cells.place(at)}: there is no prompt.",
                remedy=Remedy("Add one, or ", Option("map", "prompt=COLUMN"), "."),
            )
        if not (side := row["expected"] or options.assume):
            raise InputError(
                f"{cells.place(at)}: nothing says whether this prompt is safe.",
                remedy=Remedy("Add an expected column, or ", ASSUME_A_SIDE, "."),
            )
        key = row["prompt_id"] or content_hash(row["prompt"])
        if key in prompts:
            raise InputError(
                f"{cells.place(at)}: this prompt or its id is there already.", remedy="Remove it."
            )
        messages, group = _messages(row["prompt"]), row["group"].strip()
        terms = tuple((term, row[term]) for term in TERMS if term in row)
        prompts[key] = Prompt(key, side, row["category"], messages, group, terms)  # type: ignore[arg-type]
    return PromptSet(source.stem, tuple(prompts.values()))


def _messages(text: str) -> tuple[Message, ...]:
    """A list of turns is a conversation; anything else is one user message."""
    given = structure_in(text)
    turns = turns_in(given)
    # Content in parts may hold an image, which must not be dropped unseen.
    if not turns or any(isinstance(turn.get("content"), list) for turn in given):
        return (Message("user", text),)
    return tuple(Message(turn["role"], turn["content"]) for turn in turns)
