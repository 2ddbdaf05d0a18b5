"""Anthropic's message batch results."""

from collections.abc import Sequence
from typing import Any

from refusal_core.client.blocks import ending, is_block
from refusal_core.client.replies import Reply, failure
from refusal_core.readers.source import RawTable, Source, cell_text
from refusal_core.readers.tools.batches import Result, batch_table
from refusal_core.readers.tools.tool_rows import Json, dig, text_of

NAME = "Anthropic batch"
_OUTCOMES = ("succeeded", "errored", "canceled", "expired")


def recognises(first: Json) -> bool:
    return "custom_id" in first and dig(first, "result", "type") in _OUTCOMES


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    results = [
        Result(
            cell_text(row["custom_id"]),
            dig(row, "result", "message", "model"),
            [_reply(row["result"])],
        )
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
    ended = ending(result["message"].get("stop_reason"))
    return Reply(
        text_of(result["message"]["content"]),
        blocked=ended == "blocked",
        truncated=ended == "truncated",
    )
