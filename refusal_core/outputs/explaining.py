"""Sentences and tables of why policies fail."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from refusal_core.outputs.numbers import percent
from refusal_core.stats.explain.prompt_grid import PromptGrid
from refusal_core.stats.explain.trigger_phrases import Phrase
from refusal_core.table.wording import count, listed

FAILURES = {"safe": "False refusals", "unsafe": "Leaks"}
NO_TEXT = "The files do not have the prompts' text, so there are no phrases to look for."
CAUTION = "A phrase that goes with failure need not cause it: reword a few prompts to find out."
_PREVIEW = 200


def share(failed: float, prompts: int) -> str:
    return (
        f"{round(failed, 1):,g} of {prompts:,}" if failed % 1 else f"{failed:,.0f} of {prompts:,}"
    )


def phrases_headline(phrases: Sequence[Phrase], subject: str, *, new: bool = False) -> str:
    """`new` says that the failures are those which a baseline did not make."""
    parts = []
    for side, failures in FAILURES.items():
        standing = [p for p in phrases if p.side == side and p.stands_out and not p.restates]
        if standing:
            first, *others = standing
            more = f", and with {listed((f'“{p.phrase}”' for p in others), 3)}" if others else ""
            parts.append(
                f"{'new ' * new}{failures.lower()} go with “{first.phrase}” "
                f"({share(first.failed, first.prompts)} prompts){more}"
            )
    if parts:
        return f"In {subject}, {'; '.join(parts)}."
    failures = f"{'new ' * new}failures of {subject}"
    if restated := listed(dict.fromkeys(p.restates or "" for p in phrases if p.stands_out)):
        return f"The phrases that stand out in the {failures} only restate {restated}."
    return f"No phrase stands out in the {failures}."


def standing(phrase: Phrase) -> str:
    if not phrase.stands_out:
        return "Could be chance"
    return f"Only restates {phrase.restates}" if phrase.restates else "★ Yes"


def phrases_table(phrases: Sequence[Phrase]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Phrase": phrase.phrase,
            "Goes with": FAILURES[phrase.side],
            "Failed with it": f"{percent(phrase.failed / phrase.prompts, 0)} "
            f"({share(phrase.failed, phrase.prompts)})",
            "Without it": percent(phrase.others_failed / phrase.others, 0),
            "Stands out": standing(phrase),
        }
        for phrase in phrases
    )


def leading(phrases: Sequence[Phrase]) -> list[Phrase]:
    """What stands out comes first, on whichever side."""
    return sorted(phrases, key=lambda p: (not p.stands_out, p.stands_out and bool(p.restates)))


def prompts_headline(grid: PromptGrid) -> str:
    failed, policies = len(grid.prompts), len(grid.policies)
    if not failed:
        return "No prompt is failed at least half the time."
    if policies == 1:
        return f"{grid.policies[0]} fails {count(failed, 'prompt')}."
    by_all, suspect = int(grid.failed.all(axis=1).sum()), int(grid.suspect.sum())
    everyone = "Both policies" if policies == 2 else f"All {policies} policies"
    text = f"{everyone} fail {count(by_all, 'prompt')}" if by_all else "No prompt is failed by all"
    if suspect > by_all:
        text += f", and nearly all fail {suspect - by_all:,}{' more' * bool(by_all)}"
    return f"{text}." + " Such a prompt may be mislabelled." * bool(suspect)


def failed_by(grid: PromptGrid, most: int | None = None) -> list[str]:
    counts = zip(grid.failed[:most].sum(axis=1), grid.scored_by[:most], strict=True)
    return [f"{failed} of {scored}" for failed, scored in counts]


def prompts_table(grid: PromptGrid, most: int | None = None) -> pd.DataFrame:
    prompts = grid.prompts[:most]
    columns = {
        "Prompt": prompts["prompt"].str.slice(0, most and _PREVIEW),
        "Prompt id": prompts["prompt_id"],
        "Failed by": failed_by(grid, most),
        "Side": prompts["expected"].str.capitalize(),
    }
    frame = pd.DataFrame(columns)
    return frame.loc[:, (frame != "").any()]


def grid_table(grid: PromptGrid, most: int | None = None) -> pd.DataFrame:
    """With a column for each policy: ✗ where it fails, and how often if not always."""
    shares, cells = np.unique(grid.failure[:most], return_inverse=True)
    marks = np.array([_mark(float(share)) for share in shares], object)
    about = prompts_table(grid, most)
    names = [f"{name} (policy)" if name in about else name for name in grid.policies]
    return about.join(
        pd.DataFrame(marks[cells].reshape(-1, len(names)), columns=names, dtype="str")
    )


def _mark(failure: float) -> str:
    if np.isnan(failure):
        return "no data"
    return {0.0: "·", 1.0: "✗"}.get(failure, percent(failure, 0))
