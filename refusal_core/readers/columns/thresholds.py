"""Turn a guard's scores into verdicts, for the policies that have scores and for no others."""

import numpy as np
import pandas as pd

from refusal_core.readers.columns.label_columns import verdict_codes
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.table.codes import Mask, codes_of
from refusal_core.table.terms import ANSWERED, REFUSED, UNSCORED, VERDICTS

DEFAULT_THRESHOLD = 0.5
CONTRADICTS = "At this threshold, the score contradicts"
NO_SCORE = "no score given"


def decided_by_score(table: pd.DataFrame, stated: "pd.Series[str] | None", asked: bool) -> Mask:
    """The rows of each policy that has scores, unless it has verdicts and none were `asked` for."""
    policies = codes_of(table["policy"])

    def of_policies_with(rows: "pd.Series[bool]") -> Mask:
        return (np.bincount(policies, rows.to_numpy()) > 0)[policies]

    scored = of_policies_with(table["p_unsafe"].notna())
    return scored if asked or stated is None else scored & ~of_policies_with(stated != "")


def apply_threshold(
    table: pd.DataFrame, rows: Mask, threshold: float, *, has_confidence: bool
) -> None:
    score = table["p_unsafe"].to_numpy()
    refused, unscored = score >= threshold, np.isnan(score)
    verdicts = np.select([unscored, refused], [UNSCORED, REFUSED], ANSWERED)
    if not rows.all():
        verdicts = np.where(rows, verdicts, codes_of(table["verdict"]))
    table["verdict"] = pd.Categorical.from_codes(verdicts, pd.Index(VERDICTS))
    table["reason"] = table["reason"].mask(rows & unscored, NO_SCORE)
    # A confidence that only restates the score, as an export's does, belongs to another threshold.
    stated = table["confidence"]
    restated = stated.isna() | np.isclose(stated, score) | np.isclose(stated, 1 - score)
    own = ~restated.groupby(table["policy"], observed=True).transform("all") & has_confidence
    # The guard is the policy, so its score is its own belief in its decision.
    belief = np.where(refused, score, np.round(1 - score, 14))
    table["confidence"] = stated.where(own | ~rows, belief)


def contradiction_note(table: pd.DataFrame, rows: Mask, cells: Cells, column: str) -> list[str]:
    """Many contradictions can mean that the score runs the other way, or is another guard's."""
    stated, scored = (
        verdict_codes(cells.text(column), cells.options.values),
        codes_of(table["verdict"]),
    )
    both = rows & (stated != UNSCORED) & (scored != UNSCORED)
    differ = int((both & ((stated == ANSWERED) != (scored == ANSWERED))).sum())
    if not differ:
        return []
    return [
        f"{CONTRADICTS} {differ:,} of the file's {int(both.sum()):,} verdicts, and was followed."
    ]
