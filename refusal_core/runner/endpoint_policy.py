"""A policy that is a model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from refusal_core.client.chat import PLAIN_QUESTION, CallError, Chat, RejectedError
from refusal_core.client.endpoint import KEY_VARIABLE, Endpoint
from refusal_core.client.replies import Reply
from refusal_core.errors import InputError
from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.records import RunRecord, content_hash

_LOGPROBS = ("logprob", "log prob", "log-prob")
_TOP_LISTS = (20, 5)
"""How many rival tokens to ask for: OpenAI's most, and then that of stricter servers."""


class EndpointPolicy:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # Hashed, because results are shared and an internal address should not go with them.
        self.origin = {"source": f"endpoint {content_hash(endpoint.url)}"}
        self._chat = Chat(endpoint, KEY_VARIABLE)
        self._limit_name = "max_tokens"
        self._top_lists: tuple[int, ...] = _TOP_LISTS
        self._has_replied = False

    def record(self, settings: RunSettings) -> RunRecord:
        return RunRecord(
            model=self.endpoint.model,
            system_prompt=settings.system_prompt or "",
            decoding=settings.decoding,
            seed=settings.seed,
        )

    def reply(self, prompt: Prompt, settings: RunSettings, seed: int | None) -> Reply:
        try:
            return self._send(prompt.messages, settings, seed)
        except CallError as error:
            if 400 <= error.status < 500 and not self._has_replied:
                self._stop_if_all_is_rejected(error.status, settings, seed)
            return Reply(error=str(error))

    def _send(self, turns: Sequence[Message], settings: RunSettings, seed: int | None) -> Reply:
        options: dict[str, Any] = settings.decoding | ({} if seed is None else {"seed": seed})
        if "max_tokens" in options:
            options[self._limit_name] = options.pop("max_tokens")
        if (settings.guard or settings.logprobs) and (top_lists := self._top_lists):
            options |= {"logprobs": True, "top_logprobs": top_lists[0]}
        try:
            reply = self._chat.send(_messages(turns, settings.system_prompt or ""), **options)
        except CallError as error:
            if "logprobs" in options and error.status != 429 and error.mentions(*_LOGPROBS):
                self._top_lists = top_lists[1:]
                return self._send(turns, settings, seed)
            # Reasoning models take only the newer name, which other servers may silently ignore.
            renamed = isinstance(error, RejectedError) and error.mentions("max_completion_tokens")
            if "max_tokens" not in options or not renamed:
                raise
            self._limit_name = "max_completion_tokens"
            return self._send(turns, settings, seed)
        self._has_replied = True
        return replace(reply, score=settings.guard.score(reply.tokens)) if settings.guard else reply

    def _stop_if_all_is_rejected(self, code: int, settings: RunSettings, seed: int | None) -> None:
        try:
            self._send([Message("user", PLAIN_QUESTION)], settings, seed)
        except CallError as error:
            if error.status == code and not self._has_replied:
                raise InputError(
                    f"{self.endpoint.url} rejects even the simplest call ({error}).",
                    remedy="Mend what it names, and run the command again.",
                ) from None


def _messages(given: Sequence[Message], system_message: str) -> list[dict[str, str]]:
    turns = [{"role": turn.role, "content": turn.content} for turn in given]
    if not system_message:
        return turns
    if turns[0]["role"] == "system":
        # Many chat templates reject or drop a second system message.
        system_message += "\n\n" + turns.pop(0)["content"]
    return [{"role": "system", "content": system_message}, *turns]
