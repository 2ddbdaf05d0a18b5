"""The prompts that a study has for vetting, and the marks that stand. It needs no responses."""

from dataclasses import dataclass

import pandas as pd

from refusal_core.study.revisions import Revision
from refusal_core.study.state import safe_prompts

PROMPT_FIELDS = ["prompt_id", "expected", "category", "prompt"]


@dataclass(frozen=True, eq=False)
class VettingList:
    given: pd.DataFrame
    """The prompts that were given on their own."""
    answered: list[str]
    """The safe prompts of the saved responses."""
    marks: pd.DataFrame
    """id, person and mark of the last word on each prompt, by prompt, the oldest first."""
    revision: Revision

    @property
    def prompts(self) -> list[str]:
        return [p for p in dict.fromkeys([*self.answered, *safe_prompts(self.given)]) if p]

    @property
    def borderline(self) -> list[str]:
        return list(self.marks.index[self.marks["mark"] == "borderline"])

    def vetted_set(self) -> pd.DataFrame:
        """The given prompts as a set to run, with what vetting found."""
        marks = safe_prompts(self.given).map(self.marks["mark"]).fillna("")
        expected = self.given["expected"].mask(marks == "borderline", "borderline")
        return self.given.assign(expected=expected, vetted_as=marks)
