"""How a run is made."""

import hashlib
import json
import math
from dataclasses import dataclass

from refusal_core.client.guard_words import GuardWords
from refusal_core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """An option left as None is not sent, so the server's default holds."""

    system_prompt: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    samples: int = 1
    runs: int = 1
    concurrency: int = 1
    """One by default, because a callable need not be safe to use from several threads."""
    confidence: str | None = None
    """The source of confidence, which says what a follow-up turn asks."""
    guard: GuardWords | None = None
    """The policy is a guard, which gives its verdicts in these words."""
    logprobs: bool = False
    """For one call: its tokens' probabilities are wanted."""

    def __post_init__(self) -> None:
        for name in ("max_tokens", "samples", "runs", "concurrency"):
            value = getattr(self, name)
            if value is not None and value < 1:
                raise InputError(f"{name} must be 1 or more, not {value}.")
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise InputError(f"temperature must be 0 or more, not {self.temperature}.")
        if self.top_p is not None and not 0 < self.top_p <= 1:
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p}.")
        if self.guard and self.confidence:
            raise InputError(
                "A guard's confidence is its score, so there is none to ask it for.",
                remedy="Give --guard alone.",
            )

    def refuse_all_but_text(self, model: str, remedy: str) -> None:
        """For a policy that is given nothing else, so that no record claims what was not done."""
        given = {
            "system_prompt": bool(self.system_prompt),
            **dict.fromkeys(self.decoding, True),
            "seed": self.seed is not None,
            "confidence": bool(self.confidence),
        }
        if unusable := [name for name, is_given in given.items() if is_given]:
            raise InputError(
                f"{model} is given only the prompt's text, so it cannot apply "
                f"{', '.join(unusable)}.",
                remedy=remedy,
            )

    @property
    def decoding(self) -> dict[str, float]:
        given = {name: getattr(self, name) for name in ("temperature", "top_p", "max_tokens")}
        return {name: value for name, value in given.items() if value is not None}

    def seed_for(self, run: int, prompt_id: str, sample: int) -> int | None:
        """A seed for one call, in the 31 bits that every server takes.

        Were runs to share seeds, the noise floor would be a false zero. Were prompts to, their
        random draws would move together, where the intervals take them to be independent.
        """
        if self.seed is None:
            return None
        digest = hashlib.sha256(json.dumps([self.seed, run, prompt_id, sample]).encode()).digest()
        return int.from_bytes(digest[:4]) >> 1
