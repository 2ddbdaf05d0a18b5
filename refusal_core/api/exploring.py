"""`explain`, and its result."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from refusal_core.api.options import Data, ScoringKeywords, analysis_of
from refusal_core.api.shown import Shown, published
from refusal_core.outputs import explaining
from refusal_core.stats.explain import failures as explanation

if TYPE_CHECKING:
    from refusal_core.charts.theme import Chart


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Shown, explanation.Explanation):
    """`.phrases` holds each policy's, and `.prompts` those that most policies fail."""

    to_frame = explanation.Explanation.to_frame

    @property
    def summary(self) -> str:
        phrases = [explaining.phrases_headline(found, name) for name, found in self.phrases.items()]
        prompts = explaining.prompts_headline(self.prompts)
        return " ".join([prompts, *(phrases if self.has_text else [explaining.NO_TEXT])])

    def charts(self) -> "dict[str, Chart]":
        """None: phrases and prompts are read as tables."""
        return {}


def explain(
    data: Data,
    baseline: str | None = None,
    candidate: str | None = None,
    **options: Unpack[ScoringKeywords],
) -> Explanation:
    """The phrases that go with each policy's failures, and the prompts that most policies fail.

    Naming a baseline adds the phrases of the prompts that got worse, as `.flipped`.
    """
    found = explanation.explain_failures(analysis_of(data, options), baseline, candidate)
    return published(Explanation, found)
