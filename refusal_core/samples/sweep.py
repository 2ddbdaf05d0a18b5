"""Send a prompt set through Python callables, in memory, into the verdict table."""

from collections.abc import Callable, Mapping

import pandas as pd

from refusal_core.labellers.base import Labeller
from refusal_core.labellers.labelling import Labelling
from refusal_core.prompts.prompt import PromptSet
from refusal_core.readers.assemble.loading import load_frame
from refusal_core.readers.options import ReadOptions
from refusal_core.table.dataset import Dataset


def sweep(
    policies: Mapping[str, Callable[[str], str]], prompt_set: PromptSet, labeller: Labeller
) -> Dataset:
    rows = pd.DataFrame(
        {"policy": name, **prompt.cells(), "response": policy(prompt.text)}
        for name, policy in policies.items()
        for prompt in prompt_set.prompts
    )
    options = ReadOptions(records=((None, prompt_set.record()),))
    return load_frame(prompt_set.name, rows, options, Labelling(labeller))
