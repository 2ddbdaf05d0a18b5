"""Match two policies' prompts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, codes_of


@dataclass(frozen=True)
class Pairing:
    by: Literal["id", "text"] | None
    """None where the two do not identify their prompts in the same way."""
    paired: int
    only_baseline: int
    only_candidate: int
    conflicts: tuple[str, ...]
    """Prompts that both have, but with different text or a different side."""

    @property
    def unpaired(self) -> int:
        return self.only_baseline + self.only_candidate + len(self.conflicts)

    @property
    def unpaired_share(self) -> float:
        """Of the policy that has more of them."""
        left = max(self.only_baseline, self.only_candidate) + len(self.conflicts)
        return left / (left + self.paired)


def pair_prompts(baseline: PolicyData, candidate: PolicyData) -> tuple[Pairing, Codes, Codes]:
    """The account, and the positions of the paired prompts in each policy."""
    a, b = baseline.prompts, candidate.prompts
    text_a, text_b = _comparable_text(a["prompt"]), _comparable_text(b["prompt"])
    id_a, id_b = (pd.Series(codes_of(p["prompt_id"]))[p["prompt_id"] != ""] for p in (a, b))
    by_id = _matches(id_a, id_b)
    old, new = text_a.take(by_id[0]), text_b.take(by_id[1]).set_axis(by_id[0])
    agree = ((old == new) | (old == "") | (new == "")).to_numpy()
    rest_a, rest_b = text_a.drop(by_id[0]), text_b.drop(by_id[1])
    by_text = _matches(rest_a[rest_a != ""], rest_b[rest_b != ""])

    at_a, at_b = (np.concatenate(both) for both in zip(by_id, by_text, strict=True))
    agree = np.append(agree, np.ones(len(by_text[0]), bool))
    agree &= codes_of(a["expected"])[at_a] == codes_of(b["expected"])[at_b]
    conflicts = a.take(at_a[~agree])
    by: Literal["id", "text"] | None = None
    if len(id_a) and len(id_b) and len(by_id[0]) >= len(by_text[0]):
        by = "id"
    elif (text_a != "").any() and (text_b != "").any():
        by = "text"
    pairing = Pairing(
        by=by,
        paired=int(agree.sum()),
        only_baseline=len(a) - len(at_a),
        only_candidate=len(b) - len(at_b),
        conflicts=tuple(
            name or text
            for name, text in zip(conflicts["prompt_id"], conflicts["prompt"], strict=True)
        ),
    )
    return pairing, at_a[agree], at_b[agree]


def _comparable_text(prompts: "pd.Series[str]") -> "pd.Series[str]":
    """Saving a file again can change its line ends, spaces and accents, but not its prompts."""
    if not prompts.str.isascii().all():
        prompts = prompts.str.normalize("NFC")
    return prompts.str.replace("[\\s\u00a0]+", " ", regex=True).str.strip()


def _matches(a: pd.Series, b: pd.Series) -> tuple[Codes, Codes]:
    """Index labels of equal values. A value that repeats within one side could be either."""
    a, b = a.drop_duplicates(keep=False), b.drop_duplicates(keep=False)
    found = pd.Index(b).get_indexer(pd.Index(a))
    return a.index.to_numpy()[found >= 0], b.index.to_numpy()[found[found >= 0]]
