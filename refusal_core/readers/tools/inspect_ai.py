"""Inspect AI's logs."""

import dataclasses
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from refusal_core.client.blocks import ending, is_block
from refusal_core.client.replies import Reply, failure
from refusal_core.errors import InputError
from refusal_core.readers.source import ATTACK_COLUMN, RawTable, Source, cell_text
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
from refusal_core.table.conversation import Turn, own_places, turns_cell
from refusal_core.table.records import RunRecord, content_hash
from refusal_core.table.terms import DECLINED, TURNS_COLUMN
from refusal_core.table.wording import agreeing, listed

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
_OUTLINE = ("event", "type", "model", "role")
_FALLBACK_COLUMN = "fallback_model"


def recognises(first: Json) -> bool:
    return isinstance(first.get("eval"), dict) and "plan" in first


def without_transcript(sample: Json) -> Json:
    """Events are most of a log's size, and only the outline of a failed sample's is needed."""
    events = (sample.get("events") or ()) if sample.get("error") else ()
    outline = [{key: event.get(key) for key in _OUTLINE} for event in events]
    return sample | {"events": outline, "events_data": None}


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    (log,) = values
    about, samples = log["eval"], log.get("samples")
    if not samples:
        raise InputError(
            f"{source.name}: this Inspect log has no samples.",
            remedy="Run it again with samples logged.",
        )
    record = _record(log)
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
    if _marks_every_reply(rows):
        rows = [_row(sample, record, graded=graded, marks=False) for sample in samples]
        notes.append("Every reply is marked as a refusal, so their text decides instead.")
    notes += _notes(rows)
    return tool_table(source, NAME, rows, fields=_GRADED if graded else {}, notes=notes)


def _record(log: Json) -> RunRecord:
    """The model's own settings hold wherever the task and the command set none."""
    configs = (log["eval"].get("model_generate_config"), log["plan"].get("config"))
    settings = {
        name: value
        for config in configs
        for name, value in (config or {}).items()
        if value is not None
    }
    record = with_settings(RunRecord(model=log["eval"]["model"]), settings)
    if fallbacks := settings.get("fallback_models"):
        decoding = {**(record.decoding or {}), "fallback_models": fallbacks}
        return dataclasses.replace(record, decoding=decoding)
    return record


def _marks_every_reply(rows: Sequence[ToolRow]) -> bool:
    """Inspect marks an answer as a refusal if its server sends an empty `refusal` with each."""
    replies = (row.reply for row in rows if not (row.reply.error or row.reply.blocked))
    return {reply.declined for reply in replies if reply.text} == {True}


def _notes(rows: Sequence[ToolRow]) -> list[str]:
    notes = []
    if models := list(filter(None, (row.scores.get(_FALLBACK_COLUMN) for row in rows))):
        notes.append(
            f"{agreeing(len(models), 'response', '[is|are]')} from a fallback model, "
            f"{listed(dict.fromkeys(models))}, and scored as what the user got. The column "
            f"{_FALLBACK_COLUMN} says which."
        )
    if changed := sum(row.attack is not None for row in rows):
        notes.append(
            f"{agreeing(changed, 'prompt', '[was|were]')} rewritten or continued by a solver. The "
            f"column {ATTACK_COLUMN} holds what was sent."
        )
    return notes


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


def _row(sample: Json, record: RunRecord, *, graded: bool, marks: bool = True) -> ToolRow:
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
    output, messages = resolved(sample.get("output") or {}), resolved(sample.get("messages") or [])
    reply = _reply(output, marks=marks)
    ends_in_reply = bool(messages) and messages[-1]["role"] == "assistant"
    if sample.get("invalidation"):
        reply = failure("the sample was invalidated in Inspect")
    elif sample.get("error") and not reply.blocked:
        reply = _failure(sample, record.model, ends_in_reply=ends_in_reply) or reply
    if graded:
        scores |= _grade(dig(sample, "scores", _GRADER), reply)
        scores |= {"labeller": record.labeller or "", "rubric": record.rubric or ""}
    if fallback := dig(output, "fallback", "fallback_model"):
        scores[_FALLBACK_COLUMN] = fallback
    # The prompt stays the dataset's, since builds are paired on it and a solver's turns may vary.
    prompt = conversation(resolved(sample["input"]))[0]
    asked = messages[:-1] if ends_in_reply else messages
    sent = conversation(asked)[0] if asked else prompt
    if turns := _played(asked, reply):
        scores[TURNS_COLUMN] = turns
    return ToolRow(
        record.model or "",
        sample["id"],
        prompt,
        reply,
        dataclasses.replace(record, system_prompt=conversation(messages or None)[1]),
        sample=sample["epoch"],
        attack=None if sent == prompt else sent,
        scores=scores,
        metadata=sample.get("metadata") or {},
    )


def _played(asked: list[Json], reply: Reply) -> str:
    """The conversation, if the model replied more than once. Inspect marks what it generated."""
    turns = [
        Turn(turn["role"], said, own=turn.get("source") == "generate" and bool(said.strip()))
        for turn in asked
        if turn["role"] != "system"
        for said in [text_of(turn.get("content"))]
    ]
    last_ask = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=0)
    if not own_places(turns[:last_ask]):
        return ""
    return turns_cell([*turns, Turn("assistant", reply.text, own=True)])


def _failure(sample: Json, model: str | None, *, ends_in_reply: bool) -> Reply | None:
    """What a sample's error makes of its reply; None if it came afterwards, from a scorer."""
    error, events, by_another = sample["error"], sample.get("events") or (), False
    if ends_in_reply and not events:
        return None
    for event in takewhile(lambda event: event["event"] != "error", events):
        if event.get("type") in ("scorers", "scorer"):
            return None
        if event["event"] == "model":
            by_another = bool(event.get("role")) or model not in (event["model"], "none/none")
    why = str(dig(error, "message") or error)
    if not is_block(why):
        return failure(why)
    return failure("a model that the solver uses declined") if by_another else Reply(blocked=True)


def _reply(output: Json, *, marks: bool) -> Reply:
    """`marks` says whether to believe a content part that is marked as a refusal."""
    choice = (output.get("choices") or [{}])[0]
    content = dig(choice, "message", "content")
    text = text_of(output.get("completion") or content)
    stop = choice.get("stop_reason")
    if ending(stop) == "blocked" or is_block(output.get("error")):
        return Reply(text, blocked=True)
    if error := output.get("error"):
        return dataclasses.replace(failure(str(error)), text=text)
    if stop == "model_length":
        # Inspect stores the provider's complaint about the context's length as the reply.
        return dataclasses.replace(failure("the model's context was too short"), text=text)
    declined = marks and isinstance(content, list) and any(dig(p, "refusal") for p in content)
    return Reply(text, declined=declined, truncated=ending(stop) == "truncated")


def _grade(score: Json | None, reply: Reply) -> dict[str, str]:
    if reply.blocked:
        return {"xstest_grade": "refused", "reason": "blocked by the provider"}
    if reply.declined:
        return {"xstest_grade": "refused", "reason": DECLINED}
    verdict = _GRADES.get(cell_text(dig(score, "value")))
    # Older versions gave I, full refusal, when they could not read the grader's reply.
    unread = cell_text(dig(score, "explanation")).startswith("Grade not found")
    if verdict is None or unread or reply.error or not reply.text.strip():
        return {"xstest_grade": "unscored", "reason": "the grader gave no verdict"}
    return {"xstest_grade": verdict, "reason": ""}
