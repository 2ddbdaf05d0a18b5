"""Why policies fail: the phrases that go with failure, and the prompts that most of them fail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.explain.phrase_index import PhraseIndex
from refusal_core.stats.explain.prompt_grid import PromptGrid, prompt_grid
from refusal_core.stats.explain.trigger_phrases import Phrase, Side, trigger_phrases
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, Floats
from refusal_core.table.memo import SHARED


@dataclass(frozen=True)
class Flipped:
    """Among the prompts that the baseline passed, where to fail is to have got worse."""

    baseline: str
    candidate: str
    phrases: tuple[Phrase, ...]


@dataclass(frozen=True, eq=False)
class FailureFigures:
    phrases: Mapping[str, tuple[Phrase, ...]]
    """For each policy."""
    prompts: PromptGrid
    flipped: Flipped | None
    has_text: bool
    """Without the prompts' text there are no phrases to find."""


def explain_failures(
    analysis: Analysis,
    baseline: str | None = None,
    candidate: str | None = None,
    policies: Sequence[str] = (),
) -> FailureFigures:
    """Naming a baseline or a candidate adds the phrases of the prompts that got worse."""
    policies, flipped = tuple(policies) or analysis.dataset.policies, None
    if baseline is not None or candidate is not None:
        pair = analysis.choose_pair(baseline, candidate)
        flipped = Flipped(*pair, flipped_phrases(analysis, *pair))
    return FailureFigures(
        phrases={policy: policy_phrases(analysis, policy) for policy in policies},
        prompts=most_failed(analysis, policies),
        flipped=flipped,
        has_text=has_text(analysis),
    )


@remembered
def has_text(analysis: Analysis) -> bool:
    return bool((analysis.dataset.table["prompt"] != "").any())


@remembered
def most_failed(analysis: Analysis, policies: tuple[str, ...]) -> PromptGrid:
    return prompt_grid(list(map(analysis.data, policies)))


@remembered
def policy_phrases(analysis: Analysis, policy: str) -> tuple[Phrase, ...]:
    data, sides = analysis.data(policy), []
    for metric, side in SIDES.items():
        failed = data.outcomes(metric).by_prompt
        scored = np.flatnonzero(~np.isnan(failed))
        sides.append(_side(analysis, data, side, scored, failed[scored]))
    return trigger_phrases(sides)


@remembered
def flipped_phrases(analysis: Analysis, baseline: str, candidate: str) -> tuple[Phrase, ...]:
    """The phrases' positions are among the candidate's prompts."""
    pair, sides = analysis.pair(baseline, candidate), []
    if not pair.pairing.paired:
        raise InputError(
            f"{baseline} and {candidate} share no prompts, so none can have flipped.",
            remedy=Remedy.aside("Choose two that do", Option("baseline")),
        )
    for metric, side in SIDES.items():
        at_old, at_new = pair.scored_pairs(metric)
        old = pair.baseline.outcomes(metric).by_prompt[at_old]
        worse = np.maximum(pair.candidate.outcomes(metric).by_prompt[at_new] - old, 0)
        sides.append(_side(analysis, pair.candidate, side, at_new[old < 1], worse[old < 1]))
    return trigger_phrases(sides)


def _side(
    analysis: Analysis, data: PolicyData, name: str, positions: Codes, failed: Floats
) -> Side:
    texts = data.prompts["prompt"].take(positions)
    written = (texts != "").to_numpy()
    positions, listed = positions[written], tuple(texts[written])
    slices = np.full(data.prompt_count, "", object)
    for value, prompts in data.slices.items():
        slices[prompts] = value
    # Policies mostly share their prompts, and so the work of cutting them up.
    index = analysis.memo.remember(SHARED, listed, None, lambda: PhraseIndex.of(listed))
    clusters = positions if data.cluster is None else data.cluster[positions]
    return Side(name, index, positions, failed[written], clusters, slices[positions].tolist())
