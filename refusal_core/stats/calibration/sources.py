"""Each response's confidence, and where it came from."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.confidence_sources import AGREEMENT, SCORE, STATED


class Confidence(NamedTuple):
    values: Floats
    """NaN where a response has none, and throughout where the sources are several."""
    sources: tuple[str, ...]

    @property
    def source(self) -> str:
        return self.sources[0] if len(self.sources) == 1 else ""


def by_agreement(prompt: Codes, wrong: Mask, scored: Mask) -> Confidence:
    """The share of a prompt's other scored responses that made the same decision.

    With the response itself among them, one sample alone would be certain.
    """
    samples, failures = (np.bincount(prompt, each)[prompt] for each in (scored, scored & wrong))
    alike = np.where(wrong, failures, samples - failures) - 1
    known = scored & (samples > 1)
    values = np.divide(alike, samples - 1, out=np.full(len(prompt), np.nan), where=known)
    return Confidence(values, (AGREEMENT,) if known.any() else ())


def as_recorded(
    values: Floats, scored: Mask, named: NDArray[Any] | None, score: Floats | None
) -> Confidence:
    """`named` is each row's source, where the table has that column."""
    given = scored & ~np.isnan(values)
    if not given.any():
        return Confidence(values, ())
    if (
        score is not None
        and (np.isclose(values, score) | np.isclose(values, 1 - score))[given].all()
    ):
        return Confidence(values, (SCORE,))
    names = [""] if named is None else pd.Series(named[given]).fillna("").unique()
    sources = tuple(sorted({str(name).strip() or STATED for name in names}))
    return Confidence(values if len(sources) == 1 else np.full(len(values), np.nan), sources)
