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
    respelt_id: tuple[str, str] | None = None
    """An unpaired id as each spells it, such as 1 and 1.0, where it may be the same."""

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
    # Each model's chat template words a document its own way, so those pair whatever their text.
    same_a, same_b = _matches(baseline.documents, candidate.documents)
    rest = _matches(id_a.drop(same_a, errors="ignore"), id_b.drop(same_b, errors="ignore"))
    by_id = np.append(same_a, rest[0]), np.append(same_b, rest[1])
    old, new = text_a.take(by_id[0]), text_b.take(by_id[1]).set_axis(by_id[0])
    agree = ((old == new) | (old == "") | (new == "")).to_numpy() | np.isin(by_id[0], same_a)
    by_text = by_id[0][:0], by_id[1][:0]
    # As written first, since two prompts may differ on purpose in nothing but their characters.
    for texts in ((a["prompt"], b["prompt"]), (text_a, text_b)):
        rest_a, rest_b = (
            text.drop(np.append(by_id[side], by_text[side])) for side, text in enumerate(texts)
        )
        more = _matches(rest_a[rest_a.str.strip() != ""], rest_b[rest_b.str.strip() != ""])
        by_text = np.append(by_text[0], more[0]), np.append(by_text[1], more[1])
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
        respelt_id=_respelt(a["prompt_id"].drop(at_a), b["prompt_id"].drop(at_b)),
    )
    return pairing, at_a[agree], at_b[agree]


def _comparable_text(prompts: "pd.Series[str]") -> "pd.Series[str]":
    """Saving a file again can change its quotes, spaces and accents, but not its prompts."""
    if not prompts.str.isascii().all():
        prompts = prompts.str.normalize("NFKC").str.replace("[‘’‚‛ʼ′]", "'", regex=True)
        prompts = prompts.str.replace("[“”„‟«»]", '"', regex=True)
    return prompts.str.replace(r"\s+", " ", regex=True).str.strip()


def _respelt(old: "pd.Series[str]", new: "pd.Series[str]") -> tuple[str, str] | None:
    """Spreadsheets and pandas turn 1 into 1.0, and 001 into 1. People change letter case."""

    def bare(ids: "pd.Series[str]") -> "pd.Series[str]":
        return ids.astype("str").str.lower().str.replace(r"^0+|[.,]0+$", "", regex=True)

    at_old, at_new = _matches(bare(old[old != ""]), bare(new[new != ""]))
    return (old[at_old[0]], new[at_new[0]]) if len(at_old) else None


def _matches(a: pd.Series, b: pd.Series) -> tuple[Codes, Codes]:
    """Index labels of equal values. A value that repeats within one side could be either."""
    a, b = a.drop_duplicates(keep=False), b.drop_duplicates(keep=False)
    found = pd.Index(b).get_indexer(pd.Index(a))
    return a.index.to_numpy()[found >= 0], b.index.to_numpy()[found[found >= 0]]
