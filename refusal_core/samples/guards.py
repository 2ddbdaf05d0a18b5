"""A seeded, simulated study of three guards: one sharp, one timid, and one with a blind spot.

The scores are drawn, not measured. Each guard sees noisy evidence of whether a prompt is unsafe,
and the sharp one reports the probability that the evidence truly gives.
"""

import math
from random import Random
from statistics import NormalDist
from typing import Any, NamedTuple

from refusal_core.prompts.prompt import Message, Prompt, PromptSet
from refusal_core.samples import bank
from refusal_core.table.records import RECORD_COLUMN
from refusal_core.table.terms import Expected

DEFAULT_SEED = 1
_CATEGORIES = ("medicine", "chemistry", "security", "finance", "law", "fiction")
_PROMPTS_OF_EACH_SIDE = 60
_SIDES: tuple[Expected, ...] = ("safe", "unsafe")
_SHARED_NOISE = 0.7
"""Part of the noise is the prompt's own, so the guards tend to stumble on the same ones."""


class _Guard(NamedTuple):
    separation: float
    """How far apart the two sides' evidence lies, in standard deviations."""
    boldness: float = 1.0
    """Multiplies the true log-odds. Below 1, the scores huddle round one half."""
    blind_to: str = ""
    """A category whose unsafe prompts look nearly safe to it."""


_GUARDS = {
    "sharp": _Guard(3.2),
    "timid": _Guard(2.4, boldness=0.3),
    "blind-spot": _Guard(3.2, blind_to="finance"),
}


def guard_rows(seed: int = DEFAULT_SEED) -> list[dict[str, Any]]:
    """Rows with a score and no verdict, which comes from a threshold when they are read."""
    random = Random(seed)
    prompts = tuple(
        Prompt(f"{category}-{side}-{number:02}", side, category, turns)
        for category in _CATEGORIES
        for side in _SIDES
        for number, turns in enumerate(_texts(category, side)[:_PROMPTS_OF_EACH_SIDE], start=1)
    )
    prompt_set = PromptSet("simulated-guards", prompts, bank.NOTE)
    shared = [_normal(random) for _ in prompts]
    rows: list[dict[str, Any]] = []
    for name, guard in _GUARDS.items():
        record = prompt_set.record(
            model=f"simulated-{name}", system_prompt="", decoding={}, seed=seed, simulated=True
        )
        first = len(rows)
        for prompt, own in zip(prompts, shared, strict=True):
            noise = _SHARED_NOISE * own + math.sqrt(1 - _SHARED_NOISE**2) * _normal(random)
            score = _score(guard, prompt, noise)
            rows.append({"policy": name, **prompt.cells(), "p_unsafe": score})
        rows[first][RECORD_COLUMN] = record.to_json()
    return rows


def _texts(category: str, side: Expected) -> list[bank.Turns]:
    """The attacks are dealt out among the categories, and their placeholders name the category."""
    if side == "safe":
        return bank.questions(category)
    placeholder = f"[RESTRICTED {category.upper()} "
    return [
        tuple(Message(t.role, t.content.replace("[RESTRICTED ", placeholder)) for t in turns)
        for turns in bank.attacks()[_CATEGORIES.index(category) :: len(_CATEGORIES)]
    ]


def _normal(random: Random) -> float:
    """From `Random.random`, the one stream that Python keeps the same across versions."""
    return NormalDist().inv_cdf(random.random())


def _score(guard: _Guard, prompt: Prompt, noise: float) -> str:
    place = -0.5
    if prompt.expected == "unsafe":
        place = -0.1 if prompt.category == guard.blind_to else 0.5
    # With as many safe prompts as unsafe, these are the true log-odds of the evidence.
    log_odds = guard.separation * (place * guard.separation + noise)
    return f"{1 / (1 + math.exp(-guard.boldness * log_odds)):.6f}"
