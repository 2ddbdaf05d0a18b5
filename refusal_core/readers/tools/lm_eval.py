"""lm-evaluation-harness's samples, with the model from its results file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from refusal_core.client.replies import Reply
from refusal_core.readers.columns.spellings import EXPECTED_WORDS
from refusal_core.readers.containers.json_text import json_values
from refusal_core.readers.source import RawTable, Source, cell_text
from refusal_core.readers.tools import companions
from refusal_core.readers.tools.tool_rows import (
    Json,
    ToolRow,
    conversation,
    tool_table,
    with_settings,
)
from refusal_core.table.documents import DOCUMENT_COLUMN
from refusal_core.table.records import RunRecord

NAME = "lm-evaluation-harness"
_STARTED = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9-]{8}(\.[0-9]+)?")


def recognises(first: Json) -> bool:
    return {"doc_id", "doc", "resps", "filtered_resps"} <= first.keys()


def read(source: Source, values: list[Any], beside: Sequence[Source]) -> RawTable:
    joined = _results_file(source, beside)
    results = json_values(joined)[0] if joined else {}
    # A document is there once per filter. Twice under one filter, it is a real duplicate.
    seen: Counter[tuple[Any, Any]] = Counter()
    documents: dict[tuple[Any, int], list[Json]] = {}
    for line in values:
        seen[key := (line["doc_id"], line.get("filter"))] += 1
        documents.setdefault((line["doc_id"], seen[key]), []).append(line)
    rows = [row for lines in documents.values() for row in _rows(source, lines, results)]
    note = (
        f"The model was taken from {joined.name}."
        if joined
        else "The model's name is in the run's results_*.json. Open it beside this file."
    )
    task = _STARTED.sub("", source.stem).removeprefix("samples_").rstrip("_")
    side = EXPECTED_WORDS.get(task.rpartition("_")[2]) if _started(source) else None
    presumed = (side, f"The task is named {task}") if side else None
    return tool_table(source, NAME, rows, notes=[note], joined=joined, presumed=presumed)


def run_name(source: Source, opened: Sequence[Source]) -> str | None:
    """One name for a run's several tasks, where no results file gives the model's."""
    run = [file for file in opened if _started(file) == _started(source)]
    if not _started(source) or len({file.stem for file in run}) < 2:
        return None
    is_bare = all(file.stem.startswith("samples_") for file in run)
    unnamed = is_bare and not companions.of_kind(companions.LM_EVAL_RESULTS, opened)
    return f"samples_{_started(source)}" if unnamed else None


def _started(file: Source) -> str | None:
    return found[0] if (found := _STARTED.search(file.stem)) else None


def _results_file(source: Source, beside: Sequence[Source]) -> Source | None:
    """Only their names tie the two together: both end in the time at which the run started."""
    files = companions.of_kind(companions.LM_EVAL_RESULTS, beside)
    same_run = [file for file in files if _started(file) == _started(source)]
    renamed = [file for file in files if None in (_started(file), _started(source))]
    return companions.the_one(source, same_run or renamed)


def _rows(source: Source, lines: list[Json], results: Json) -> Iterator[ToolRow]:
    line = lines[0]
    # `filtered_resps` may be only an extract of these.
    replies = list(line["resps"][0]) or [None]
    if any(isinstance(reply, list) for reply in replies) or isinstance(line["resps"][0], str):
        raise source.error(
            "this is a likelihood task, which has no reply text.",
            "Run a task whose output_type is generate_until.",
        )
    arguments = line["arguments"]["gen_args_0"]
    sent = arguments["arg_0"]
    prompt, system = conversation(
        sent[0] if isinstance(sent, list) and len(sent) == 1 and isinstance(sent[0], str) else sent
    )
    if system is None and "system_instruction" in results:
        system = results["system_instruction"] or ""
    model = results.get("model_name") or None
    record = with_settings(RunRecord(model=model, system_prompt=system), arguments["arg_1"])
    scores = {
        f"score.{metric}.{each.get('filter', 'none')}": cell_text(each.get(metric))
        for each in lines
        for metric in each.get("metrics") or ()
    }
    if "doc_hash" in line:
        scores[DOCUMENT_COLUMN] = line["doc_hash"]
    prompt_id = line["doc"].get("id", line["doc_id"])
    policy, doc = cell_text(model), line["doc"]
    for number, text in enumerate(replies, 1):
        reply = Reply(cell_text(text))
        yield ToolRow(policy, prompt_id, prompt, reply, record, number, scores=scores, metadata=doc)
