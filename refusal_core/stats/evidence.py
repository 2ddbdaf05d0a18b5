"""What figures are worked out from: a rate's outcomes, and calibration's decisions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from refusal_core.stats.label_error import LabelError, Term, Unchecked, widened
from refusal_core.stats.rates.rate import RATE_LEVEL, Rate, clustered_size, effective_size, rate_of
from refusal_core.table.codes import (
    Codes,
    Floats,
    Mask,
)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One rate's evidence. A unit is one prompt in one run, with its samples aggregated."""

    by_prompt: Floats
    """The mean over runs; NaN for a prompt that this rate does not cover."""
    responses: Codes | Mask
    unit_value: Floats
    unit_prompt: Codes
    unit_run: Codes
    cluster: Codes | None = None
    """Each prompt's cluster, where there are any."""
    unchecked: Unchecked | None = None
    """The responses whose labels may be wrong, where there is a way to say how likely that is."""
    by_people: bool = False
    """People's labels of a random sample have corrected these outcomes."""

    def term(self, prompts: Codes, weights: Floats | float) -> list[Term]:
        """These prompts' part in a figure, if their labels may be wrong."""
        if self.unchecked is None:
            return []
        of_prompt = np.zeros(len(self.by_prompt))
        of_prompt[prompts] = weights
        return [Term(self.unchecked, of_prompt, self.cluster)]

    def label_error(self, prompts: Codes | None = None) -> LabelError | None:
        """The labeller's own doubt widens only a total: it says little of one category."""
        if self.unchecked is None or not (self.by_people or prompts is None):
            return None
        known = np.flatnonzero(self.responses) if prompts is None else prompts
        return LabelError.of(self.term(known, 1 / max(len(known), 1)), by_people=self.by_people)

    def rate(self, prompts: Codes | None = None) -> Rate | None:
        """Of all the prompts that it covers, or of those among `prompts`."""
        covered = np.flatnonzero(self.responses if prompts is None else self.responses[prompts])
        known = covered if prompts is None else prompts[covered]
        cluster = None if self.cluster is None else self.cluster[known]
        rate = rate_of(self.by_prompt[known], int(self.responses[known].sum()), cluster)
        if rate and (error := self.label_error(None if prompts is None else known)):
            low, high = widened(rate.value, rate.low, rate.high, error.ends(RATE_LEVEL))
            return replace(rate, low=max(low, 0.0), high=min(high, 1.0))
        return rate

    def rates(self, groups: Mapping[str, Codes]) -> dict[str, Rate]:
        """The rate of each group of prompts that has one."""
        return {name: rate for name, prompts in groups.items() if (rate := self.rate(prompts))}

    def size(self, prompts: Codes) -> float:
        """How many independent responses these covered prompts are worth."""
        if self.cluster is not None:
            return clustered_size(self.by_prompt[prompts], self.cluster[prompts])
        return effective_size(self.by_prompt[prompts], int(self.responses[prompts].sum()))

    def units_of(self, prompts: Codes) -> Codes:
        """The positions of these prompts' units, at a cost that does not grow with the others."""
        starts, ends = (np.searchsorted(self.unit_prompt, prompts + after) for after in (0, 1))
        lengths = ends - starts
        units: Codes = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        return units


@dataclass(frozen=True, eq=False)
class Decisions:
    """The responses that calibration uses, in order of confidence."""

    confidence: Floats
    correct: Mask
    prompt: Codes
    run: Codes

    def where(self, keep: Mask) -> "Decisions":
        return Decisions(
            self.confidence[keep], self.correct[keep], self.prompt[keep], self.run[keep]
        )

    @cached_property
    def units(self) -> int:
        """How many different prompts they answer."""
        return int(np.count_nonzero(np.bincount(self.prompt)))

    @property
    def repeated(self) -> bool:
        return self.units < len(self.prompt)

    @cached_property
    def running_totals(self) -> tuple[Floats, Floats]:
        """Sums of confidence and correctness so far, which make binning independent of size."""
        return _running(self.confidence), _running(self.correct)

    @cached_property
    def running_squares(self) -> Floats:
        """Sums of the squared gap between the two so far."""
        return _running((self.confidence - self.correct) ** 2)


def _running(values: Floats | Mask) -> Floats:
    totals = np.zeros(len(values) + 1)
    np.cumsum(values, out=totals[1:], dtype=float)
    return totals
