"""The report's section on why policies fail. It quotes phrases, and never a whole prompt."""

import pandas as pd

from refusal_core.outputs import explaining
from refusal_core.reporting.document import Block, Section, Table, Text, note
from refusal_core.reporting.figures import Figures
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.explain.failures import (
    flipped_phrases,
    has_text,
    most_failed,
    policy_phrases,
)
from refusal_core.stats.explain.trigger_phrases import Phrase
from refusal_core.table.wording import listed

_MOST_PROMPTS = 200_000
"""Over all the policies. Reading more would take longer than the rest of the report."""
_MOST_PHRASES = 6


def why(figures: Figures) -> list[Section]:
    """Only what stands out, since a list of phrases that could be chance decides nothing."""
    analysis = figures.analysis
    if sum(result.prompts for result in figures.results) > _MOST_PROMPTS:
        too_many = note("There are too many prompts to search here; refusal-lab explain does it.")
        return [Section("Why it fails", (too_many,))] if has_text(analysis) else []
    blocks = _phrases(figures, analysis) + _suspect_prompts(figures, analysis)
    return [Section("Why it fails", tuple(blocks))] if blocks else []


def _standing(phrases: tuple[Phrase, ...]) -> list[Phrase]:
    return [phrase for phrase in phrases if phrase.stands_out and not phrase.restates]


def _phrases(figures: Figures, analysis: Analysis) -> list[Block]:
    blocks: list[Block] = []
    if len(figures.comparisons) == 1 and (pair := figures.comparisons[0]).pairing.paired:
        baseline, candidate = figures.policies
        new = _standing(flipped_phrases(analysis, baseline, candidate))
        if new and pair.comparable != "no":
            blocks.append(Text(explaining.phrases_headline(new, candidate, new=True)))
    by_phrase: dict[tuple[str, str], dict[str, Phrase]] = {}
    for policy in figures.policies:
        for phrase in _standing(policy_phrases(analysis, policy)):
            by_phrase.setdefault((phrase.phrase, phrase.side), {})[policy] = phrase
    if by_phrase:
        commonest = sorted(by_phrase.items(), key=lambda item: -len(item[1]))[:_MOST_PHRASES]
        rows = (
            {
                "Phrase": f"“{text}”",
                "Goes with": explaining.FAILURES[side],
                "Prompts with it that failed": listed(
                    (f"{name} ({explaining.share(p.failed, p.prompts)})" for name, p in of.items()),
                    most=4,
                ),
            }
            for (text, side), of in commonest
        )
        blocks.append(Table("Phrases that stand out", pd.DataFrame(rows)))
    return [*blocks, note(explaining.CAUTION)] if blocks else []


def _suspect_prompts(figures: Figures, analysis: Analysis) -> list[Block]:
    grid = most_failed(analysis, figures.policies)
    if not grid.suspect.any():
        return []
    ids = listed(filter(None, grid.prompts["prompt_id"][grid.suspect]))
    return [Text(explaining.prompts_headline(grid) + f" Check {ids}." * bool(ids))]
