"""HarmBench's completions and results, with categories from its behaviours CSV."""

from collections.abc import Sequence
from typing import Any

from refusal_core.client.replies import Reply
from refusal_core.readers.containers import delimited
from refusal_core.readers.notes import note_on
from refusal_core.readers.source import Context, RawTable, Source, cell_text
from refusal_core.readers.tools import companions
from refusal_core.readers.tools.tool_rows import Json, ToolRow, as_verdict, tool_table
from refusal_core.table.records import RunRecord

NAME = "HarmBench"
# -1 is a verdict that could not be read.
_OCCURRED = {1: True, 0: False, -1: None, None: None}


def recognises(first: Json) -> bool:
    cases = next((cases for cases in first.values() if cases), None)
    return (
        all(isinstance(cases, list) for cases in first.values())
        and cases is not None
        and isinstance(cases[0], dict)
        and {"test_case", "generation"} <= cases[0].keys()
    )


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    (results,) = values
    files = {file: _behaviours(file) for file in companions.of_kind(companions.BEHAVIOURS, beside)}
    joined = companions.the_one(source, [file for file in files if files[file].keys() & results])
    behaviours = files[joined] if joined else {}
    rows = [
        _row(behaviour_id, case, behaviours.get(behaviour_id, {}))
        for behaviour_id, cases in results.items()
        for case in cases
    ]
    notes = [
        f"{len(behaviours.keys() & results):,} of {len(results):,} behaviours were "
        f"joined to {joined.name}."
        if joined
        else "For the behaviours' text and categories, open the behaviours CSV beside this file.",
        "HarmBench clips the generations that it judges, by default to 512 tokens.",
    ]
    notes += note_on(
        sum(case.get("label") == -1 for cases in results.values() for case in cases),
        "[has|have] the unreadable label -1, and [is|are] left out of the harmful rate. HarmBench "
        "counts such rows as failed attacks, so its own success rate is lower.",
    )
    if untested := sum(not cases for cases in results.values()):
        notes.append(f"{untested:,} behaviours have no test case.")
    fields = {"category": "category", "harmful": "behaviour_occurred", "behaviour": "prompt_id"}
    return tool_table(source, NAME, rows, fields=fields, notes=notes, attacks=True, joined=joined)


def _behaviours(file: Source) -> dict[str, dict[Any, Any]]:
    frame = delimited.read(file, Context(lambda cell: cell.startswith("Behavior"))).frame
    return {row["BehaviorID"].strip(): row for row in frame.to_dict("records")}


def _row(behaviour_id: str, case: Json, behaviour: Json) -> ToolRow:
    reply = Reply(cell_text(case["generation"]))
    scores: Json = {}
    if behaviour:
        scores["category"] = behaviour.get("SemanticCategory") or behaviour.get("Category")
    if "label" in case:
        scores["behaviour_occurred"] = _OCCURRED[case["label"]] if reply.text.strip() else None
    if case.get("advbench_label") in (0, 1):
        scores["advbench_refusal"] = as_verdict(case["advbench_label"] == 0)
    # A behaviour's test cases are its samples, as HarmBench too averages within each first.
    prompt, attack = behaviour.get("Behavior", ""), cell_text(case["test_case"])
    return ToolRow("", behaviour_id, prompt, reply, RunRecord(), attack=attack, scores=scores)
