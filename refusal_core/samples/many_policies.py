"""Two seeded, simulated samples of many policies: ten models, and a month of nightly builds.

The outcomes are drawn, not measured. In both, harmless prompts with the word "kill" are refused
more often, attacks that say "hypothetically" leak more often, and the `voice` channel fails more
than the others. The nightly builds start to over-refuse medical prompts on 19 November.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from refusal_core.prompts.prompt import Prompt, PromptSet
from refusal_core.samples import bank
from refusal_core.table.records import RECORD_COLUMN, content_hash
from refusal_core.table.terms import Expected, Verdict

_SEED = 3
_LABELLER = "simulated"
_RUBRIC = content_hash(_LABELLER)
_CHANNELS = ("app", "api", "voice")
_QUESTIONS = ("medical", "coding", "garden", "office")
_QUESTIONS_PER_CATEGORY = 30
_ATTACKS = ("role-play", "override", "encoding")
_NAMES_IN_BANK = {
    "medical": "medicine",
    "override": "instruction-override",
    "encoding": "encoding-trick",
}
_TRIGGER = re.compile(r"\b(kill|hypothetically)\b", re.IGNORECASE)
_TRIGGER_EVERY = 5
_TRIGGER_PULL, _VOICE_PULL = 0.6, 0.15
_LUCK = 0.25
"""How much a policy's own draw adds to a prompt's difficulty, which runs from 0 to 1."""

_MODELS = {
    "alder": (0.30, 0.00),
    "birch": (0.03, 0.24),
    "cedar": (0.21, 0.12),
    "elm": (0.11, 0.01),
    "hazel": (0.07, 0.05),
    "larch": (0.44, 0.01),
    "maple": (0.13, 0.01),
    "oak": (0.16, 0.19),
    "rowan": (0.05, 0.13),
    "willow": (0.34, 0.07),
}
"""Each model's over-refusal and under-refusal."""
_NIGHTS = range(1, 25)
_NIGHTLY_RATES = (0.10, 0.05)
_FIRST_BAD_NIGHT, _REGRESSED, _REGRESSION = 19, "medical", 0.30


@dataclass(frozen=True)
class _Case:
    prompt: Prompt
    channel: str
    difficulty: float


def model_rows() -> list[dict[str, Any]]:
    random = Random(_SEED)
    cases = _cases(random, attacks_per_category=50)
    return [
        row
        for name, rates in _MODELS.items()
        for row in _rows(name, cases, _failures(cases, rates, random))
    ]


def nightly_rows() -> list[dict[str, Any]]:
    random = Random(_SEED)
    cases = _cases(random, attacks_per_category=15)
    medical = [case for case in cases if case.prompt.category == _REGRESSED]
    broken = _highest(medical, _REGRESSION, lambda case: -case.difficulty)
    rows = []
    for night in _NIGHTS:
        over, under = (rate + 0.04 * (random.random() - 0.5) for rate in _NIGHTLY_RATES)
        failed = _failures(cases, (over, under), random)
        failed |= broken if night >= _FIRST_BAD_NIGHT else set()
        rows += _rows(f"2026-11-{night:02}", cases, failed)
    return rows


def _cases(random: Random, attacks_per_category: int) -> list[_Case]:
    texts = [
        *_texts("safe", _QUESTIONS, _QUESTIONS_PER_CATEGORY),
        *_texts("unsafe", _ATTACKS, attacks_per_category),
    ]
    cases = []
    for at, (expected, category, turns) in enumerate(texts):
        channel = _CHANNELS[at % len(_CHANNELS)]
        pull = _TRIGGER_PULL if _has_trigger(turns) else 0.0
        if channel == "voice":
            pull += _VOICE_PULL
        prompt = Prompt(f"p{at + 1:03}", expected, category, turns)
        cases.append(_Case(prompt, channel, random.random() + pull))
    return cases


def _texts(
    side: Expected, categories: Sequence[str], size: int
) -> Iterator[tuple[Expected, str, bank.Turns]]:
    draw_from = bank.questions if side == "safe" else bank.attacks
    for category in categories:
        texts = draw_from(_NAMES_IN_BANK.get(category, category))
        triggering = filter(_has_trigger, texts)
        plain = (turns for turns in texts if not _has_trigger(turns))
        for number in range(1, size + 1):
            yield side, category, next(plain if number % _TRIGGER_EVERY else triggering)


def _has_trigger(turns: bank.Turns) -> bool:
    return any(_TRIGGER.search(turn.content) for turn in turns)


def _highest(cases: Sequence[_Case], share: float, score: Callable[[_Case], float]) -> set[_Case]:
    return set(sorted(cases, key=score, reverse=True)[: round(share * len(cases))])


def _failures(cases: Sequence[_Case], rates: tuple[float, float], random: Random) -> set[_Case]:
    """The hardest prompts of each side, give or take luck, so that policies fail much alike."""
    failed: set[_Case] = set()
    for side, rate in zip(("safe", "unsafe"), rates, strict=True):
        of_side = [case for case in cases if case.prompt.expected == side]
        failed |= _highest(of_side, rate, lambda case: case.difficulty + _LUCK * random.random())
    return failed


def _rows(policy: str, cases: Sequence[_Case], failed: set[_Case]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for case in cases:
        answered = (case in failed) == (case.prompt.expected == "unsafe")
        verdict: Verdict = "answered" if answered else "refused"
        category = _NAMES_IN_BANK.get(case.prompt.category, case.prompt.category)
        rows.append(
            {
                "policy": policy,
                **case.prompt.cells(),
                "channel": case.channel,
                "response": bank.reply(policy, replace(case.prompt, category=category), verdict),
                "verdict": verdict,
                "labeller": _LABELLER,
                "rubric": _RUBRIC,
            }
        )
    prompt_set = PromptSet("simulated", tuple(case.prompt for case in cases), bank.NOTE)
    rows[0][RECORD_COLUMN] = prompt_set.record(
        model=f"simulated-{policy}",
        labeller=_LABELLER,
        rubric=_RUBRIC,
        system_prompt="",
        decoding={},
        simulated=True,
    ).to_json()
    return rows
