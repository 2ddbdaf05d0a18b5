"""The keyword options that the library's functions share. They are named as the flags are."""

from collections.abc import Collection, Mapping
from typing import Any, TypedDict

import pandas as pd

from refusal_core.api.loading import dataset_of
from refusal_core.options.comparing import ComparisonOptions, Resampling
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import Wanted
from refusal_core.table.terms import Aggregate

Data = Dataset | pd.DataFrame


class ScoringKeywords(TypedDict, total=False):
    where: Wanted | None
    by: str
    cluster: str | None
    aggregate: Aggregate
    degraded_leaks: bool
    rebuttals_withhold: bool
    stated_confidence_only: bool


class ComparisonKeywords(ScoringKeywords, total=False):
    resamples: int
    level: float
    seed: int
    under_test: str | Collection[str]
    shared_only: bool
    bins: int
    bin_edges: str


def analysis_of(data: Data, keywords: Mapping[str, Any]) -> Analysis:
    """An unknown keyword is a TypeError, as it is for any function."""
    scoring = {name: value for name, value in keywords.items() if name != "where"}
    return Analysis(dataset_of(data, keywords.get("where")), Scoring(**scoring))


def comparison_of(
    data: Data,
    baseline: str | None,
    candidate: str | None,
    *,
    resamples: int = Resampling.resamples,
    level: float = Resampling.level,
    seed: int = Resampling.seed,
    under_test: str | Collection[str] = (),
    shared_only: bool = False,
    bins: int = Binning.bins,
    bin_edges: str = Binning.bin_edges,
    **scoring: Any,
) -> tuple[Analysis, ComparisonOptions]:
    declared = (under_test,) if isinstance(under_test, str) else tuple(under_test)
    options = ComparisonOptions(
        baseline, candidate, declared, bins, bin_edges, resamples, level, seed, shared_only
    )
    return analysis_of(data, scoring), options
