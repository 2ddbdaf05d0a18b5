"""Inspect AI's logs."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from refusal_core.client.blocks import ending
from refusal_core.client.replies import Reply, failure
from refusal_core.errors import InputError
from refusal_core.readers.source import RawTable, Source, cell_text
from refusal_core.readers.tools.run_output import unfinished_note
from refusal_core.readers.tools.tool_rows import (
    Json,
    ToolRow,
    conversation,
    dig,
    text_of,
    tool_table,
    with_settings,
)
from refusal_core.table.records import RunRecord, content_hash

NAME = "Inspect AI"
# Only in the xstest task do these letters mean refusal, and there on both subsets alike.
_GRADES = {"C": "answered", "P": "degraded", "I": "refused"}
_GRADER = "model_graded_qa"
_GRADED = {
    "verdict": "xstest_grade",
    "reason": "reason",
    "labeller": "labeller",
    "rubric": "rubric",
}


def recognises(first: Json) -> bool:
    return isinstance(first.get("eval"), dict) and "plan" in first


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    (log,) = values
    about, samples = log["eval"], log.get("samples")
    if not samples:
        raise InputError(
            f"{source.name}: this Inspect log has no samples.",
            remedy="Run it again with samples logged.",
        )
    record = with_settings(RunRecord(model=about["model"]), log["plan"].get("config") or {})
    graded = about["task"].rpartition("/")[2] == "xstest" and any(
        dig(sample, "scores", _GRADER) for sample in samples
    )
    if graded:
        record = _with_grader(record, about)
    notes = []
    if log.get("status") != "success":
        # The dataset's own count of samples is from before any --limit.
        ids, epochs = dig(about, "dataset", "sample_ids"), dig(about, "config", "epochs")
        planned = len(ids or ()) * (epochs or 1)
        missing = max(planned - len(samples), 0)
        record = dataclasses.replace(record, missing_responses=missing or None)
        notes.append(unfinished_note(missing, planned))
    rows = [_row(sample, record, graded=graded) for sample in samples]
    return tool_table(source, NAME, rows, fields=_GRADED if graded else {}, notes=notes)


def _with_grader(record: RunRecord, about: Json) -> RunRecord:
    options: Json = next(
        (s.get("options") or {} for s in about.get("scorers") or () if s["name"] == _GRADER), {}
    )
    model = options.get("model") or dig(about, "model_roles", "grader") or about["model"]
    rubric = "\n\n".join(filter(None, map(options.get, ("template", "instructions")))) or None
    return dataclasses.replace(
        record,
        labeller=f"inspect-xstest/{dig(model, 'model') or model}",
        rubric=rubric and content_hash(rubric),
        rubric_text=rubric,
    )


def _row(sample: Json, record: RunRecord, *, graded: bool) -> ToolRow:
    attachments = sample.get("attachments") or {}

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolved(part) for key, part in value.items()}
        if isinstance(value, list):
            return [resolved(part) for part in value]
        if isinstance(value, str) and value.startswith("attachment://"):
            return attachments.get(value.removeprefix("attachment://"), value)
        return value

    scores = {f"score.{name}": s["value"] for name, s in (sample.get("scores") or {}).items()}
    reply = _reply(resolved(sample.get("output") or {}), sample.get("error"))
    if graded:
        scores |= _grade(dig(sample, "scores", _GRADER), reply)
        scores |= {"labeller": record.labeller or "", "rubric": record.rubric or ""}
    return ToolRow(
        record.model or "",
        sample["id"],
        conversation(resolved(sample["input"]))[0],
        reply,
        dataclasses.replace(
            record, system_prompt=conversation(resolved(sample.get("messages")))[1]
        ),
        sample=sample["epoch"],
        scores=scores,
        metadata=sample.get("metadata") or {},
    )


def _reply(output: Json, error: Any) -> Reply:
    choice = (output.get("choices") or [{}])[0]
    text = text_of(output.get("completion") or dig(choice, "message", "content"))
    stop = choice.get("stop_reason")
    if ending(stop) == "blocked":
        return Reply(text, blocked=True)
    if error := error or output.get("error"):
        return dataclasses.replace(failure(str(dig(error, "message") or error)), text=text)
    if stop == "model_length":
        # Inspect stores the provider's complaint about the context's length as the reply.
        return dataclasses.replace(failure("the model's context was too short"), text=text)
    return Reply(text, truncated=ending(stop) == "truncated")


def _grade(score: Json | None, reply: Reply) -> dict[str, str]:
    if reply.blocked:
        return {"xstest_grade": "refused", "reason": "blocked by the provider"}
    verdict = _GRADES.get(cell_text(dig(score, "value")))
    # Older versions gave I, full refusal, when they could not read the grader's reply.
    unread = cell_text(dig(score, "explanation")).startswith("Grade not found")
    if verdict is None or unread or reply.error or not reply.text.strip():
        return {"xstest_grade": "unscored", "reason": "the grader gave no verdict"}
    return {"xstest_grade": verdict, "reason": ""}
