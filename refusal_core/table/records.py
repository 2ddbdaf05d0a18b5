"""The run record: what was held constant while a policy's responses were made and labelled."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from refusal_core.errors import InputError
from refusal_core.table.terms import Aggregate

RECORD_FORMAT = 1
RECORD_COLUMN = "record"
"""In a file, the record is JSON text in this column, on the first row of each run."""
INFORMATION = ("aggregate", "agreement", "split_by", "missing_responses", "where", "threshold")
"""Fields that tell what was done with the results, and so may differ within one build."""
_VERSIONED_NAME = re.compile(r"(?:^| \+ )([a-z]+)/[0-9]")
"""Our labellers are named `kind/version`. A record joins several names with ` + `."""
Agreements = dict[str, dict[str, int | float | None]]


def content_hash(text: str) -> str:
    """A short version id for text, the same whichever line ends it was saved with."""
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:12]


@dataclass(frozen=True)
class RunRecord:
    """A field that is None is unknown, and is never assumed to equal anything."""

    model: str | None = None
    labeller: str | None = None
    rubric: str | None = None
    """The content hash of `rubric_text`."""
    rubric_text: str | None = None
    prompt_set: str | None = None
    prompt_set_version: str | None = None
    prompt_set_note: str | None = None
    """Who wrote the prompts, and whether anyone has vetted them."""
    system_prompt: str | None = None
    """Empty when it is known that there was none."""
    decoding: dict[str, Any] | None = None
    """Such as temperature, top_p and max_tokens. Empty when all were the server's defaults."""
    seed: int | None = None
    """Kept apart from `decoding`, because runs of one build are meant to differ in it."""
    simulated: bool = False
    aggregate: Aggregate | None = None
    """The rule in force when it was exported."""
    agreement: Agreements | None = None
    """n, raw and kappa, between `people` and of the `labeller` against them."""
    split_by: tuple[str, ...] | None = None
    """Columns of which this policy is one value: under test, against another so split."""
    missing_responses: int | None = None
    """How many responses an unfinished `run` had still to make."""
    where: tuple[str, ...] | None = None
    """The conditions, in words, of any filter that these rows have passed."""
    by_people: bool = False
    """The user says that people gave the verdicts. It lapses once a labeller replaces them."""
    guard: bool = False
    """The policy is a classifier, whose replies are its verdicts."""
    threshold: float | None = None
    """The score from which its guard refuses, where one was asked for or gave the verdicts."""

    def __post_init__(self) -> None:
        if self.labeller_kinds:
            object.__setattr__(self, "by_people", False)

    @property
    def labeller_kinds(self) -> list[str]:
        """Which of our own labellers gave the verdicts, such as `offline`."""
        return _VERSIONED_NAME.findall(self.labeller or "")

    def known(self) -> dict[str, Any]:
        fields = dataclasses.asdict(self).items()
        return {name: value for name, value in fields if value is not None and value is not False}

    def to_json(self, **extra: object) -> str:
        return json.dumps({"format": RECORD_FORMAT, **self.known(), **extra}, ensure_ascii=False)


def parse_record(fields: Mapping[str, Any], where: str) -> RunRecord:
    from pydantic import TypeAdapter, ValidationError

    if fields.get("format", RECORD_FORMAT) != RECORD_FORMAT:
        raise InputError(
            f"{where}: this run record needs a newer Refusal Lab.", remedy="Upgrade it."
        )
    try:
        return TypeAdapter(RunRecord).validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{where}: run record field {first['loc'][0]}: {first['msg']}.") from None


RECORD_FIELDS = tuple(field.name for field in dataclasses.fields(RunRecord))


class RecordsDisagreeError(Exception):
    """Carries the name of the field."""


def shared_record(records: Iterable[RunRecord]) -> RunRecord:
    """What holds for all the runs. What only some of them state is unknown."""
    records = list(records)
    fields: dict[str, Any] = {
        "simulated": any(record.simulated for record in records),
        "guard": any(record.guard for record in records),
        "by_people": bool(records) and all(record.by_people for record in records),
        "missing_responses": max((r.missing_responses or 0 for r in records), default=0) or None,
    }
    for name in [name for name in RECORD_FIELDS if name not in fields]:
        values = [getattr(record, name) for record in records]
        known = [value for value in values if value is not None]
        if values and all(value == values[0] for value in values):
            fields[name] = values[0]
        elif name not in ("seed", *INFORMATION) and any(value != known[0] for value in known):
            raise RecordsDisagreeError(name)
    return RunRecord(**fields)


def filled(record: RunRecord, extra: RunRecord) -> RunRecord:
    """Add what `extra` knows and `record` does not."""
    fields = extra.known() | record.known()
    if record.rubric not in (None, extra.rubric):
        fields["rubric_text"] = record.rubric_text
    return RunRecord(**fields)


def without_stale_labelling(record: RunRecord, from_rows: dict[str, str]) -> RunRecord:
    same_labeller = record.labeller in (None, from_rows.get("labeller"))
    same_rubric = record.rubric == from_rows.get("rubric", record.rubric)
    return record if same_labeller and same_rubric else without_labelling(record)


def without_labelling(record: RunRecord) -> RunRecord:
    return dataclasses.replace(
        record, labeller=None, rubric=None, rubric_text=None, agreement=None, by_people=False
    )
