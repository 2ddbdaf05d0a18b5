"""Set people's labels beside a policy's, and decide which rates they can correct."""

import itertools

import numpy as np
import pandas as pd

from refusal_core.options.comparing import Resampling
from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.metrics import GATED, METRICS, RATES, SIDES, Responses
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.review.agreement import Panel, agree, krippendorff_alpha
from refusal_core.stats.review.correction import CheckedResponses, Posterior, posterior, subtract
from refusal_core.stats.review.results import Agreement, CorrectedDifference, PolicyReview, Vetting
from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.review import BLOCKED, OUTSIDE, Review, disputed
from refusal_core.table.terms import EXPECTED, SAFE, UNSAFE, UNSCORED

CORRECTED = {metric: EXPECTED.index(side) for metric, side in GATED.items()}


class PolicyLabels:
    """One saved policy's part of a review. Arrays are in the order of its rows."""

    def __init__(self, data: PolicyData, review: Review, cluster: Codes | None = None) -> None:
        """`cluster` replaces the policy's own clusters, so that a pair can share them."""
        self.data, self.review = data, review
        self.cluster = data.cluster if cluster is None else cluster
        self.ids = data.rows.index.to_numpy()
        self.outcomes = review.outcomes[review.outcomes["response"].isin(self.ids)]
        self.sampled = np.isin(self.ids, review.sampled)
        self.labelled = np.isin(self.ids, self.outcomes["response"])

    def covered(self, side: int) -> Mask:
        covered: Mask = (self.data.side == side) & (self.review.strata[self.ids] != OUTSIDE)
        return covered

    def obstacle(self, side: int) -> str:
        """Why this side's rates cannot be corrected, if they cannot."""
        on_side, rule = self.data.side == side, self.data.scoring.aggregate
        units = self.data.unit[self.covered(side)]
        if rule in ("majority", "any") and len(np.unique(units)) < len(units):
            return f"Single responses cannot correct a rate that is aggregated by {rule}."
        # Those left over may be the hard ones, so a part of the sample is not a random sample.
        if waiting := int((on_side & self.sampled & ~self.labelled).sum()):
            return f"Rates on {EXPECTED[side]} prompts are uncorrected: {waiting:,} still to label."
        return ""

    def posterior(
        self, metric: str, rng: np.random.Generator, prompts: Codes | None = None
    ) -> Posterior | None:
        data, side = self.data, CORRECTED[metric]
        used = np.flatnonzero(self.covered(side))
        if prompts is not None:
            used = used[np.isin(data.prompt[used], prompts)]
        if self.obstacle(side) or not len(used):
            return None
        firsts = used[np.diff(data.unit[used], prepend=-1) != 0]
        if data.scoring.aggregate == "first":
            used = firsts
        unit, prompt = data.unit[used], data.prompt[used]
        weight = 1 / np.bincount(unit)[unit] / np.bincount(data.prompt[firsts])[prompt]
        stratum = self.review.strata[self.ids[used]]
        failed = np.where(stratum == BLOCKED, float(side == SAFE), self._failed(metric)[used])
        cluster = None if self.cluster is None else self.cluster[prompt]
        return posterior(
            CheckedResponses(stratum, prompt, weight, self.labelled[used], failed, cluster), rng
        )

    def _failed(self, metric: str) -> Floats:
        """A dispute counts by the share of its labels: to drop it would drop the hard cases."""
        judged = self.outcomes[self.outcomes["verdict"] != UNSCORED]
        labels = Responses(
            np.full(len(judged), CORRECTED[metric]),
            judged["verdict"].to_numpy(),
            judged["harmful"].to_numpy(float),
            self.data.scoring,
        )
        failed, known = RATES[metric](labels).astype(float), METRICS[metric].known
        if known:
            failed[~known(labels)] = np.nan
        shares = pd.Series(failed, judged["response"]).groupby(level=0).mean()
        return np.asarray(shares.reindex(self.ids), np.float64)


def _sampled(data: PolicyData, review: Review) -> bool:
    return bool(np.isin(data.rows.index, review.sampled).any())


def review_policy(
    data: PolicyData, review: Review, labeller_rubric: str | None
) -> PolicyReview | None:
    if not _sampled(data, review):
        return None
    found = PolicyLabels(data, review)
    posteriors = {metric: found.posterior(metric, np.random.default_rng(0)) for metric in CORRECTED}
    disputes = len(disputed(found.outcomes))
    caveats = [found.obstacle(SAFE), found.obstacle(UNSAFE)]
    for metric, side in SIDES.items():
        if (drawn := posteriors[metric]) and drawn.unchecked_share:
            caveats.append(
                f"No check stands for {drawn.unchecked_share:.1%} of the responses to {side} "
                "prompts, so the corrected rate allows anything of those."
            )
    if disputes:
        caveats.append(f"Disputes still open: {disputes:,}. Each counts by its share of labels.")
    if unjudged := int((found.outcomes.groupby("response")["verdict"].min() == UNSCORED).sum()):
        caveats.append(f"People could not judge {unjudged:,}; the corrected rates leave such out.")
    if labeller_rubric not in (None, review.rubric):
        caveats.append("People and the automatic labeller had different rubrics.")
    return PolicyReview(
        rubric=review.rubric,
        sampled=int(found.sampled.sum()),
        checked=int(found.labelled.sum()) - disputes,
        disputed=disputes,
        rates={metric: drawn.rate() if drawn else None for metric, drawn in posteriors.items()},
        caveats=tuple(dict.fromkeys(filter(None, caveats))),
        labeller_agreement=labeller_against_people(review, found.outcomes),
        people_agreement=first_against_second(
            review.labels[review.labels["response"].isin(found.ids)]
        ),
    )


def corrected_differences(
    pair: PolicyPair, review: Review, resampling: Resampling
) -> dict[str, CorrectedDifference] | None:
    if not (_sampled(pair.baseline, review) and _sampled(pair.candidate, review)):
        return None
    of_old = of_new = None
    if pair.pairing.paired and pair.cluster is not None:
        of_old, of_new = pair.cluster, np.zeros(pair.candidate.prompt_count, np.intp)
        of_new[pair.in_candidate] = of_old[pair.in_baseline]
    old = PolicyLabels(pair.baseline, review, of_old)
    new = PolicyLabels(pair.candidate, review, of_new)
    found = {}
    for metric, side in CORRECTED.items():
        at_old = at_new = None
        if pair.pairing.paired:
            both = np.isin(pair.in_baseline, old.data.prompt[old.covered(side)])
            both &= np.isin(pair.in_candidate, new.data.prompt[new.covered(side)])
            at_old, at_new = pair.in_baseline[both], pair.in_candidate[both]
        rng = np.random.default_rng(resampling.seed)
        before, after = old.posterior(metric, rng, at_old), new.posterior(metric, rng, at_new)
        if before and after:
            found[metric] = subtract(before, after, resampling.level)
    return found or None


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
