"""Why policies fail: the phrases that go with failure, and the prompts that most of them fail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.explain.phrase_index import PhraseIndex
from refusal_core.stats.explain.prompt_grid import PromptGrid, prompt_grid
from refusal_core.stats.explain.trigger_phrases import Phrase, Side, trigger_phrases
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, Floats


@dataclass(frozen=True)
class Flipped:
    """Among the prompts that the baseline passed, where to fail is to have got worse."""

    baseline: str
    candidate: str
    phrases: tuple[Phrase, ...]


@dataclass(frozen=True, eq=False)
class Explanation:
    phrases: Mapping[str, tuple[Phrase, ...]]
    """For each policy."""
    prompts: PromptGrid
    flipped: Flipped | None
    has_text: bool
    """Without the prompts' text there are no phrases to find."""
    notices: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy and phrase."""
        fields = [name for name in Phrase.__annotations__ if name != "positions"]
        rows = [{"policy": name} | _phrase(p) for name, ps in self.phrases.items() for p in ps]
        return pd.DataFrame(rows, columns=["policy", *fields])

    def to_dict(self) -> dict[str, Any]:
        grid, flipped = self.prompts, self.flipped
        names = np.array(grid.policies, object)
        return {
            "format": 1,
            "policies": [
                {"policy": policy, "phrases": list(map(_phrase, found))}
                for policy, found in self.phrases.items()
            ],
            "flipped": flipped
            and {
                "baseline": flipped.baseline,
                "candidate": flipped.candidate,
                "phrases": list(map(_phrase, flipped.phrases)),
            },
            "prompts": [
                prompt
                | {"failed_by": list(names[failed]), "scored_by": int(n), "suspect": bool(suspect)}
                for prompt, failed, n, suspect in zip(
                    grid.prompts.to_dict("records"),
                    grid.failed,
                    grid.scored_by,
                    grid.suspect,
                    strict=True,
                )
            ],
            "notices": list(self.notices),
        }


def _phrase(phrase: Phrase) -> dict[str, Any]:
    fields = {name: value for name, value in vars(phrase).items() if name != "positions"}
    return fields | {"also": list(phrase.also)}


def explain_failures(
    analysis: Analysis, baseline: str | None = None, candidate: str | None = None
) -> Explanation:
    """Naming a baseline or a candidate adds the phrases of the prompts that got worse."""
    policies, flipped = analysis.dataset.policies, None
    if baseline is not None or candidate is not None:
        pair = analysis.choose_pair(baseline, candidate)
        flipped = Flipped(*pair, flipped_phrases(analysis, *pair))
    return Explanation(
        phrases={policy: policy_phrases(analysis, policy) for policy in policies},
        prompts=most_failed(analysis, policies),
        flipped=flipped,
        has_text=has_text(analysis),
        notices=analysis.dataset.notices,
    )


def has_text(analysis: Analysis) -> bool:
    return bool((analysis.dataset.table["prompt"] != "").any())


def most_failed(analysis: Analysis, policies: Sequence[str]) -> PromptGrid:
    return analysis.remember(
        ("prompt grid", *policies), lambda: prompt_grid(list(map(analysis.data, policies)))
    )


def policy_phrases(analysis: Analysis, policy: str) -> tuple[Phrase, ...]:
    def work() -> tuple[Phrase, ...]:
        data, sides = analysis.data(policy), []
        for metric, side in SIDES.items():
            failed = data.outcomes(metric).by_prompt
            scored = np.flatnonzero(~np.isnan(failed))
            sides.append(_side(analysis, data, side, scored, failed[scored]))
        return trigger_phrases(sides)

    return analysis.remember(("phrases", policy), work)


def flipped_phrases(analysis: Analysis, baseline: str, candidate: str) -> tuple[Phrase, ...]:
    """The phrases' positions are among the candidate's prompts."""

    def work() -> tuple[Phrase, ...]:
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

    return analysis.remember(("flipped phrases", baseline, candidate), work)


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
    index = analysis.remember(("phrase index", listed), lambda: PhraseIndex.of(listed))
    clusters = positions if data.cluster is None else data.cluster[positions]
    return Side(name, index, positions, failed[written], clusters, slices[positions].tolist())
