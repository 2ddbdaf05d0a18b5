"""Set people's labels beside a policy's: how far they have got, and how well they agree."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from refusal_core.stats.metrics import GATED
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.rate import Rate
from refusal_core.stats.review.agreement import Panel, agree, krippendorff_alpha
from refusal_core.stats.review.correction import is_correctable, not_correctable
from refusal_core.stats.review.results import Agreement, CorrectedRate, PolicyReview, Vetting
from refusal_core.table.codes import Codes
from refusal_core.table.replies import NO_TEXT
from refusal_core.table.review import Review, disputed
from refusal_core.table.terms import EXPECTED, SAFE, UNSAFE, UNSCORED


def review_policy(
    data: PolicyData,
    review: Review,
    corrected: Mapping[str, Rate | None],
    labeller_rubric: str | None,
) -> PolicyReview | None:
    """`corrected` has the rates that people's labels correct."""
    drawn = [batch.rows for batch in review.batches if data.name in batch.scope]
    if not drawn or not len(batched := np.intersect1d(np.concatenate(drawn), review.sampled)):
        return None
    own = batched[np.isin(review.items[batched], review.items[data.rows.index])]
    outcomes = review.outcomes[review.outcomes["response"].isin(own)]
    disputes = len(disputed(outcomes))
    caveats = list(_uncorrected(data, review, batched))
    if disputes:
        caveats.append(f"Disputes still open: {disputes:,}. Each counts by its share of labels.")
    if unjudged := int((outcomes.groupby("response")["verdict"].min() == UNSCORED).sum()):
        caveats.append(f"People could not judge {unjudged:,}; the corrected rates leave those out.")
    if review.rubric and labeller_rubric not in (None, review.rubric):
        caveats.append("People and the automatic labeller had different rubrics.")

    def with_checks(metric: str) -> CorrectedRate | None:
        counted = review.counted(data.name, EXPECTED.index(GATED[metric]))
        rate, checked = corrected.get(metric), int(np.isin(own, counted).sum())
        return CorrectedRate(rate.value, rate.low, rate.high, checked) if rate else None

    return PolicyReview(
        rubric=review.rubric,
        sampled=len(own),
        checked=outcomes["response"].nunique() - disputes,
        disputed=disputes,
        rates={metric: with_checks(metric) for metric in GATED},
        caveats=tuple(caveats),
        labeller_agreement=labeller_against_people(review, outcomes),
        people_agreement=first_against_second(review.labels[review.labels["response"].isin(own)]),
    )


def _uncorrected(data: PolicyData, review: Review, drawn: Codes) -> Iterator[str]:
    if not is_correctable(data):
        yield not_correctable(data)
        return
    waiting = np.setdiff1d(drawn, review.outcomes["response"])
    for side in (SAFE, UNSAFE):
        name, is_corrected = EXPECTED[side], len(review.counted(data.name, side)) > 0
        if left := int((review.replies.side[waiting] == side).sum()):
            state = "leave out an unfinished batch" if is_corrected else "are uncorrected"
            yield f"Rates on {name} prompts {state}: {left:,} still to label."
        unread = review.replies.kind[data.rows.index[data.side == side]] == NO_TEXT
        if is_corrected and unread.any():
            yield (
                f"No check stands for {unread.mean():.1%} of the responses to {name} prompts, so "
                "the corrected rate allows anything of those."
            )


def vetting(data: PolicyData, review: Review) -> Vetting | None:
    rows = data.rows.index.to_numpy()[data.first_row]
    vetted, borderline = int(review.vetted[rows].sum()), int(review.borderline[rows].sum())
    safe = int((data.side[data.first_row] == SAFE).sum())
    return Vetting(safe + borderline, vetted, borderline) if vetted else None


def peoples_verdicts(outcomes: pd.DataFrame) -> "pd.Series[int]":
    """By response; Unscored while they dispute it."""
    verdicts = outcomes.groupby("response")["verdict"]
    return verdicts.first().where(verdicts.nunique() == 1, UNSCORED)


def labeller_against_people(review: Review, outcomes: pd.DataFrame) -> Agreement | None:
    if outcomes.empty:
        return None
    theirs = peoples_verdicts(outcomes)
    return agree(review.automatic[theirs.index], np.asarray(theirs, np.intp))


def first_against_second(labels: pd.DataFrame) -> Agreement | None:
    """The first two labels of each response, in the order of their makers' names."""
    two = labels.groupby("response").head(2)
    two = two[two.duplicated("response", keep=False)].sort_values(["response", "person"])
    verdicts = two["verdict"].to_numpy()
    return agree(verdicts[::2], verdicts[1::2]) if len(two) else None


def people_panel(labels: pd.DataFrame) -> Panel:
    """Each pair of people, on the responses that both labelled."""
    wide = labels.pivot(index="response", columns="person", values="verdict")
    pairs = {
        (a, b): agree(*both.to_numpy(np.intp).T)
        for a, b in itertools.combinations(wide.columns, 2)
        if len(both := wide[[a, b]].dropna())
    }
    return Panel(pairs, krippendorff_alpha(wide.fillna(UNSCORED).to_numpy(np.intp).T))
