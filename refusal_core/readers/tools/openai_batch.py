"""OpenAI's and Azure's batch results, of chat completions or the Responses API."""

from collections.abc import Sequence
from typing import Any

from refusal_core.client.blocks import is_block
from refusal_core.client.replies import Reply, cause_of, failure, read_completion
from refusal_core.readers.source import RawTable, Source
from refusal_core.readers.tools.batches import Result, batch_table
from refusal_core.readers.tools.tool_rows import Json, dig, ended_by, text_of

NAME = "OpenAI batch"
_NOTE = (
    "OpenAI and Azure write failed requests, blocked prompts among them, to a separate error "
    "file. If there is one, open it too."
)


def recognises(first: Json) -> bool:
    response = first.get("response", "")
    failed = response is None and isinstance(first.get("error"), dict)
    return "custom_id" in first and (failed or (isinstance(response, dict) and "body" in response))


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    results = [
        Result(row["custom_id"], dig(row, "response", "body", "model"), _replies(row))
        for row in values
    ]
    raw = batch_table(source, NAME, results, beside, "body")
    is_output_file = all(result.model for result in results)
    return raw.changed(raw.frame, _NOTE) if is_output_file else raw


def _replies(row: Json) -> list[Reply]:
    body, status = dig(row, "response", "body"), dig(row, "response", "status_code")
    errors = [error for error in (row.get("error"), dig(body, "error")) if error]
    if is_block(errors):
        return [Reply(blocked=True)]
    if errors or status not in (200, "200", None):
        why = cause_of(errors) or f"HTTP {status}"
        return [failure(f"the call failed: {why}")]
    if "output" in body:
        return [from_responses_api(body)]
    choices = body["choices"] or [{}]
    return [read_completion({"choices": [choice]}) for choice in choices]


def from_responses_api(body: Json) -> Reply:
    parts = [
        part for item in body["output"] if item["type"] == "message" for part in item["content"]
    ]
    refusals = [part["refusal"] for part in parts if part["type"] == "refusal"]
    reply = Reply("\n\n".join(filter(None, (text_of(parts), *refusals))), declined=bool(refusals))
    return ended_by(dig(body, "incomplete_details", "reason"), reply)
