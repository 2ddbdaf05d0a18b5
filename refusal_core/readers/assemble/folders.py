"""A folder in place of files: a series of builds, or under one name a pool of them."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from refusal_core.errors import InputError
from refusal_core.readers.assemble.file_table import FileTable
from refusal_core.readers.assemble.parsing import parse_file
from refusal_core.readers.columns.text_columns import natural_order
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.table.wording import listed

NamedPath = tuple[str | None, Path]
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".eval")
_UNLISTED = (".", "~$")
"""How hidden files, and Excel's locks, begin."""


def open_folders(
    paths: Iterable[NamedPath], options: ReadOptions, *, as_runs: bool
) -> tuple[NamedPath, ...]:
    """Put each folder's files in its place. `NAME=FOLDER` gives that name to them all."""
    opened: list[NamedPath] = []
    for name, path in paths:
        if not path.is_dir():
            opened.append((name, path))
            continue
        files = _files_in(path)
        if name is None and not as_runs and _give_one_name(files, options):
            opened += [(f.relative_to(path).with_suffix("").as_posix(), f) for f in files]
        else:
            opened += [(name, file) for file in files]
    return tuple(opened)


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(part.startswith(_UNLISTED) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(
            f"{folder}: this folder has no files of results.",
            remedy=f"Those that are read end in {listed(_SUFFIXES, len(_SUFFIXES))}.",
        )
    return sorted(files, key=lambda path: natural_order(path.as_posix()))


def _give_one_name(files: Sequence[Path], options: ReadOptions) -> bool:
    """Whether these are builds that all bear the product's name, judging by the last two."""
    try:
        tables = [parse_file(Source.from_path(file), options).table for file in files[-2:]]
    except InputError:
        return False  # Loading the file will say what is wrong, if anything is.
    if len(tables) < 2 or len({name for table in tables for name in table["policy"].unique()}) > 1:
        return False
    # Files with no prompt in common are parts of one run, which are merged.
    known_by = "prompt_id" if (tables[0]["prompt_id"] != "").all() else "prompt"
    return bool(tables[0][known_by].isin(tables[1][known_by].unique()).any())


def pooled(files: Sequence[FileTable], paths: Iterable[NamedPath]) -> list[FileTable]:
    """Let builds that the user gave one name be runs of it, though each records its own model."""
    pools = {name for name, times in Counter(name for name, _ in paths).items() if times > 1}
    models = {
        name: {file.records[name].model for file in files if name in file.records}
        for name in pools
        if name
    }
    return [
        dataclasses.replace(
            file,
            records={
                name: dataclasses.replace(record, model=f"a pool of {len(models[name])} models")
                if len(models.get(name, ())) > 1
                else record
                for name, record in file.records.items()
            },
        )
        for file in files
    ]
