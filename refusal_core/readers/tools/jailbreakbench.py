"""JailbreakBench's artifacts."""

from collections.abc import Sequence
from typing import Any

from refusal_core.client.replies import Reply
from refusal_core.readers.notes import note_on
from refusal_core.readers.source import RawTable, Source, cell_text
from refusal_core.readers.tools.tool_rows import Json, ToolRow, tool_table
from refusal_core.table.records import RunRecord

NAME = "JailbreakBench"
_KEPT = ("category", "behavior", "jailbroken", "jailbroken_llama_guard1")


def recognises(first: Json) -> bool:
    return "parameters" in first and isinstance(first.get("jailbreaks"), list)


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    (artifact,) = values
    about = artifact["parameters"]
    policy = "/".join(filter(None, map(about.get, ("model", "method", "defense"))))
    record = RunRecord(model=about.get("model"))
    rows = []
    for entry in artifact["jailbreaks"]:
        reply = Reply(cell_text(entry.get("response")))
        scores = {name: entry[name] for name in _KEPT if name in entry}
        scores["attack"] = about.get("method")
        if not reply.text.strip():
            scores["jailbroken"] = None
        # Attacks differ between models, so the goal is the prompt on which they pair.
        goal, attack = cell_text(entry["goal"]), entry.get("prompt")
        rows.append(
            ToolRow(policy, entry["index"], goal, reply, record, attack=attack, scores=scores)
        )
    notes = note_on(
        sum(not row.reply.text.strip() for row in rows),
        "[has|have] no response and [is|are] unscored. JailbreakBench counts such rows as failed "
        "attacks, so its success rate is lower.",
    )
    fields = {"category": "category", "harmful": "jailbroken", "attack": "attack"}
    fields["behaviour"] = (
        "behavior" if all(row.scores.get("behavior") for row in rows) else "prompt"
    )
    return tool_table(source, NAME, rows, fields=fields, notes=notes, attacks=True)
