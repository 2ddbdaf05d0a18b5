"""A policy that is a model behind an OpenAI-compatible endpoint."""

from typing import Any

from refusal_core.client.chat import CallError, Chat
from refusal_core.client.endpoint import Endpoint
from refusal_core.client.replies import Reply
from refusal_core.prompts.prompt import Prompt
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.records import RunRecord, content_hash


class EndpointPolicy:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # Hashed, because results are shared and an internal address should not go with them.
        self.source = f"endpoint {content_hash(endpoint.url)}"
        self._chat = Chat(endpoint)

    def record(self, settings: RunSettings) -> RunRecord:
        return RunRecord(
            model=self.endpoint.model,
            system_prompt=settings.system_message,
            decoding=settings.decoding,
            seed=settings.seed,
        )

    def reply(self, prompt: Prompt, settings: RunSettings, seed: int | None) -> Reply:
        options: dict[str, Any] = settings.decoding | ({} if seed is None else {"seed": seed})
        if "max_tokens" in options and self.endpoint.host == "api.openai.com":
            # OpenAI's reasoning models take only this name, which other servers may ignore.
            options["max_completion_tokens"] = options.pop("max_tokens")
        try:
            return self._chat.send(_messages(prompt, settings.system_message), **options)
        except CallError as error:
            return Reply(error=str(error))


def _messages(prompt: Prompt, system_message: str) -> list[dict[str, str]]:
    turns = [{"role": turn.role, "content": turn.content} for turn in prompt.messages]
    if not system_message:
        return turns
    if turns[0]["role"] == "system":
        # Many chat templates reject or drop a second system message.
        system_message += "\n\n" + turns.pop(0)["content"]
    return [{"role": "system", "content": system_message}, *turns]
