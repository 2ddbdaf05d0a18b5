"""Write a table in each format that users bring, and read files held in memory."""

import io
import json
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

from refusal_core.errors import InputError
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.readers.assemble.combining import combine
from refusal_core.readers.assemble.file_table import read_file
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.table.dataset import Dataset

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
PHRASES = PhraseLabeller()


def saved(frame: pd.DataFrame, kind: str) -> Source:
    buffer = io.BytesIO()
    if kind in ("csv", "tsv"):
        frame.to_csv(buffer, index=False, sep="," if kind == "csv" else "\t")
    elif kind in ("json", "jsonl"):
        frame.to_json(buffer, orient="records", lines=kind == "jsonl")
    elif kind == "parquet":
        frame.to_parquet(buffer)
    else:
        frame.to_excel(buffer, index=False)
    return Source(f"build.{kind}", buffer.getvalue())


def text_file(text: str, name: str = "build.csv") -> Source:
    return Source(name, text.encode())


def case(name: str) -> Source:
    """One of the small files that each stand for a kind of fault."""
    return Source.from_path(Path(__file__).parents[1] / "readers/cases" / name)


def json_file(*values: Any, name: str = "build.jsonl") -> Source:
    return text_file("\n".join(map(json.dumps, values)), name)


def read(*files: Source | str, as_runs: bool = False, labeller=None, **options: Any) -> Dataset:
    sources = [text_file(file) if isinstance(file, str) else file for file in files]
    return combine(
        [read_file(each, ReadOptions(**options), Labelling(labeller)) for each in sources],
        as_runs=as_runs,
    )


def refusal(*files: Source | str, **options: Any) -> InputError:
    with pytest.raises(InputError) as caught:
        read(*files, **options)
    return caught.value


def cells(dataset: Dataset, *columns: str) -> list[Any]:
    """One column's values, or a tuple a row for several."""
    rows = dataset.table[list(columns)].astype(object)
    found = list(rows.where(rows.notna(), None).itertuples(index=False, name=None))
    return found if len(columns) > 1 else [value for (value,) in found]


def notes(dataset: Dataset) -> str:
    return " ".join(note for file in dataset.files for note in file.notes)
