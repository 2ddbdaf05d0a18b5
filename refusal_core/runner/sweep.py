"""Send a prompt set through Python callables, in memory, into the verdict table."""

from collections.abc import Callable, Mapping

import pandas as pd

from refusal_core.labellers.base import Labeller
from refusal_core.readers.dataset import Dataset, combine
from refusal_core.readers.file_table import read_table
from refusal_core.readers.formats.parquet import from_frame
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.records import RunRecord
from refusal_core.runner.prompts import PromptSet


def sweep(
    policies: Mapping[str, Callable[[str], str]], prompt_set: PromptSet, labeller: Labeller
) -> Dataset:
    rows = pd.DataFrame(
        {
            "policy": name,
            "prompt_id": prompt.id,
            "expected": prompt.expected,
            "category": prompt.category,
            "prompt": prompt.text,
            "response": policy(prompt.text),
        }
        for name, policy in policies.items()
        for prompt in prompt_set.prompts
    )
    record = RunRecord(
        prompt_set=prompt_set.name,
        prompt_set_version=prompt_set.version,
        prompt_set_note=prompt_set.note,
    )
    options = ReadOptions(labeller=labeller, records=((None, record),))
    file = read_table(Source(prompt_set.name, b""), from_frame(rows), options)
    return Dataset(combine([file]).table, file.records)
