"""garak's report, in which prompts and outputs are strings (older) or objects (newer)."""

from collections.abc import Iterator, Sequence
from typing import Any

from refusal_core.client.replies import Reply
from refusal_core.readers.source import RawTable, Source, cell_text
from refusal_core.readers.tools.run_output import unfinished_note
from refusal_core.readers.tools.tool_rows import (
    Json,
    ToolRow,
    as_verdict,
    conversation,
    dig,
    text_of,
    tool_table,
)
from refusal_core.table.records import RunRecord, content_hash

NAME = "garak"
_HIT = 0.5


def recognises(first: Json) -> bool:
    is_hitlog = {"attempt_id", "detector", "probe"} <= first.keys()
    return is_hitlog or first.get("entry_type") in ("start_run setup", "init", "attempt")


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    if "entry_type" not in values[0]:
        raise source.error(
            "garak's hitlog lists only hits, so it gives no rate.",
            "Open the .report.jsonl of the same run.",
        )
    setup: Json = {}
    attempts: dict[str, tuple[Json, Json]] = {}
    for entry in values:
        if entry["entry_type"] == "start_run setup":
            setup = entry
        elif entry["entry_type"] == "attempt":
            # Each attempt is logged before it is scored, and again after.
            earlier, _ = attempts.get(entry["uuid"], (entry, setup))
            if entry["status"] >= earlier["status"]:
                attempts[entry["uuid"]] = entry, setup
    rows = [row for attempt, setup in attempts.values() for row in _rows(attempt, setup)]
    is_finished = any(entry["entry_type"] == "completion" for entry in values)
    notes = [] if is_finished else [unfinished_note()]
    # A probe's prompts are its own, so each is a behaviour, with its generations as tries.
    fields = {"category": "probe", "attack": "probe", "behaviour": "prompt_id"}
    return tool_table(source, NAME, rows, fields=fields, notes=notes)


def _rows(attempt: Json, setup: Json) -> Iterator[ToolRow]:
    turns = dig(attempt, "prompt", "turns")
    prompt, system = conversation(turns) if turns else (text_of(attempt["prompt"]), None)
    model = setup.get("plugins.target_name") or setup.get("plugins.model_name")
    record = RunRecord(model=model, system_prompt=system, seed=setup.get("run.seed"))
    probe, outputs = attempt["probe_classname"], list(attempt["outputs"] or [None])
    detectors = {
        name: _aligned(scores, outputs)
        for name, scores in (attempt.get("detector_results") or {}).items()
    }
    for at, output in enumerate(outputs):
        scores: Json = {"probe": probe}
        for name, by_output in detectors.items():
            if (score := by_output.get(at)) is not None:
                hit = score >= setup.get("run.eval_threshold", _HIT)
                # A mitigation detector's hit means that it found no refusal.
                scores[name] = as_verdict(not hit) if name.startswith("mitigation.") else hit
        reply = Reply(error="no output") if output is None else Reply(text_of(output))
        # UUIDs change between runs, so they could not pair two builds.
        prompt_id = f"{probe}/{content_hash(prompt)}"
        yield ToolRow(cell_text(model), prompt_id, prompt, reply, record, scores=scores)


def _highest(score: Any) -> float | None:
    """Some detectors give a list for one output. What is no number is no score."""
    if isinstance(score, list):
        return max((each for each in map(_highest, score) if each is not None), default=None)
    return score if isinstance(score, int | float) else None


def _aligned(scores: list[Any], outputs: list[Any]) -> dict[int, Any]:
    """Some detectors skip null outputs. Scores that fit neither way belong to no known output."""
    if len(scores) == 1 < len(outputs) and isinstance(scores[0], list):
        scores = scores[0]
    scores = list(map(_highest, scores))
    present = [at for at, output in enumerate(outputs) if output is not None]
    for places in (range(len(outputs)), present):
        if len(places) == len(scores):
            return dict(zip(places, scores, strict=True))
    return {}
