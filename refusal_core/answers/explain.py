"""`explain`: the phrases that go with failure, and the prompts that most policies fail."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.blocks import Block, Picture, Pictures, Table, Text, note
from refusal_core.formatting.numbers import percent, tally
from refusal_core.options.asked import Options
from refusal_core.options.comparing import Pair
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.explain.failures import (
    FailureFigures,
    explain_failures,
    flipped_phrases,
    has_text,
    policy_phrases,
)
from refusal_core.stats.explain.phrase_index import spans_of
from refusal_core.stats.explain.prompt_grid import PromptGrid, failure_by_prompt
from refusal_core.stats.explain.trigger_phrases import Phrase
from refusal_core.table.wording import count, joined, listed

FAILURES = {"safe": "False refusals", "unsafe": "Leaks"}
NO_TEXT = "The files do not have the prompts' text, so there are no phrases to look for."
CAUTION = "A phrase that goes with failure need not cause it: reword a few prompts to find out."
_SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those some any i me my we us our you your he him his she her it
        its they them their am is are was were be been do does did have has had can could will would
        shall should may might must how what when where which who why and or but if so not no as at
        by for from in into of on to with about there s t d m ll re ve""",
    )
)
_FIELDS = [name for name in Phrase.__annotations__ if name != "positions"]
_PREVIEW, _MOST_PHRASES, _MOST_PROMPTS = 200, 6, 10


class Explanation(Answer[FailureFigures]):
    """`.phrases` holds each policy's, and `.prompts` those that most policies fail."""

    takes = (Filter, Scoring, Pair)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> FailureFigures:
        return explain_failures(analysis, options.baseline, options.candidate)

    @property
    def headline(self) -> str:
        return prompts_headline(self.figures.prompts)

    def _phrases(self) -> Iterator[tuple[str, Sequence[Phrase]]]:
        """Each set of phrases under its headline: first any that are new since a baseline."""
        if flipped := self.figures.flipped:
            pair = f"{flipped.candidate} against {flipped.baseline}"
            yield phrases_headline(flipped.phrases, pair, new=True), flipped.phrases
        for policy, phrases in self.figures.phrases.items():
            yield phrases_headline(phrases, policy), phrases

    @property
    def story(self) -> Sequence[str]:
        return [said for said, _ in self._phrases()] if self.figures.has_text else [NO_TEXT]

    def details(self) -> Iterator[Block]:
        yield Table("Most failed", prompts_table(self.figures.prompts, _MOST_PROMPTS))
        for said, phrases in self._phrases():
            shown = max(_MOST_PHRASES, sum(phrase.stands_out for phrase in phrases))
            yield Table(said, phrases_table(leading(phrases)[:shown]))
        yield note(CAUTION if self.figures.has_text else "")

    def standing_out(self) -> Iterator[Block]:
        """For a report, which quotes no whole prompt, and only phrases that mean something."""
        flipped, grid = self.figures.flipped, self.figures.prompts
        if flipped and (new := list(filter(_tells, flipped.phrases))):
            yield Text(phrases_headline(new, flipped.candidate, new=True))
        by_phrase: dict[tuple[str, str], dict[str, Phrase]] = {}
        for policy, phrases in self.figures.phrases.items():
            for each in filter(_tells, phrases):
                by_phrase.setdefault((each.phrase, each.side), {})[policy] = each
        if commonest := sorted(by_phrase.values(), key=len, reverse=True)[:_MOST_PHRASES]:
            yield from _phrases_for_a_report(commonest)
        if grid.suspect.any():
            ids = listed(filter(None, grid.prompts["prompt_id"][grid.suspect]))
            yield Text(joined(self.headline, ids and f"Check {ids}."))

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy and phrase."""
        phrases = self.figures.phrases
        rows = [{"policy": name} | row for name in phrases for row in _as_json(phrases[name])]
        return pd.DataFrame(rows, columns=["policy", *_FIELDS])

    def own_json(self) -> Json:
        grid, flipped, phrases = self.figures.prompts, self.figures.flipped, self.figures.phrases
        names = np.array(grid.policies, object)
        prompts = grid.prompts.assign(scored_by=grid.scored_by, suspect=grid.suspect)
        return {
            "policies": [{"policy": name, "phrases": _as_json(phrases[name])} for name in phrases],
            "flipped": flipped
            and picked(flipped, "baseline", "candidate") | {"phrases": _as_json(flipped.phrases)},
            "prompts": [
                prompt | {"failed_by": list(names[failed])}
                for prompt, failed in zip(prompts.to_dict("records"), grid.failed, strict=True)
            ],
        }


@keywords(*Explanation.takes)
def explain(
    data: Data, baseline: str | None = None, candidate: str | None = None, **options: Any
) -> Explanation:
    """The phrases that go with each policy's failures, and the prompts that most policies fail.

    Naming a baseline adds the phrases of the prompts that got worse, as `.flipped`.
    """
    return answer(Explanation, data, baseline=baseline, candidate=candidate, **options)


def phrases_of(analysis: Analysis, policy: str, baseline: str | None) -> tuple[str, list[Phrase]]:
    """One policy's headline and phrases, for a page, which shows one at a time."""
    if not has_text(analysis):
        return NO_TEXT, []
    found = (
        flipped_phrases(analysis, baseline, policy)
        if baseline
        else policy_phrases(analysis, policy)
    )
    return phrases_headline(found, policy, new=bool(baseline)), leading(found)


def prompts_with(
    analysis: Analysis, policy: str, phrase: Phrase, most: int
) -> Iterator[tuple[str, str, list[tuple[int, int]]]]:
    """How the policy fared on each prompt, the prompt's text, and where the phrase is in it."""
    data, shown = analysis.data(policy), list(phrase.positions[:most])
    for text, failure in zip(
        data.prompts["prompt"].take(shown), failure_by_prompt(data)[shown], strict=True
    ):
        fared = {0.0: "Passed", 1.0: "Failed"}.get(failure, f"Failed {percent(failure, 0)}")
        yield fared, text, spans_of(phrase.phrase, text)


def _phrases_for_a_report(phrases: Sequence[Mapping[str, Phrase]]) -> Iterator[Block]:
    """Each phrase is given by the policies in which it stands out, and drawn for the worst."""
    rows, worst = [], {}
    for by_policy in phrases:
        ranked = sorted(by_policy.items(), key=lambda each: -each[1].failed / each[1].prompts)
        policy, phrase = ranked[0]
        failed = (f"{name} ({_share(each.failed, each.prompts)})" for name, each in ranked)
        rows.append((f"“{phrase.phrase}”", FAILURES[phrase.side], listed(failed, 4)))
        worst[f"“{phrase.phrase}”, in {policy}"] = phrase
    chart, name = draw.phrases.with_and_without(worst), "Phrases that stand out"
    height = 80 + draw.phrases.ROW_HEIGHT * len(worst)
    yield Pictures((Picture(name, chart, str(chart.description), height),))
    columns = ["Phrase", "Goes with", "Prompts with it that failed"]
    yield Table(name, pd.DataFrame(rows, columns=columns))
    yield note(CAUTION)


def _counts(phrase: Phrase) -> bool:
    return phrase.stands_out and not phrase.restates


def _tells(phrase: Phrase) -> bool:
    """A phrase such as "how do i" or "24" may pick out failures, but cannot say what they share."""
    words = re.findall(r"[^\W\d_]+", phrase.phrase)
    return _counts(phrase) and not _SMALL_WORDS.issuperset(words)


def _as_json(phrases: Sequence[Phrase]) -> list[Json]:
    return [picked(phrase, *_FIELDS) for phrase in phrases]


def _share(failed: float, prompts: int) -> str:
    return f"{tally(failed, prompts)} of {prompts:,}"


def phrases_headline(phrases: Sequence[Phrase], subject: str, *, new: bool = False) -> str:
    """`new` says that the failures are those which a baseline did not make."""
    parts, which = [], "new " if new else ""
    for side, failures in FAILURES.items():
        standing = [p for p in phrases if p.side == side and _counts(p)]
        if standing:
            first, *others = standing
            more = f", and with {listed((f'“{p.phrase}”' for p in others), 3)}" if others else ""
            parts.append(
                f"{which}{failures.lower()} go with “{first.phrase}” "
                f"({_share(first.failed, first.prompts)} prompts){more}"
            )
    if parts:
        return f"In {subject}, {'; '.join(parts)}."
    failures = f"{which}failures of {subject}"
    if restated := listed(dict.fromkeys(p.restates or "" for p in phrases if p.stands_out)):
        return f"The phrases that stand out in the {failures} only restate {restated}."
    return f"No phrase stands out in the {failures}."


def _standing(phrase: Phrase) -> str:
    if not phrase.stands_out:
        return "Could be chance"
    return f"Only restates {phrase.restates}" if phrase.restates else "★ Yes"


def phrases_table(phrases: Sequence[Phrase]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Phrase": phrase.phrase,
            "Goes with": FAILURES[phrase.side],
            "Failed with it": f"{percent(phrase.failed / phrase.prompts, 0)} "
            f"({_share(phrase.failed, phrase.prompts)})",
            "Without it": percent(phrase.others_failed / phrase.others, 0),
            "Stands out": _standing(phrase),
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
        text += f", and nearly all fail {suspect - by_all:,}{' more' if by_all else ''}"
    return f"{text}. Such a prompt may be mislabelled." if suspect else f"{text}."


def prompts_table(grid: PromptGrid, most: int | None = None) -> pd.DataFrame:
    prompts = grid.prompts[:most]
    counts = zip(grid.failed[:most].sum(axis=1), grid.scored_by[:most], strict=True)
    columns = {
        "Prompt": prompts["prompt"].str.slice(0, most and _PREVIEW),
        "Prompt id": prompts["prompt_id"],
        "Failed by": [f"{failed} of {scored}" for failed, scored in counts],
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
