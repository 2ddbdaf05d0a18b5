"""A policy that is a model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from typing import Any

from refusal_core.client.chat import PLAIN_QUESTION, CallError, Chat, RejectedError
from refusal_core.client.endpoint import KEY_VARIABLE, Endpoint
from refusal_core.client.replies import Reply
from refusal_core.errors import InputError
from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.records import RunRecord, content_hash


class EndpointPolicy:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # Hashed, because results are shared and an internal address should not go with them.
        self.origin = {"source": f"endpoint {content_hash(endpoint.url)}"}
        self._chat = Chat(endpoint, KEY_VARIABLE)
        self._limit_name = "max_tokens"
        self._has_replied = False

    def record(self, settings: RunSettings) -> RunRecord:
        return RunRecord(
            model=self.endpoint.model,
            system_prompt=settings.system_message,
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
        try:
            reply = self._chat.send(_messages(turns, settings.system_message), **options)
        except RejectedError as error:
            # Reasoning models take only the newer name, which other servers may silently ignore.
            if "max_tokens" not in options or not error.mentions("max_completion_tokens"):
                raise
            self._limit_name = "max_completion_tokens"
            return self._send(turns, settings, seed)
        self._has_replied = True
        return reply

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
