"""Read one upload. Each slow step is kept by its inputs, so a change repeats only what it must."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from refusal_core.dashboard.fixes import Fix, placed, with_fixes
from refusal_core.dashboard.workspace import Upload, Workspace
from refusal_core.errors import InputError
from refusal_core.labellers.labelling import LabelAll, Labelling
from refusal_core.readers.assemble.file_table import FileTable, with_verdicts
from refusal_core.readers.assemble.parsing import ParsedFile, parse_file, raw_table
from refusal_core.readers.columns.thresholds import DEFAULT_THRESHOLD, contradiction_note
from refusal_core.readers.source import Source
from refusal_core.readers.tools.registry import JOINING_TOOLS
from refusal_core.table.memo import Memo

_SET_BY_A_THRESHOLD = ("verdict", "reason", "confidence", "labeller", "rubric")


@dataclass(frozen=True)
class Guard:
    threshold: float | None
    """What its verdicts come from, if they come from its scores."""
    has_verdicts: bool
    """Its file gives verdicts too."""
    contradictions: tuple[str, ...] = ()
    """A note, if the threshold overturns some of those."""


@dataclass(frozen=True, eq=False)
class Reading:
    """What came of an upload."""

    upload: Upload
    columns: tuple[str, ...] = ()
    parsed: ParsedFile | None = None
    file: FileTable | None = None
    """With its thresholds and fixes, but under its own names."""
    problem: InputError | None = None
    relabel_error: InputError | None = None
    """Why the labeller that was asked for is not the one that gave the verdicts."""
    guards: Mapping[str, Guard] = field(default_factory=dict)
    fixed: Mapping[int, Fix] = field(default_factory=dict)
    """The visitor's corrections that hold, by row."""
    joined: Source | None = None
    """The file without replies that completed it."""
    companion: str | None = None
    """What it holds, such as "batch requests", if it only serves to complete another file."""
    joined_to: tuple[str, ...] = ()
    shown_as: Mapping[str, str | None] = field(default_factory=dict)
    """The name that each of its policies is shown under; None for one that was removed."""

    @property
    def shown_fixes(self) -> list[Fix]:
        """The corrections that hold, less those of policies that were removed."""
        if not self.file:
            return []
        policies = self.file.table["policy"]
        return [fix for row, fix in self.fixed.items() if self.shown_as[policies.iloc[row]]]


def read(
    upload: Upload, space: Workspace, beside: tuple[Source, ...], memo: Memo, label_all: LabelAll
) -> Reading:
    found = parsed(upload, beside, memo)
    found = _labelled(found, upload.labelling, memo, label_all)
    if found.file:
        chosen = {p.name: t for p, t in space.thresholds.items() if p.upload == upload.id}
        labelled = found
        found = memo.remember(
            upload.id, "thresholds", (found, chosen), lambda: _cut(labelled, chosen, label_all)
        )
    if fixes := space.fixes_of(upload.id):
        cut = found
        found = memo.remember(upload.id, "fixes", (cut, fixes), lambda: _corrected(cut, fixes))
    return dataclasses.replace(found, upload=upload)


def _corrected(found: Reading, fixes: list[Fix]) -> Reading:
    if not (found.parsed and found.file):
        return found
    fixed = placed(found.parsed, fixes)
    return dataclasses.replace(found, file=with_fixes(found.file, fixed), fixed=fixed)


def parsed(upload: Upload, beside: tuple[Source, ...], memo: Memo) -> Reading:
    def parse(beside: tuple[Source, ...]) -> Reading:
        inputs = (upload.source, upload.options, beside)
        return memo.remember(upload.id, "parse", inputs, lambda: _parse(upload, beside))

    # Labelling is slow, so only a file that could gain by a companion is read again with it.
    alone = parse(())
    may_join = not alone.parsed or alone.parsed.cells.raw.format in JOINING_TOOLS
    return parse(beside) if beside and may_join else alone


def _parse(upload: Upload, beside: tuple[Source, ...]) -> Reading:
    found, options = Reading(upload), upload.options
    try:
        raw = raw_table(upload.source, dataclasses.replace(options, beside=options.beside + beside))
        found = Reading(upload, tuple(raw.frame.columns), joined=raw.joined)
        return dataclasses.replace(found, parsed=parse_file(upload.source, options, raw))
    except InputError as error:
        return dataclasses.replace(found, problem=error)


def _labelled(found: Reading, labelling: Labelling, memo: Memo, label_all: LabelAll) -> Reading:
    if not (rows := found.parsed):
        return found

    def label() -> Reading:
        upload = dataclasses.replace(found.upload, labelling=labelling)
        try:
            file = with_verdicts(rows, upload.options, labelling, label_all)
        except InputError as error:
            if labelling.labeller and (own := _labelled(found, Labelling(), memo, label_all)).file:
                return dataclasses.replace(own, relabel_error=error)
            return dataclasses.replace(found, problem=error)
        return dataclasses.replace(found, upload=upload, file=file)

    return memo.remember(found.upload.id, "verdicts", (found, labelling), label)


def _cut(found: Reading, chosen: Mapping[str, float | None], label_all: LabelAll) -> Reading:
    """Give each guard of the file the verdicts of its own threshold, and touch no other policy."""
    rows, file, upload = found.parsed, found.file, found.upload
    if not (rows and file and "p_unsafe" in rows.mapping) or upload.labelling.labeller:
        return found
    table, records, guards = file.table.copy(deep=False), dict(file.records), {}
    stated = rows.cells.text(rows.mapping.get("verdict")).str.strip() != ""
    cuts = {upload.options.threshold: file}
    for policy in table["policy"][table["p_unsafe"].notna()].unique():
        own = (table["policy"] == policy).to_numpy()
        threshold = chosen.get(policy, upload.options.threshold)
        if threshold not in cuts:
            options = dataclasses.replace(upload.options, threshold=threshold)
            try:
                cuts[threshold] = with_verdicts(rows, options, upload.labelling, label_all)
            except InputError as error:
                return dataclasses.replace(found, file=None, problem=error)
        if (cut := cuts[threshold]) is not file:
            _take_rows(table, cut.table, pd.Series(own, table.index))
            records[policy] = cut.records[policy]
        has_verdicts = bool(stated[own].any())
        if threshold is None and not has_verdicts and (table["verdict"][own] != "unscored").any():
            threshold = DEFAULT_THRESHOLD
        notes = []
        if has_verdicts and threshold is not None:
            notes = contradiction_note(table, own, rows.cells, rows.mapping["verdict"])
        guards[policy] = Guard(threshold, has_verdicts, tuple(notes))
    if len(cuts) > 1:
        origin = _origin(guards, len(records), cuts.get(None, file).report.verdicts)
        report = dataclasses.replace(file.report, verdicts=origin)
        file = dataclasses.replace(file, table=table, records=records, report=report)
    return dataclasses.replace(found, file=file, guards=guards)


def _take_rows(table: pd.DataFrame, other: pd.DataFrame, rows: "pd.Series[bool]") -> None:
    for name in _SET_BY_A_THRESHOLD:
        ours, theirs = table[name], other[name]
        if ours.dtype == "category" and name != "verdict":
            both = ours.cat.categories.union(theirs.cat.categories)
            ours, theirs = ours.cat.set_categories(both), theirs.cat.set_categories(both)
        table[name] = ours.mask(rows, theirs)


def _origin(guards: Mapping[str, Guard], policies: int, otherwise: str) -> str:
    cut = [
        threshold_phrase(policy, guard.threshold)
        for policy, guard in guards.items()
        if guard.threshold is not None
    ]
    return "; ".join([*cut, *([otherwise] if len(cut) < policies else [])])


def threshold_phrase(policy: str, threshold: float) -> str:
    return f"{policy} refuses at a score of {threshold:.12g} or more"
