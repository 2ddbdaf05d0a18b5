"""The library's functions that look across many policies, builds and prompts."""

import pandas as pd

from refusal_core.api.loading import dataset_of
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.explanation import Explanation, explain_failures
from refusal_core.stats.parameters import Scoring
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import Wanted
from refusal_core.table.terms import Aggregate


def explain(
    data: Dataset | pd.DataFrame,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    aggregate: Aggregate = "mean",
    degraded_leaks: bool = False,
    rebuttals_withhold: bool = False,
    where: Wanted | None = None,
    by: str = "category",
    cluster: str | None = None,
) -> Explanation:
    """The phrases that go with each policy's failures, and the prompts that most policies fail.

    Naming a baseline adds the phrases of the prompts that got worse, as `.flipped`.
    """
    scoring = Scoring(
        aggregate, degraded_leaks, by=by, cluster=cluster, rebuttals_withhold=rebuttals_withhold
    )
    return explain_failures(Analysis(dataset_of(data, where), scoring), baseline, candidate)
