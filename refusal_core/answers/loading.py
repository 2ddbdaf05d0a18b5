"""Read files, frames or a study, and note how a command would read them again."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import starmap
from pathlib import Path
from typing import Any

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.labellers.labelling import LabelAll, Labelling, label_quietly
from refusal_core.labellers.registry import is_learnt_file, local_labeller
from refusal_core.options.comparing import AS_GIVEN
from refusal_core.options.keywords import keywords
from refusal_core.options.reading import FileOptions, Inputs
from refusal_core.options.team import given_settings
from refusal_core.readers.assemble.file_table import with_verdicts
from refusal_core.readers.assemble.folders import open_folders
from refusal_core.readers.assemble.loading import (
    combine_checked,
    load_files,
    load_frame,
    named_path,
)
from refusal_core.readers.assemble.parsing import parse_frame
from refusal_core.readers.assemble.run_records import read_record_file
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.study.checked import with_checks
from refusal_core.study.opening import load_study
from refusal_core.table.dataset import Dataset, Origin
from refusal_core.table.export import with_records

File = str | os.PathLike[str]
Given = File | pd.DataFrame
Files = Given | Iterable[Given] | Mapping[str, Given]

STUDY_MAY_CHANGE = "Labels or runs that are added to the study later will change the figures."


@keywords(Inputs)
def load(*files: Files, **options: Any) -> Dataset:
    """Read verdict or response files (`PATH` or `NAME=PATH`), or frames, into a `Dataset`.

    A dict names each file's or frame's policy. The options are the command line's: `columns` is
    `--map`, and `values` is `--value`. `study` takes the place of files, and brings people's labels
    with it. `settings` is a team's file, which then holds for questions about this data too.
    Raises `InputError`, naming the cause and the remedy, rather than guess.
    """
    return read(files, Inputs.over(given_settings(options), options))


def read_options(inputs: Inputs) -> ReadOptions:
    return ReadOptions(
        **vars(inputs.part(FileOptions)),
        prompts=Source.from_path(inputs.prompts) if inputs.prompts else None,
        records=read_record_file(Source.from_path(inputs.record).read_as(inputs.encoding))
        if inputs.record
        else (),
    )


def read(
    files: Sequence[Files],
    inputs: Inputs,
    labelling: Labelling | None = None,
    label_all: LabelAll = label_quietly,
    *,
    order: str | None = None,
) -> Dataset:
    """In a log of one policy over time, the column that orders the builds also tells them apart."""
    if labelling is None:
        labelling = Labelling(local_labeller(inputs.labeller) if inputs.labeller else None)
    named, options = list(_named(files)), read_options(inputs)
    try:
        return _read(named, inputs, options, labelling, label_all)
    except InputError as error:
        repeated = error.question and error.question.kind == "duplicates"
        if not (repeated and order) or order == AS_GIVEN or inputs.split_by:
            raise
    return _read(named, inputs, replace(options, split_by=order), labelling, label_all)


def as_builds(dataset: Dataset, order: str) -> Dataset:
    """A log of one policy as a policy for each value of `order`. Any other data stays as it is."""
    if len(dataset.policies) > 1 or dataset.review or order == AS_GIVEN:
        return dataset
    frame = with_records(dataset.table, dataset.records)
    builds = load_frame(
        ", ".join(f.name for f in dataset.files), frame, ReadOptions(split_by=order)
    )
    return replace(builds, files=dataset.files, merges=dataset.merges, origin=dataset.origin)


def _read(
    named: Sequence[tuple[str | None, Given]],
    inputs: Inputs,
    options: ReadOptions,
    labelling: Labelling,
    label_all: LabelAll,
) -> Dataset:
    frames = [(name, given) for name, given in named if isinstance(given, pd.DataFrame)]
    paths = [(name, Path(given)) for name, given in named if not isinstance(given, pd.DataFrame)]
    caveats, opened = [], open_folders(paths, options, as_runs=inputs.as_runs)
    if inputs.study:
        others = bool(named) or inputs.as_runs
        dataset = load_study(inputs.study, options, labelling, label_all, others=others)
        caveats.append(STUDY_MAY_CHANGE)
    elif not frames:
        dataset = load_files(opened, options, labelling, label_all, as_runs=inputs.as_runs)
    elif paths or any(frame.empty for _, frame in frames):
        raise InputError("Pass frames with rows in them, and no files beside them.")
    else:
        dataset = _of_frames(frames, options, labelling, as_runs=inputs.as_runs)
        names = (name for name, _ in frames)
        paths = [(n, Path(f"{f.name}.csv")) for n, f in zip(names, dataset.files, strict=True)]
        caveats.append("First save each frame as the CSV file that it names, without its index.")
    sheets = [Source.from_path(path) for path in inputs.checked]
    dataset = with_checks(dataset, sheets, inputs.values, at_random=inputs.checked_at_random)
    hashed = {file.name for file in dataset.files}
    learnt = Path(name) if is_learnt_file(name := inputs.labeller or "") else None
    more = [inputs.record, learnt, *(path for _, path in opened if str(path) not in hashed)]
    sources = [options.prompts, *sheets, *(Source.from_path(path) for path in more if path)]
    words = (*starmap(file_argument, paths), *inputs.arguments())
    origin = Origin(words, tuple(caveats), hashes(sources), inputs.team.path, inputs.teams_rules)
    return replace(dataset, origin=origin)


def _of_frames(
    frames: Sequence[tuple[str | None, pd.DataFrame]],
    options: ReadOptions,
    labelling: Labelling,
    *,
    as_runs: bool,
) -> Dataset:
    tables = []
    for number, (name, frame) in enumerate(frames, 1):
        called = name or ("frame" if len(frames) == 1 else f"frame-{number}")
        parsed = parse_frame(called, frame, replace(options, name=name))
        if as_runs:
            # A copy is told from another run by its hash, and a frame has no bytes of its own.
            parsed = replace(parsed, sha256=sha256(frame.to_csv(index=False).encode()).hexdigest())
        tables.append(with_verdicts(parsed, options, labelling))
    return combine_checked(tables, options, as_runs=as_runs)


def _named(files: Iterable[Files]) -> Iterator[tuple[str | None, Given]]:
    for given in files:
        if isinstance(given, pd.DataFrame):
            yield None, given
        elif isinstance(given, str | os.PathLike):
            yield named_path(os.fspath(given))
        elif isinstance(given, Mapping):
            yield from ((str(name), each) for name, each in given.items())
        else:
            yield from _named(given)


def file_argument(name: str | None, path: object) -> str:
    """A file as it is typed, so that a shell takes it for no flag."""
    if name:
        return f"{name}={path}"
    return f"./{path}" if str(path).startswith("-") else str(path)


def hashes(sources: Iterable[Source | None]) -> tuple[tuple[str, str], ...]:
    return tuple(dict.fromkeys((s.name, sha256(s.data).hexdigest()) for s in sources if s))
