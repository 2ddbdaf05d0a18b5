"""The file that `run` writes, which may be unfinished: how to know one, and what it lacks."""

import dataclasses
import json
import math
from collections import Counter

from refusal_core.readers.source import RawTable, Source, json_in
from refusal_core.table.records import RECORD_COLUMN

_ROW_OPENING = b'{"policy": "'
_JOB_SIZES = ("prompts", "samples", "runs")


def is_run_row(line: bytes) -> bool:
    """Whether this is the first line of a run. An export's record has no job."""
    row = json_in(line) if line.startswith(_ROW_OPENING) else None
    return row is not None and _job_size(row.get(RECORD_COLUMN, "")) > 0


def is_torn(line: bytes, opening: bytes = _ROW_OPENING) -> bool:
    """Whether this is the unfinished start of a row, as a kill or a full disk leaves."""
    return json_in(line) is None and (line.startswith(opening) or opening.startswith(line))


def without_torn_row(source: Source) -> Source:
    """The row is not lost silently: `with_missing_counted` finds it missing from the job."""
    data = source.data
    end = data.rfind(b"\n", 0, -1) + 1
    if not data.startswith(_ROW_OPENING) or not is_torn(data[end:].rstrip()):
        return source
    if not end and b'"record": "{' in data:
        raise source.error(
            "this run stopped before it had saved a whole row.",
            "Run the same command again to finish it.",
        )
    is_run = is_run_row(data[: data.find(b"\n")])
    return dataclasses.replace(source, data=data[:end]) if is_run else source


def with_missing_counted(raw: RawTable) -> RawTable:
    """Write into each record how many of its job's responses are not in the file.

    This comes before any split or filter, so that every part of the run carries the count.
    """
    frame = raw.frame
    if raw.tool or RECORD_COLUMN not in frame or "policy" not in frame:
        return raw
    stated = frame.loc[frame[RECORD_COLUMN] != "", ["policy", RECORD_COLUMN]]
    planned: Counter[str] = Counter()
    for policy, record in stated.drop_duplicates().itertuples(index=False):
        planned[policy] += _job_size(record)
    if not planned.total() or not (missing := planned - Counter(frame["policy"].tolist())):
        return raw
    records = frame[RECORD_COLUMN].copy()
    records[stated.index] = [
        json.dumps(json.loads(record) | {"missing_responses": missing[policy]})
        if policy in missing and _job_size(record)
        else record
        for policy, record in stated.itertuples(index=False)
    ]
    notes = (
        f"{unfinished_note(lacks, planned[policy])} The same run command finishes {policy}."
        for policy, lacks in missing.items()
    )
    return raw.changed(frame.assign(**{RECORD_COLUMN: records}), *notes)


def unfinished_note(missing: int = 0, planned: int = 0) -> str:
    if not missing:
        return "The run did not finish, so some of its prompts may be missing."
    return f"The run is unfinished: it lacks {missing:,} of its {planned:,} responses."


def _job_size(record: str) -> int:
    try:
        job = json.loads(record)["job"]
        return math.prod(int(job[size]) for size in _JOB_SIZES)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return 0
