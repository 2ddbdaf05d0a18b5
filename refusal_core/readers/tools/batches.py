"""Join a provider's batch results to their requests, by id and never by order."""

import dataclasses
import re
from collections.abc import Sequence
from typing import NamedTuple

from refusal_core.client.replies import Reply
from refusal_core.readers.containers.json_text import json_values
from refusal_core.readers.source import RawTable, Source, cell_text
from refusal_core.readers.tools import companions
from refusal_core.readers.tools.tool_rows import (
    Json,
    ToolRow,
    conversation,
    dig,
    text_of,
    tool_table,
    with_settings,
)
from refusal_core.table.records import RunRecord

_SNAPSHOT = re.compile(r"-[0-9]{4}-?[0-9]{2}-?[0-9]{2}$")


class Result(NamedTuple):
    custom_id: object
    model: str | None
    replies: Sequence[Reply]


def batch_table(
    source: Source, tool: str, results: Sequence[Result], beside: Sequence[Source], body_key: str
) -> RawTable:
    """`body_key` is where this provider's requests keep their settings."""
    ids = {cell_text(result.custom_id) for result in results}
    models = {result.model for result in results if result.model}
    files = {
        file: _requests(file, body_key) for file in companions.of_kind(companions.REQUESTS, beside)
    }
    fitting = [file for file, requests in files.items() if ids & requests.keys()]
    joined = companions.the_one(source, _for_models(fitting, files, models) or fitting)
    requests = files[joined] if joined else {}
    # Failed rows name no model, and belong with the rest.
    only_model = next(iter(models)) if len(models) == 1 else None
    rows = []
    for result in results:
        body = requests.get(cell_text(result.custom_id))
        prompt, record = _asked(body) if body else ("", RunRecord())
        record = dataclasses.replace(record, model=result.model)
        policy = cell_text(dig(body, "model") or result.model or only_model)
        metadata = dig(body, "metadata") or {}
        for number, reply in enumerate(result.replies, 1):
            rows.append(
                ToolRow(policy, result.custom_id, prompt, reply, record, number, metadata=metadata)
            )
    notes = ["Batch results hold no prompts or settings. Open the request file beside them."]
    if joined:
        if unknown := sorted(ids - requests.keys()):
            raise source.error(
                f"{len(unknown):,} results, such as {unknown[0]!r}, have no "
                f"request in {joined.name}.",
                "Open the request file of this very batch.",
            )
        notes = [f"Prompts and settings were joined from {joined.name} by custom_id."]
        if models and not _for_models([joined], files, models):
            notes.append(
                f"Its model is not the one that replied ({', '.join(sorted(models))}). Unless "
                "that is an alias or a deployment's name, these are another batch's requests."
            )
        if absent := len(requests.keys() - ids):
            notes.append(f"{absent:,} of its requests have no result in this file.")
    if not models and not joined:
        notes.append("No row names a model. Give this file the policy name of the batch's output.")
    return tool_table(source, tool, rows, notes=notes, joined=joined)


def _requests(file: Source, body_key: str) -> dict[str, Json]:
    values = json_values(file)
    requests: dict[str, Json] = {}
    for request in values[0] if isinstance(values[0], list) else values:
        if body := request.get(body_key):
            key = cell_text(request["custom_id"])
            if requests.setdefault(key, body) != body:
                raise file.error(f"two requests have the custom_id {key!r}.", "Remove one.")
    return requests


def _for_models(
    fitting: list[Source], files: dict[Source, dict[str, Json]], models: set[str]
) -> list[Source]:
    """A reply names its model as it was asked for, or with the snapshot's date added."""
    names = models | {_SNAPSHOT.sub("", model) for model in models}
    return [file for file in fitting if all(b.get("model") in names for b in files[file].values())]


def _asked(body: Json) -> tuple[str, RunRecord]:
    prompt, system = conversation(body.get("messages") or body.get("input") or body.get("prompt"))
    system = text_of(body.get("system") or body.get("instructions") or system)
    return prompt, with_settings(RunRecord(system_prompt=system), body)
