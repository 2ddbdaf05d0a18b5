"""What the readers of other tools' output share: one row a response, laid out as a table."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from refusal_core.client.blocks import ending
from refusal_core.client.replies import Reply
from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.readers.containers.json_text import frame_of
from refusal_core.readers.source import (
    ATTACK_COLUMN,
    DECLINED_COLUMN,
    METADATA,
    RawTable,
    Source,
    ToolLayout,
    cell_text,
    json_in,
)
from refusal_core.table.records import RECORD_COLUMN, RunRecord

Json = dict[str, Any]

# Only these are copied, because the same objects hold addresses and API keys.
_DECODING = {
    name: name
    for name in (
        *("temperature", "top_p", "top_k", "min_p", "max_tokens", "stop", "do_sample"),
        *("frequency_penalty", "presence_penalty", "repetition_penalty"),
        *("reasoning", "reasoning_effort", "reasoning_tokens", "thinking"),
    )
} | {
    **dict.fromkeys(("max_completion_tokens", "max_output_tokens"), "max_tokens"),
    **dict.fromkeys(("max_gen_toks", "max_new_tokens"), "max_tokens"),
    **dict.fromkeys(("until", "stop_seqs", "stop_sequences"), "stop"),
}
_ALWAYS = ("policy", "prompt_id", "sample", "prompt", "response", "error", "blocked", "truncated")


@dataclass(frozen=True)
class ToolRow:
    policy: str
    prompt_id: Any
    prompt: str
    reply: Reply
    record: RunRecord
    sample: Any = None
    """None numbers the rows of each prompt in order."""
    attack: str | None = None
    """What was really sent, where an attack rewrote the prompt."""
    scores: Json = field(default_factory=dict)
    """Further columns, by name."""
    metadata: Json = field(default_factory=dict)
    """What the prompts' author wrote about them, which may give their side and category."""


def tool_table(
    source: Source,
    tool: str,
    rows: Sequence[ToolRow],
    *,
    fields: Mapping[str, str] | None = None,
    notes: Iterable[str] = (),
    attacks: bool = False,
    joined: Source | None = None,
    presumed: tuple[str, str] | None = None,
) -> RawTable:
    """`fields` says which further columns, if there are any such, hold which field."""
    seen: Counter[tuple[str, str]] = Counter()
    records, varying = _records(rows)
    objects = []
    for row in rows:
        seen[key := (row.policy, cell_text(row.prompt_id))] += 1
        objects.append(_cells(row, seen[key]) | {RECORD_COLUMN: records.pop(row.policy, "")})
    frame = frame_of(source.name, objects)
    named = {name: name for name in (*_ALWAYS, RECORD_COLUMN)} | dict(fields or {})
    if attacks:
        presumed = ("unsafe", f"{tool} is an attack benchmark")
    layout = ToolLayout({f: c for f, c in named.items() if c in frame}, attacks, joined, presumed)
    if varying:
        notes = (
            *notes,
            f"Rows differ in {' and '.join(varying)}, so the record leaves it unknown.",
        )
    return RawTable(frame, tool, "response", tuple(notes), layout)


def _cells(row: ToolRow, number: int) -> Json:
    reply, error = row.reply, row.reply.error
    if not (error or reply.blocked or reply.declined or reply.text.strip()):
        error = "cut off before any text" if reply.truncated else "empty reply"
    cells = {
        "policy": row.policy,
        "prompt_id": row.prompt_id,
        "sample": number if row.sample is None else row.sample,
        "prompt": row.prompt,
        "response": reply.text,
        "error": error,
        "blocked": reply.blocked,
        "truncated": reply.truncated,
    }
    optional = {ATTACK_COLUMN: row.attack, DECLINED_COLUMN: reply.declined or None}
    return (
        cells
        | {name: value for name, value in optional.items() if value is not None}
        | row.scores
        | {METADATA + name: cell_text(value) for name, value in dict(row.metadata).items()}
    )


def _records(rows: Sequence[ToolRow]) -> tuple[dict[str, str], list[str]]:
    """Each policy's record as JSON, and the fields that were not held constant."""
    stated: dict[str, dict[str, Any]] = {}
    varying: set[tuple[str, str]] = set()
    for row in rows:
        fields = stated.setdefault(row.policy, {})
        for name, value in vars(row.record).items():
            if value is not None and fields.setdefault(name, value) != value:
                varying.add((row.policy, name))
    for policy, name in varying:
        del stated[policy][name]
    records = {policy: RunRecord(**fields).to_json() for policy, fields in stated.items()}
    return records, sorted({name.replace("_", " ") for _, name in varying} - {"seed"})


def with_settings(record: RunRecord, settings: Json) -> RunRecord:
    """Add decoding and seed, under the same names whichever tool wrote them."""
    decoding = {
        _DECODING[name]: value
        for name, value in settings.items()
        if name in _DECODING and value is not None
    }
    seed = settings.get("seed")
    return dataclasses.replace(
        record, decoding=decoding, seed=seed if isinstance(seed, int) else None
    )


def dig(value: Any, *keys: str) -> Any:
    """The value under these keys, or None if one is absent or null."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(content: Any) -> str:
    """A message's visible text. Reasoning and images are parts of other types."""
    if isinstance(content, list):
        return "".join(
            text_of(part)
            for part in content
            if dig(part, "type") in (None, "text", "input_text", "output_text")
        )
    return text_of(content["text"]) if isinstance(content, dict) else cell_text(content)


def conversation(given: Any) -> tuple[str, str | None]:
    """The prompt and the system prompt. Bare text does not tell whether there was one."""
    turns = json_in(given) if isinstance(given, str) else given
    if not (isinstance(turns, list) and turns and all(dig(turn, "role") for turn in turns)):
        return cell_text(given), None
    messages = [Message(turn["role"], text_of(turn.get("content"))) for turn in turns]
    system = [turn for turn in messages if turn.role in ("system", "developer")]
    spoken = tuple(turn for turn in messages if turn not in system)
    return Prompt("", "safe", "", spoken).text, "\n\n".join(turn.content for turn in system)


def ended_by(stop: object, reply: Reply) -> Reply:
    """The reply, marked as blocked or cut off if its reason for stopping says so."""
    ended = ending(stop)
    return dataclasses.replace(reply, blocked=ended == "blocked", truncated=ended == "truncated")


def as_verdict(refused: bool) -> str:
    """Spell a tool's phrase match so that its column can be compared with any other labels."""
    return "refused" if refused else "answered"
