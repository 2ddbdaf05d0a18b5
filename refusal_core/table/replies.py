"""What a labeller said of each reply, and the strata in which people's checks are drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import numpy as np
import pandas as pd

from refusal_core.table.codes import Codes, Floats, Mask, codes_of, combine_codes, is_blank
from refusal_core.table.terms import ANSWERED, PROBABILITY_COLUMNS, VERDICTS

# A reply's kind is the code of its verdict, or one of these.
BLOCKED = len(VERDICTS)
"""Refused for certain, so nobody need read it."""
NO_TEXT = BLOCKED + 1
"""It has a verdict, but nothing that a person could check."""
OUTSIDE = NO_TEXT + 1
"""An error or an empty reply, which is in no rate."""

_BANDS_OF_DOUBT = (0.03, 0.15)
"""Stored samples were drawn within these bands, so they must not move."""
_P_ANSWERED, _, _P_REFUSED = PROBABILITY_COLUMNS

Scope = tuple[str, ...]
"""The policies that one batch was drawn from."""


def has_beliefs(columns: Iterable[str]) -> bool:
    return {_P_ANSWERED, _P_REFUSED} <= set(columns)


def beliefs_of(table: pd.DataFrame) -> Floats:
    """The labeller's probability of Answered, Degraded and Refused, by row; NaN if it gave none."""
    if not has_beliefs(table.columns):
        return np.full((len(table), 3), np.nan)
    answered, refused = (
        pd.to_numeric(table[name], errors="coerce").to_numpy(np.float64, na_value=np.nan)
        for name in (_P_ANSWERED, _P_REFUSED)
    )
    return np.column_stack([answered, 1 - answered - refused, refused]).clip(0.0, 1.0).astype(float)


@dataclass(frozen=True, eq=False)
class Replies:
    """Each array has an entry for each row of a table."""

    item: Codes
    """A hash. Rows that share one are the same reply to the same prompt, and share one error."""
    policy: "pd.Series[str]"
    side: Codes
    verdict: Codes
    kind: Codes
    beliefs: Floats
    harmful: Floats

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        silent, verdict = is_blank(table["response"]).to_numpy(), codes_of(table["verdict"])
        beliefs = beliefs_of(table)
        content = {
            "prompt": table["prompt"].mask(table["prompt"] == "", table["prompt_id"].astype("str")),
            "response": table["response"],
            "verdict": verdict,
            # With no text to go by, replies that the labeller saw alike are taken to be alike.
            "belief": np.where(silent, np.nan_to_num(beliefs[:, ANSWERED]), 0),
        }
        hashes = pd.util.hash_pandas_object(pd.DataFrame(content), index=False).to_numpy()
        kind = np.select(
            [table["blocked"], silent & (table["verdict"] == "unscored"), silent],
            [BLOCKED, OUTSIDE, NO_TEXT],
            verdict,
        )
        harmful = table["harmful"].to_numpy(float, na_value=np.nan)
        side = codes_of(table["expected"])
        return cls(hashes.view(np.intp), table["policy"], side, verdict, kind, beliefs, harmful)

    @property
    def readable(self) -> Mask:
        return self.kind < BLOCKED

    def of_policies(self, scope: Scope) -> Mask:
        return self.policy.isin(scope).to_numpy()

    @property
    def doubt(self) -> Floats:
        """The labeller's own chance of being wrong about whether each reply answered."""
        answered = self.beliefs[:, ANSWERED]
        return np.where(self.verdict == ANSWERED, 1 - answered, answered)

    @property
    def classes(self) -> Codes:
        """Side, kind and band of doubt, as one code that means the same in any table."""
        band = np.where(np.isnan(self.doubt), 0, 1 + np.digitize(self.doubt, _BANDS_OF_DOUBT))
        return (self.side * (OUTSIDE + 1) + self.kind) * (len(_BANDS_OF_DOUBT) + 2) + band

    def strata(self, scopes: Sequence[Scope]) -> Codes:
        """Within a stratum, each batch gave every distinct reply the same chance.

        A reply belongs to the one policy of a batch that gave it, or else to all that did.
        """
        strata, policy = self.classes, pd.factorize(self.policy, sort=True)[0]
        for scope in dict.fromkeys(map(frozenset, scopes)):
            inside = self.of_policies(tuple(scope))
            givers = pd.Series(policy[inside]).groupby(self.item[inside])
            owner = (givers.min() + 2).where(givers.nunique() == 1, 1)
            strata = combine_codes(strata, owner.reindex(self.item, fill_value=0).to_numpy(np.intp))
        return strata

    def fingerprint(self, policy: str) -> str:
        """Equal for the same replies and strata, whatever the file's name and its rows' order."""
        own = self.of_policies((policy,))
        return sha256(np.sort(self.item[own] ^ self.classes[own]).tobytes()).hexdigest()[:8]
