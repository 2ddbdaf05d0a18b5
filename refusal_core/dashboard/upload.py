"""One file in the dashboard, and what its user has said about it."""

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from refusal_core.errors import InputError
from refusal_core.labellers.labelling import LabelAll, Labelling
from refusal_core.readers.combining import renamed
from refusal_core.readers.file_table import FileTable, with_verdicts
from refusal_core.readers.formats.companions import companion_kind
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.parsing import ParsedFile, parse_file, raw_table
from refusal_core.readers.source import Source
from refusal_core.table.records import RunRecord, filled

_ids = itertools.count()


@dataclass(eq=False)
class Upload:
    source: Source
    options: ReadOptions = field(default_factory=ReadOptions)
    labelling: Labelling = field(default_factory=Labelling)
    parsed: ParsedFile | None = None
    file: FileTable | None = None
    names: dict[str, str | None] = field(default_factory=dict)
    """The user's name for each policy of the file; None for one that they removed."""
    described: dict[str, RunRecord] = field(default_factory=dict)
    """What the user filled in of each record, by the file's own name for the policy."""
    is_run: bool = False
    """The user said that it and the others of its policy's name are runs of one build."""
    columns: tuple[str, ...] = ()
    error: InputError | None = None
    merge_error: InputError | None = None
    """Why the file, though it reads well, cannot join the others."""
    relabelling: Labelling | None = None
    """To be tried next. If that fails, the file stays as it was, and `relabel_error` says why."""
    relabel_error: InputError | None = None
    companion_files: tuple[Source, ...] = ()
    """The uploaded files without replies that there were when this one was last read."""
    joined: Source | None = None
    """The one of them that completed it."""
    joined_to: tuple[str, ...] = ()
    """For a file without replies: the names of those that it completes."""
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def problem(self) -> InputError | None:
        return self.error or self.merge_error

    @cached_property
    def companion(self) -> str | None:
        """What it holds, such as "batch requests", if it only serves to complete another file."""
        return companion_kind(self.source)

    @property
    def unread(self) -> bool:
        return self.file is None and self.error is None and not self.companion

    def read(self, label_all: LabelAll) -> None:
        self.parsed = self.file = self.error = self.joined = None
        try:
            beside = self.options.beside + self.companion_files
            raw = raw_table(self.source, dataclasses.replace(self.options, beside=beside))
            self.columns, self.joined = tuple(raw.frame.columns), raw.joined
            self.parsed = parse_file(self.source, self.options, raw)
        except InputError as error:
            self.error = error
        self.give_verdicts(label_all)

    def give_verdicts(self, label_all: LabelAll) -> None:
        if self.parsed:
            self.file = self.error = None
            try:
                self.file = with_verdicts(self.parsed, self.options, self.labelling, label_all)
            except InputError as error:
                self.error = error

    def relabel(self, label_all: LabelAll) -> None:
        if self.relabelling:
            trial = dataclasses.replace(self, labelling=self.relabelling)
            trial.give_verdicts(label_all)
            self.relabelling, self.relabel_error = None, trial.error
            if trial.file or not self.file:
                self.labelling, self.file, self.error = trial.labelling, trial.file, trial.error

    @property
    def has_scores(self) -> bool:
        return self.file is not None and "p_unsafe" in self.file.report.mapping

    def shown_as(self, policy: str) -> list[str]:
        """The file's own names for what is shown under this name."""
        own = self.file.records if self.file else ()
        return [name for name in own if self.names.get(name, name) == policy]

    def part(self) -> FileTable | None:
        """The file as the user has described and renamed it."""
        if self.file is None:
            return None
        records = with_descriptions(self.file.records, self.described)
        return renamed(dataclasses.replace(self.file, records=records), self.names)


def with_descriptions(
    records: Mapping[str, RunRecord], additions: Mapping[str, RunRecord]
) -> dict[str, RunRecord]:
    return {name: filled(r, additions.get(name, RunRecord())) for name, r in records.items()}
