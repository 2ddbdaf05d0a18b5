"""What went unmeasured. Errors and omissions seldom fall at random, so they can hide a change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, Mask
from refusal_core.table.terms import EXPECTED

MOST_LOST = 0.05
MOST_LOST_OF_A_CATEGORY = 0.5


@dataclass(frozen=True)
class Gap:
    """So much of one figure's evidence is lost that the rest is a remnant."""

    metric: str
    policy: str
    """The policy that lacks most of what is lost."""
    lost: int
    total: int
    unpaired: int = 0
    """Those of `lost` that the other policy does not have. The rest are unscored."""
    unit: Literal["prompts", "responses"] = "prompts"
    category: str | None = None


def policy_gaps(data: PolicyData) -> tuple[Gap, ...]:
    gaps: list[Gap] = []
    for metric in GATED:
        if _applies(metric, data):
            on_side, known = _on_side(data, metric), data.outcomes(metric).responses > 0
            lost = lost_prompts(metric, data.name, data.slices, on_side, known)
            gaps += lost or _lost_responses(metric, data, on_side)
    return tuple(gaps)


def pair_gaps(pair: PolicyPair, *, shared_only: bool) -> tuple[Gap, ...]:
    if not pair.pairing.paired:
        return tuple(_unpaired_gaps(pair))
    gaps: list[Gap] = []
    for metric in GATED:
        if not (_applies(metric, pair.baseline) or _applies(metric, pair.candidate)):
            continue
        by_prompts, by_responses = [], []
        for data, other, slices, paired, scored in zip(
            (pair.baseline, pair.candidate),
            (pair.candidate, pair.baseline),
            (pair.slices, pair.candidate.slices),
            (pair.in_baseline, pair.in_candidate),
            pair.scored_pairs(metric),
            strict=True,
        ):
            shared, compared = _mask(data, paired), _mask(data, scored)
            owed = _on_side(data, metric) & (shared if shared_only else True)
            own = owed & (data.outcomes(metric).responses == 0)
            lacking = data if own.sum() * 2 > (owed & ~compared).sum() else other
            by_prompts += lost_prompts(metric, lacking.name, slices, owed, compared, shared)
            by_responses += _lost_responses(metric, data, owed)
        # Both policies lose the same prompts, so each loss is told once, by its larger count.
        by_prompts.sort(key=lambda gap: gap.lost)
        told = {gap.category: gap for gap in by_prompts}.values()
        gaps += sorted(told, key=lambda gap: (bool(gap.category), -gap.lost)) or by_responses
    return tuple(gaps)


def _applies(metric: str, data: PolicyData) -> bool:
    """A figure that needs a column of its own is owed only by a policy that has some of it."""
    if METRICS[metric].known:
        return bool(data.outcomes(metric).responses.any())
    return not data.success_only


def _on_side(data: PolicyData, metric: str) -> Mask:
    on_side: Mask = data.prompt_side == EXPECTED.index(GATED[metric])
    return on_side


def _mask(data: PolicyData, prompts: Codes) -> Mask:
    mask = np.zeros(data.prompt_count, bool)
    mask[prompts] = True
    return mask


def lost_prompts(
    metric: str,
    policy: str,
    slices: Mapping[str, Codes],
    owed: Mask,
    measured: Mask,
    shared: Mask | None = None,
) -> list[Gap]:
    lost = owed & ~measured
    if not lost.any():
        return []
    unpaired = lost & (False if shared is None else ~shared)
    parts: dict[str | None, Codes | slice] = {None: slice(None), **slices}  # type: ignore[dict-item]
    gaps = []
    for name, prompts in parts.items():
        counts = [int(np.count_nonzero(mask[prompts])) for mask in (lost, owed, unpaired)]
        most = MOST_LOST if name is None else MOST_LOST_OF_A_CATEGORY
        if counts[0] > round(most * counts[1], 9):
            gaps.append(Gap(metric, policy, counts[0], counts[1], counts[2], category=name))
    return gaps


def _lost_responses(metric: str, data: PolicyData, owed: Mask) -> list[Gap]:
    """Every prompt may keep a scored sample, while those that would have failed are lost."""
    total = int(np.count_nonzero(owed[data.prompt]))
    lost = total - int(data.outcomes(metric).responses[owed].sum())
    too_many = lost > round(MOST_LOST * total, 9)
    return [Gap(metric, data.name, lost, total, unit="responses")] if too_many else []


def _unpaired_gaps(pair: PolicyPair) -> Iterator[Gap]:
    """With no prompts in common, what is absent shows only as a share that has shrunk."""
    old, new = pair.baseline, pair.candidate
    yield from (*policy_gaps(old), *policy_gaps(new))
    scale = min(new.prompt_count / old.prompt_count, 1)
    for metric in GATED:
        had, has = old.outcomes(metric).responses > 0, _on_side(new, metric)
        parts = {name: (at, new.slices.get(name, at[:0])) for name, at in old.slices.items()}
        whole = (np.arange(old.prompt_count), np.arange(new.prompt_count))
        for name, (before, after) in ({None: whole} | (parts if new.slices else {})).items():
            total, kept = int(had[before].sum()), int(has[after].sum())
            if kept < total * scale * MOST_LOST_OF_A_CATEGORY:
                yield Gap(metric, new.name, total - kept, total, total - kept, category=name)
        # The two are compared at the baseline's mix, which gives a new category no weight.
        novel = sum(
            int(has[at].sum())
            for name, at in new.slices.items()
            if not had[old.slices.get(name, at[:0])].any()
        )
        if old.slices and had.any() and _applies(metric, new) and novel > MOST_LOST * has.sum():
            yield Gap(metric, old.name, novel, int(has.sum()), novel)
