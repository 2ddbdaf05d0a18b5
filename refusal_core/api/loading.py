"""Read files and frames for the library."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.registry import local_labeller
from refusal_core.readers.assemble.file_table import with_verdicts
from refusal_core.readers.assemble.loading import combine_checked, load_files, named_path
from refusal_core.readers.assemble.parsing import parse_frame
from refusal_core.readers.assemble.run_records import read_record_file
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.study.opening import load_study
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import Wanted, filtered, where_of

File = str | os.PathLike[str]
Given = File | pd.DataFrame


def load(
    *files: Given | Iterable[Given] | Mapping[str, Given],
    study: File | None = None,
    columns: Mapping[str, str] | None = None,
    values: Mapping[str, str] | None = None,
    assume: str | None = None,
    prompts: File | None = None,
    split_by: str | None = None,
    repeats: bool = False,
    as_runs: bool = False,
    record: File | None = None,
    labeller: str | None = None,
    percent_confidence: bool = False,
    threshold: float | None = None,
    encoding: str | None = None,
    variants: str | Iterable[str] = (),
    by_people: bool = False,
) -> Dataset:
    """Read verdict or response files (`PATH` or `NAME=PATH`), or frames, into a `Dataset`.

    A dict names each file's or frame's policy.
    The options are the command line's: `columns` is `--map`, and `values` is `--value`.
    `study` takes the place of files, and brings people's labels with it.
    Raises `InputError`, naming the cause and the remedy, rather than guess.
    """
    options = ReadOptions(
        columns=tuple((columns or {}).items()),
        values=tuple((values or {}).items()),
        assume=assume,
        prompts=None if prompts is None else Source.from_path(Path(prompts)),
        split_by=split_by,
        repeats=repeats,
        by_people=by_people,
        percent_confidence=percent_confidence,
        threshold=threshold,
        encoding=encoding,
        variants=(variants,) if isinstance(variants, str) else tuple(variants),
        records=() if record is None else read_record_file(Source.from_path(Path(record))),
    )
    labelling = Labelling(None if labeller is None else local_labeller(labeller))
    if study is not None:
        return load_study(Path(study), options, labelling, others=bool(files) or as_runs)
    named = list(_named(files))
    frames = [(name, given) for name, given in named if isinstance(given, pd.DataFrame)]
    paths = [
        (name, Path(given)) if name else named_path(os.fspath(given))
        for name, given in named
        if not isinstance(given, pd.DataFrame)
    ]
    if not frames:
        return load_files(paths, options, labelling, as_runs=as_runs)
    if paths or any(frame.empty for _, frame in frames):
        raise InputError("Pass frames with rows in them, and no files beside them.")
    tables = []
    for number, (name, frame) in enumerate(frames, 1):
        called = name or ("frame" if len(frames) == 1 else f"frame-{number}")
        parsed = parse_frame(called, frame, replace(options, name=name))
        if as_runs:
            # A copy is told from another run by its hash, and a frame has no bytes of its own.
            parsed = replace(parsed, sha256=sha256(frame.to_csv(index=False).encode()).hexdigest())
        tables.append(with_verdicts(parsed, options, labelling))
    return combine_checked(tables, options, as_runs=as_runs)


def _named(
    files: Iterable[Given | Iterable[Given] | Mapping[str, Given]],
) -> Iterator[tuple[str | None, Given]]:
    for given in files:
        if isinstance(given, str | os.PathLike | pd.DataFrame):
            yield None, given
        elif isinstance(given, Mapping):
            yield from ((str(name), each) for name, each in given.items())
        else:
            yield from ((None, each) for each in given)


def dataset_of(data: Dataset | pd.DataFrame, where: Wanted | None = None) -> Dataset:
    return filtered(data if isinstance(data, Dataset) else load(data), where_of(where))
