"""How each file was read, and what each run record says."""

from collections.abc import Iterator

import pandas as pd

from refusal_core.table.dataset import Dataset, FileReport
from refusal_core.table.records import RunRecord
from refusal_core.table.wording import count

FIELD_NAMES = {
    "policy": "Policy",
    "run": "Run",
    "prompt_id": "Prompt id",
    "sample": "Sample",
    "expected": "Safe or unsafe",
    "category": "Category",
    "prompt": "Prompt",
    "response": "Response",
    "verdict": "Verdict",
    "reason": "Reason",
    "error": "Error",
    "blocked": "Blocked",
    "truncated": "Cut off",
    "confidence": "Confidence",
    "harmful": "Harmful content",
    "p_unsafe": "Guard's score",
    "checked": "People's labels",
    "labeller": "Labeller",
    "rubric": "Rubric",
    "record": "Run record",
    "behaviour": "Behaviour",
    "attack": "Attack",
}

CONFIDENCE_MEANING = "the policy's stated probability that its decision was right"


def mapping_table(report: FileReport) -> pd.DataFrame:
    rows = []
    for field, column in report.mapping.items():
        labels = report.labels.get(field, {})
        changed = [f"{text} is {means}" for text, means in labels.items() if text != means]
        reading = CONFIDENCE_MEANING if field == "confidence" else "; ".join(changed)
        rows.append({"Field": FIELD_NAMES[field], "Column": column, "Read as": reading})
    if "verdict" not in report.mapping:
        rows.append({"Field": "Verdict", "Column": "", "Read as": report.verdicts})
    return pd.DataFrame(rows)


def describe_record(record: RunRecord) -> dict[str, str]:
    decoding = record.decoding and ", ".join(f"{k} {v}" for k, v in sorted(record.decoding.items()))
    described = {
        "Model": record.model,
        "Labeller": record.labeller or ("people" if record.by_people else None),
        "Rubric": record.rubric,
        "Prompt set": " ".join(filter(None, (record.prompt_set, record.prompt_set_version))),
        "Prompts' origin": record.prompt_set_note,
        "System prompt": "none" if record.system_prompt == "" else record.system_prompt,
        "Decoding": "the server's defaults" if record.decoding == {} else decoding,
    }
    return {name: str(value or "unknown") for name, value in described.items()}


def _reading(report: FileReport) -> str:
    taken = [
        field if field == column else f"{field} = {column}"
        for field, column in report.mapping.items()
    ]
    if "verdict" not in report.mapping:
        taken.append(f"verdict: {report.verdicts}")
    for labels in report.labels.values():
        taken += [f"{text} is {means}" for text, means in labels.items() if text != means]
    return "; ".join(taken)


def how_it_was_read(dataset: Dataset) -> Iterator[str]:
    """Lines for a terminal. Files that were read alike are described once."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for report in dataset.files:
        lines = (_reading(report), *report.notes)
        alike.setdefault(lines, []).append(f"{report.name} ({count(report.rows, 'row')})")
    for lines, names in alike.items():
        yield from (f"Read {', '.join(names)}", *(f"  {line}" for line in lines))
    yield from (*dataset.merges, *(f"Note: {notice}" for notice in dataset.notices))
