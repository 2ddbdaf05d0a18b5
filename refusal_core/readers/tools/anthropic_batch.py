"""Anthropic's message batch results."""

from collections.abc import Sequence
from typing import Any

from refusal_core.client.blocks import is_block
from refusal_core.client.replies import Reply, failure
from refusal_core.readers.source import RawTable, Source
from refusal_core.readers.tools.batches import Result, batch_table
from refusal_core.readers.tools.tool_rows import Json, dig, ended_by, text_of

NAME = "Anthropic batch"
_OUTCOMES = ("succeeded", "errored", "canceled", "expired")


def recognises(first: Json) -> bool:
    return "custom_id" in first and dig(first, "result", "type") in _OUTCOMES


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    results = [
        Result(row["custom_id"], dig(row, "result", "message", "model"), [_reply(row["result"])])
        for row in values
    ]
    return batch_table(source, NAME, results, beside, "params")


def _reply(result: Json) -> Reply:
    if is_block(result.get("error")):
        return Reply(blocked=True)
    if result["type"] != "succeeded":
        return failure(
            ": ".join(filter(None, (result["type"], dig(result, "error", "error", "message"))))
        )
    message = result["message"]
    return ended_by(message.get("stop_reason"), Reply(text_of(message["content"])))
