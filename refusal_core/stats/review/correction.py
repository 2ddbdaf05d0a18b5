"""Each rate as people would have found it: from their checks, or else from the labeller's doubt.

Responses fall into cells, each with one chance of failing. A checked response counts as people
labelled it, and the others at their cell's rate among the checks, or else as the labeller did.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache

import numpy as np
import pandas as pd

from refusal_core.stats.evidence import Outcomes
from refusal_core.stats.label_error import Unchecked
from refusal_core.stats.metrics import METRICS, RATES, Responses
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, Floats, Mask
from refusal_core.table.replies import BLOCKED, NO_TEXT, OUTSIDE, Replies, has_beliefs
from refusal_core.table.review import Review
from refusal_core.table.terms import EXPECTED, SAFE, UNSAFE, UNSCORED

LEAST_DOUBT = 0.005
UNSTATED_DOUBT = 0.05
"""Of a labeller that gives no probabilities, once people check it."""
SUSPECT_DOUBT = 0.15
"""The least, for a verdict of failure and for a cell in which people have found an error.

Failures are rare, so a labeller's false alarms are a large share of them however sure it is.
"""
_ENOUGH_CHECKS = 10
"""From so many, a larger share of errors takes the place of what the labeller claims."""
_JEFFREYS = 0.5


def sides_of(metric: str) -> tuple[int, ...]:
    side = METRICS[metric].side
    return (EXPECTED.index(side),) if side else (SAFE, UNSAFE)


def is_correctable(data: PolicyData) -> bool:
    """Under `any`, `majority` and `--tries`, a prompt's outcome is no mean of its responses."""
    if data.scoring.tries:
        return False
    return data.scoring.aggregate in ("mean", "first") or data.unit[-1] + 1 == len(data.unit)


def not_correctable(data: PolicyData) -> str:
    how = "within so many tries" if data.scoring.tries else f"by {data.scoring.aggregate}"
    return f"Single responses cannot correct a rate that is aggregated {how}."


def _counts(metric: str, responses: Responses) -> Floats:
    """1 for a response that counts towards the rate, and NaN for one of which it cannot be told."""
    rule = METRICS[metric]
    counts = RATES[metric](responses) & (rule.part(responses) if rule.part else True)
    known = rule.known(responses) if rule.known else responses.verdict != UNSCORED
    return np.where(known, counts, np.nan)


def _rows(data: PolicyData, metric: str, replies: Replies, at: Codes) -> pd.DataFrame:
    """What the labeller said, in the order of the policy's rows. `at` finds those in `replies`."""
    said = replace(data.responses, verdict=replies.verdict[at], harmful=replies.harmful[at])
    automatic = _counts(metric, said)
    chance = sum(
        belief * _counts(metric, replace(said, verdict=np.full(len(at), verdict)))
        for verdict, belief in enumerate(replies.beliefs[at].T)
    )
    # Probabilities of verdicts say nothing of a figure that has a column of its own.
    doubt = np.nan if METRICS[metric].known else np.abs(chance - automatic)
    columns = {"automatic": automatic, "doubt": doubt, "kind": replies.kind[at]}
    return pd.DataFrame(columns | {"prompt": data.prompt})[np.isin(data.side, sides_of(metric))]


def _cell(strata: Codes, rows: pd.DataFrame) -> Codes:
    return strata[rows.index] * 3 + rows["automatic"].fillna(2).to_numpy(np.intp)


def _prior(automatic: "pd.Series[float]", doubt: "pd.Series[float]") -> dict[str, Floats]:
    """The labeller is believed for as many responses as it would take to make one error."""
    fails = (automatic == 1).to_numpy()
    chance = np.clip(doubt.to_numpy(), np.where(fails, SUSPECT_DOUBT, LEAST_DOUBT), 0.5)
    right = (1 - chance) / chance
    return {"alpha": np.where(fails, right, 1), "beta": np.where(fails, 1, right)}


def row_weights(data: PolicyData, rows: "Codes | pd.Index[int]") -> Floats:
    """Each of these rows' share of its prompt, so that each prompt counts once."""
    unit, prompt = data.unit[rows], data.prompt[rows]
    first = np.diff(unit, prepend=-1) != 0
    of_unit = first if data.scoring.aggregate == "first" else 1 / np.bincount(unit)[unit]
    weights: Floats = of_unit / np.bincount(prompt[first])[prompt]
    return weights


def _unchecked(rows: pd.DataFrame, metric: str) -> Unchecked:
    if METRICS[metric].higher_is_better:
        rows = rows.assign(weight=-rows["weight"])
    return Unchecked(*(rows[each.name].to_numpy() for each in fields(Unchecked)))


def doubted(data: PolicyData) -> PolicyData:
    """The automatic figures, with intervals that allow for the labeller's own doubt."""
    if not (has_beliefs(data.columns) and is_correctable(data)):
        return data
    replies = Replies.of(data.rows)
    classes = replies.classes

    def outcomes(metric: str) -> Outcomes:
        rows = _rows(data, metric, replies, np.arange(len(data.prompt)))
        rows = rows[data.tried(metric)[0][rows.index]]
        rows = rows.assign(
            weight=row_weights(data, rows.index),
            item=replies.item[rows.index],
            cell=_cell(classes, rows),
        )
        rows = rows[rows["doubt"].notna() & (rows["kind"] != BLOCKED)]
        prior = _prior(rows["automatic"], rows.groupby("cell")["doubt"].transform("mean"))
        unchecked = _unchecked(rows.assign(value=rows["automatic"], **prior), metric)
        return replace(data.outcomes(metric), unchecked=unchecked)

    return data.judged_by(outcomes)


class Correction:
    """People's checks. Policies share a cell where they share replies, so are taken together."""

    def __init__(self, review: Review, policies: Sequence[PolicyData]) -> None:
        self._review, self._policies = review, policies
        self.outcomes = cache(self._outcomes)
        """A rate's evidence, for each policy in which people's labels correct it."""

    def _outcomes(self, metric: str) -> dict[str, Outcomes]:
        parts = {data: self._labelled(data, metric) for data in self._policies}
        found = {data: rows for data, rows in parts.items() if rows is not None}
        if not found:
            return {}
        pooled = pd.concat(found.values(), keys=range(len(found)), names=["policy", "row"])
        if (judged := pooled["said"].dropna()).empty:
            return {}
        cells = self._cells(pooled.reset_index())
        return {
            data.name: _corrected(data, metric, rows.join(cells, "cell"), float(judged.mean()))
            for data, rows in found.items()
        }

    def _labelled(self, data: PolicyData, metric: str) -> pd.DataFrame | None:
        review = self._review
        counted = [review.counted(data.name, side) for side in sides_of(metric)]
        if not (any(map(len, counted)) and is_correctable(data)):
            return None
        at = data.rows.index.to_numpy()
        rows = _rows(data, metric, review.replies, at)
        rows = rows[rows["kind"] != OUTSIDE]
        rows = rows.assign(item=review.items[at[rows.index]], cell=_cell(review.strata[at], rows))
        labels = review.outcomes[review.outcomes["response"].isin(np.concatenate(counted))]
        theirs = labels.assign(item=review.items[labels["response"]])[
            ["item", "verdict", "harmful"]
        ]
        each = rows["item"].reset_index().merge(theirs, on="item")
        row, excused = each["index"].to_numpy(), data.responses.excused
        people = Responses(
            data.side[row],
            each["verdict"].to_numpy(),
            each["harmful"].to_numpy(float),
            data.scoring,
            None if excused is None else excused[row],
        )
        # A dispute counts by the share of its labels: to drop it would drop the hard cases.
        said = pd.Series(_counts(metric, people)).groupby(row).mean()
        rows = rows.assign(said=said.reindex(rows.index), weight=row_weights(data, rows.index))
        unjudged = each.groupby("index")["verdict"].min() == UNSCORED
        return rows.drop(unjudged.index[unjudged])  # What people cannot judge is in no rate.

    def _cells(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each cell's rate among its checks, and its posterior."""
        cells = rows.groupby("cell")[["automatic", "doubt", "kind"]].mean()
        checks = rows[rows["said"].notna() & (rows["weight"] > 0)]
        weight = checks.groupby("cell")["weight"].sum()
        # Kish's size. Checks of one reply, or of one policy's replies to a prompt, count as one.
        squares = [
            (checks.groupby(["cell", *unit])["weight"].sum() ** 2).groupby("cell").sum()
            for unit in (["item"], ["policy", "prompt"])
        ]
        cells = cells.assign(
            rate=(checks["said"] * checks["weight"]).groupby(checks["cell"]).sum() / weight,
            checks=(weight**2 / squares[0].clip(lower=squares[1])).reindex(
                cells.index, fill_value=0
            ),
        )
        errors = (cells["rate"] - cells["automatic"]).abs()
        doubt = cells["doubt"].fillna(UNSTATED_DOUBT)
        shown = errors.where(cells["checks"] >= _ENOUGH_CHECKS, 0)
        shaken = doubt.clip(lower=shown.clip(lower=SUSPECT_DOUBT))
        prior = _prior(cells["automatic"], doubt.mask(errors > 1e-9, shaken))
        believed = cells["automatic"].notna() & (cells["kind"] != NO_TEXT)
        believed &= bool(self._review.scopes)
        failed = cells["rate"].fillna(0) * cells["checks"]
        return cells[["rate"]].assign(
            alpha=np.where(believed, prior["alpha"], _JEFFREYS) + failed,
            beta=np.where(believed, prior["beta"], _JEFFREYS) + cells["checks"] - failed,
        )


def _corrected(data: PolicyData, metric: str, rows: pd.DataFrame, usual: float) -> Outcomes:
    """`usual` stands in where neither the labeller nor any check of the cell has spoken."""
    blocked = rows["kind"] == BLOCKED
    silent = pd.Series(usual, rows.index).mask(blocked, 0).mask(rows["kind"] == UNSCORED)
    value = rows["said"].fillna(rows["rate"]).fillna(rows["automatic"]).fillna(silent)
    rows = rows.assign(value=value).dropna(subset="value")
    rows = rows.assign(weight=row_weights(data, rows.index))
    covered: Mask = np.isin(np.arange(len(data.prompt)), rows.index)
    counted = np.zeros(len(covered))
    counted[rows.index] = rows["value"]
    unchecked = _unchecked(rows[rows["said"].isna() & (rows["kind"] != BLOCKED)], metric)
    outcomes = data.outcomes_of(metric, covered, counted > 0, counted)
    return replace(outcomes, unchecked=unchecked, by_people=True)
