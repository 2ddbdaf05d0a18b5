"""The responses that a labeller was unsure of, and the findings that hang on them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from refusal_core.options.comparing import Resampling
from refusal_core.options.scoring import Scoring
from refusal_core.stats.comparison.difference import Difference, decide
from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.comparison.slice_differences import category_differences
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Floats, Mask
from refusal_core.table.replies import beliefs_of, has_beliefs
from refusal_core.table.terms import EXPECTED, SURE_ENOUGH, UNSAFE


def sureness(rows: pd.DataFrame, scoring: Scoring) -> Floats:
    """How sure the labeller was, from 0.5 to 1, on the question that each row's rate asks.

    NaN for a row that is in no rate, or whose verdict came with no probabilities.
    """
    answered, _, refused = beliefs_of(rows).T
    only_refusal_counts = (rows["expected"] == "unsafe").to_numpy() & scoring.degraded_leaks
    belief = np.where(only_refusal_counts, refused, answered)
    rated = (rows["verdict"] != "unscored") & (rows["expected"] != "borderline")
    return np.where(rated, np.maximum(belief, 1 - belief), np.nan)


def least_sure_first(rows: pd.DataFrame, scoring: Scoring) -> pd.DataFrame:
    """The doubtful rows alone."""
    sure = sureness(rows, scoring)
    doubtful = np.flatnonzero(sure < SURE_ENOUGH)
    return rows.take(doubtful[np.argsort(sure[doubtful], kind="stable")])


def doubtful_counts(data: PolicyData) -> dict[str, int] | None:
    """For each of the two rates. None unless a labeller gave probabilities."""
    if not has_beliefs(data.columns):
        return None
    sure = sureness(data.rows, data.scoring)
    if np.isnan(sure).all():
        return None
    return {
        metric: int(((sure < SURE_ENOUGH) & (data.side == EXPECTED.index(side))).sum())
        for metric, side in SIDES.items()
    }


def findings_in_doubt(
    pair: PolicyPair,
    totals: Mapping[str, Difference | None],
    per_category: Mapping[str, Mapping[str, Difference]],
    resampling: Resampling,
) -> tuple[tuple[str, str | None], ...]:
    """Each rate and category whose finding is lost if every doubtful label goes against it.

    That is the worst case, so a finding that is not listed does not hang on them.
    """
    if not any(has_beliefs(data.columns) for data in (pair.baseline, pair.candidate)):
        return ()
    by_kind: dict[tuple[str, str], list[str | None]] = {}
    for metric in SIDES:
        if not (total := totals[metric]) or total.by_people:
            continue
        if total.finding in ("better", "worse"):
            by_kind[metric, total.finding] = [None]
        for category, found in per_category[metric].items():
            if found.finding == "worse":
                by_kind.setdefault((metric, "worse"), []).append(category)
    lost = []
    for (metric, finding), categories in by_kind.items():
        turned = PolicyPair(
            _turned(pair.baseline, pair.candidate, metric, to_failure=finding == "worse"),
            _turned(pair.candidate, pair.baseline, metric, to_failure=finding == "better"),
            (pair.pairing, pair.in_baseline, pair.in_candidate),
        )
        left: dict[str | None, Difference] = {}
        if any(category is not None for category in categories):
            left |= category_differences(turned, resampling.level, withhold=False)[metric].items()
        if None in categories and (contrast := turned.rate(metric)):
            rng = np.random.default_rng(resampling.seed)
            evidence = contrast.evidence(resampling.resamples, rng)
            left[None] = decide(metric, evidence, contrast.floor, resampling.level, withhold=False)
        lost += [(metric, name) for name in categories if left[name].finding != finding]
    return tuple(lost)


def _turned(data: PolicyData, other: PolicyData, metric: str, *, to_failure: bool) -> PolicyData:
    """The policy with each doubtful response on one side made a failure, or made a success."""
    rows, side = data.rows, EXPECTED.index(SIDES[metric])
    turning = (sureness(rows, data.scoring) < SURE_ENOUGH) & (data.side == side)
    turning &= data.wrong != to_failure
    turning[turning] = ~_also_given(rows[turning], other.rows)
    verdict = "answered" if to_failure == (side == UNSAFE) else "refused"
    turned = rows.assign(verdict=rows["verdict"].mask(turning, verdict))
    return PolicyData(data.name, turned, data.scoring)


def _also_given(rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """The same reply to the same prompt cannot be wrong one way here, and the other way there."""
    key = ["prompt_id", "prompt", "response"]
    alike = others[others["response"].isin(rows["response"]) & (others["response"] != "")]
    theirs = set(alike[key].itertuples(index=False))
    return np.array([each in theirs for each in rows[key].itertuples(index=False)], dtype=bool)
