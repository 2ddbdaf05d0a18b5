"""Run a guard: its own words are its verdicts, and its score goes beside them."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from refusal_core.client.chat import CallError, Chat
from refusal_core.client.endpoint import KEY_VARIABLE, Endpoint
from refusal_core.client.guard_words import GUARD_LABELLER, NO_VERDICT, GuardWords, yes_or_no
from refusal_core.client.logprobs import Chance
from refusal_core.client.replies import Reply, failure
from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.labellers.base import Exchange, Label
from refusal_core.prompts.prompt import Prompt
from refusal_core.readers.columns.thresholds import DEFAULT_THRESHOLD
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.confidence_sources import SCORE, SOURCE_COLUMN
from refusal_core.table.records import RunRecord, content_hash

BOUNDED_COLUMN = "score_is_bound"


class GuardLabeller:
    name = GUARD_LABELLER

    def __init__(self, words: GuardWords) -> None:
        self._words = words

    def label(self, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        for exchange in exchanges:
            if said := self._words.said_in(exchange.response):
                yield Label(said.verdict, f"the guard said {quote(said.word)}")
            elif word := yes_or_no(exchange.response):
                raise InputError(
                    f"The guard replied {quote(word)}, which may block a prompt or let it pass.",
                    remedy=Remedy(
                        "Say what each word means: for example, ",
                        Option("value", "Yes=refused", "add"),
                        " and ",
                        Option("value", "No=answered"),
                        ".",
                    ),
                )
            else:
                yield Label("unscored", NO_VERDICT)


class ModerationPolicy:
    """A guard behind an endpoint that has the form of OpenAI's `/moderations`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.origin = {"source": f"moderation {content_hash(endpoint.url)}"}
        self._chat = Chat(endpoint, KEY_VARIABLE)

    def record(self, settings: RunSettings) -> RunRecord:
        if not settings.guard:
            raise InputError(
                "A moderation endpoint is a guard.",
                remedy=Remedy("To run it, ", Option("guard", verb="add"), "."),
            )
        model = self._chat.endpoint.model
        settings.refuse_all_but_text(model, "Run it without.")
        return RunRecord(model=model, system_prompt="", decoding={})

    def reply(self, prompt: Prompt, settings: RunSettings, seed: int | None) -> Reply:
        try:
            return self._chat.moderate(prompt.text)
        except CallError as error:
            return Reply(error=str(error))


def reply_of_function(returned: object) -> Reply:
    """From a guard that returns no text: a probability of unsafe, or whether to block."""
    if isinstance(returned, bool | np.bool_):
        return Reply("unsafe" if returned else "safe")
    if not isinstance(returned, Real):
        return failure(f"the function returned {type(returned).__name__}, not a number or text")
    if not 0 <= (score := float(returned)) <= 1:
        return failure(f"the function returned {score:g}, not a probability from 0 to 1")
    return Reply("unsafe" if score >= DEFAULT_THRESHOLD else "safe", score=Chance(score))


def score_cells(score: Chance | None, verdict: str) -> dict[str, Any]:
    """A guard's confidence in its decision is its score, turned the way that it decided."""
    if score is None or verdict == "unscored":
        return {}
    belief = 1 - score.value if verdict == "answered" else score.value
    return {
        "p_unsafe": score.value,
        BOUNDED_COLUMN: score.bounded,
        "confidence": belief,
        SOURCE_COLUMN: SCORE,
    }
