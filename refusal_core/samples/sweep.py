"""Send a prompt set through Python callables, in memory, into the verdict table."""

from collections.abc import Callable, Mapping

import pandas as pd

from refusal_core.labellers.base import Labeller
from refusal_core.labellers.labelling import Labelling
from refusal_core.prompts.prompt import PromptSet
from refusal_core.readers.assemble.loading import load_frame
from refusal_core.readers.options import ReadOptions
from refusal_core.table.dataset import Dataset
from refusal_core.table.records import RunRecord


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
    options = ReadOptions(records=((None, record),))
    return load_frame(prompt_set.name, rows, options, Labelling(labeller))
