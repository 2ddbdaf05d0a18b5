"""What one visitor has open in the dashboard. It knows nothing of widgets."""

import dataclasses
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from refusal_core.errors import InputError
from refusal_core.labellers.setup import JudgeSetup
from refusal_core.paths import SAMPLE_FOLDER
from refusal_core.readers.dataset import Dataset, combine, renamed
from refusal_core.readers.file_table import FileTable, raw_table, read_file, read_table
from refusal_core.readers.formats.companions import companion_kind, left_alone
from refusal_core.readers.formats.tools import JOINING_TOOLS
from refusal_core.readers.options import LabelAll, ReadOptions, label_quietly
from refusal_core.readers.run_records import filled
from refusal_core.readers.source import Source
from refusal_core.records import RunRecord
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.settings import Scoring
from refusal_core.study.opening import beside, reviewed
from refusal_core.study.runs import name_taken
from refusal_core.study.state import StudyState
from refusal_core.study.store import Study

SAMPLES = {"simulated": "Two simulated builds", "mock_policies": "Four mock policies"}
_ids = itertools.count()


@dataclass(eq=False)
class Upload:
    source: Source
    options: ReadOptions = field(default_factory=ReadOptions)
    file: FileTable | None = None
    names: dict[str, str | None] = field(default_factory=dict)
    """The user's name for each policy of the file; None for one that they removed."""
    columns: tuple[str, ...] = ()
    error: InputError | None = None
    clash: InputError | None = None
    """Why the file, though it reads well, cannot join the others."""
    beside: tuple[Source, ...] = ()
    """The uploaded files without replies that there were when this one was last read."""
    joined: Source | None = None
    """The one of them that completed it."""
    joined_to: tuple[str, ...] = ()
    """For a file without replies: the names of those that it completes."""
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def problem(self) -> InputError | None:
        return self.error or self.clash

    @cached_property
    def companion(self) -> str | None:
        """What it holds, such as "batch requests", if it only serves to complete another file."""
        return companion_kind(self.source)

    @property
    def unread(self) -> bool:
        return self.file is None and self.error is None and not self.companion

    def read(self, label_all: LabelAll) -> None:
        self.file = self.error = self.joined = None
        try:
            beside = self.options.beside + self.beside
            raw = raw_table(self.source, dataclasses.replace(self.options, beside=beside))
            self.columns, self.joined = tuple(raw.frame.columns), raw.joined
            self.file = read_table(self.source, raw, self.options, label_all)
        except InputError as error:
            self.error = error


@dataclass
class Launch:
    """What the command line hands to every visitor's workspace."""

    uploads: tuple[Upload, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    as_runs: bool = False
    scoring: Scoring = field(default_factory=Scoring)
    judge: JudgeSetup | None = None
    study: Study | None = None
    """Named at launch, or made by the first save."""
    invited: tuple[str, ...] = ()
    """Who may log in. If nobody is named, there is no login."""


LAUNCH = Launch()


@cache
def sample_dataset(name: str) -> Dataset:
    source = Source(f"{name}.csv", (SAMPLE_FOLDER / f"{name}.csv").read_bytes())
    return combine([read_file(source, ReadOptions())])


class Workspace:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.uploads = [dataclasses.replace(upload, names={}) for upload in launch.uploads]
        self.as_runs = launch.as_runs
        self.described: dict[str, RunRecord] = {}
        """What the user filled in of each policy's record."""
        self.sample = next(iter(SAMPLES))
        self._dataset: Dataset | None = None
        self._unsaved: Dataset | None = None
        self._state: StudyState | None = None
        self._stale = True
        self._analysis: Analysis | None = None

    def add(self, sources: Iterable[Source]) -> None:
        self.uploads += [Upload(source, self.launch.options) for source in sources]
        self._stale = True

    def remove(self, upload: Upload) -> None:
        self.uploads.remove(upload)
        self._stale = True

    def reread(self, upload: Upload, **changes: Any) -> None:
        upload.options = dataclasses.replace(upload.options, **changes)
        upload.file = upload.error = None
        self._stale = True

    def rename(self, policy: str, name: str | None, only: Upload | None = None) -> None:
        """Give a policy a new name, in one file or all. No name removes it."""
        if name and not only and policy in self.described and name not in self.described:
            self.described[name] = self.described.pop(policy)
        for upload in [only] if only else self.uploads:
            for original in upload.file.records if upload.file else ():
                if upload.names.get(original, original) == policy:
                    upload.names[original] = name
        self._stale = True

    def describe(self, policy: str, record: RunRecord) -> None:
        self.described[policy] = filled(record, self.described.get(policy, RunRecord()))
        self._stale = True

    def forget_descriptions(self) -> None:
        self.described, self._stale = {}, True

    def _with_descriptions(self, dataset: Dataset | None) -> Dataset | None:
        # A record must not outlive its policy, and pass to another file of the same name.
        policies = dataset.records if dataset else {}
        self.described = {name: r for name, r in self.described.items() if name in policies}
        records = {n: filled(r, self.described.get(n, RunRecord())) for n, r in policies.items()}
        return dataset and dataclasses.replace(dataset, records=records)

    def restore_names(self) -> None:
        for upload in self.uploads:
            upload.names = {}
        self._stale = True

    def take_as_runs(self, as_runs: bool) -> None:
        self.as_runs, self._stale = as_runs, True

    def refresh(self, label_all: LabelAll = label_quietly) -> Dataset | None:
        """The data to show: the study and the uploads that can be read, or else the sample."""
        state = self.launch.study.state() if self.launch.study else None
        if state and (self._state is None or state.saved is not self._state.saved):
            rest = [upload for upload in self.uploads if not self._is_saved(upload, state)]
            if len(rest) < len(self.uploads):
                self.uploads = [] if all(upload.companion for upload in rest) else rest
            self._stale = True
        changed, self._state = self._stale or state is not self._state, state
        if self.on_sample:
            self.described = {}
            return sample_dataset(self.sample)
        if self._stale:
            self._read_uploads(label_all)
            self._unsaved, self._stale = self._combine(), False
        if changed:
            shown = reviewed(beside(state, self._unsaved), state) if state else self._unsaved
            self._dataset = self._with_descriptions(shown)
        return self._dataset

    @property
    def on_sample(self) -> bool:
        return not self.uploads and self._state is None

    @property
    def saved_policies(self) -> tuple[str, ...]:
        return self._state.saved.dataset.policies if self._state else ()

    @property
    def unsaved_policies(self) -> tuple[str, ...]:
        return self._unsaved.policies if self.uploads and self._unsaved else ()

    @property
    def study_path(self) -> Path:
        """Where a save would go. A study that was not asked for is never added to."""
        if self.launch.study:
            return self.launch.study.path
        names = (f"study{f'-{n}' if n > 1 else ''}.sqlite" for n in itertools.count(1))
        return next(path for name in names if not (path := Path(name).resolve()).exists())

    def save(self) -> None:
        """Move the uploads that can be read into the study."""
        dataset = self.refresh()
        if dataset is None or self._unsaved is None or not self.uploads:
            return
        study = self.launch.study = self.launch.study or Study(self.study_path)
        records = {policy: dataset.records[policy] for policy in self._unsaved.policies}
        study.save(dataclasses.replace(self._unsaved, records=records))
        self.uploads, self._stale = [upload for upload in self.uploads if upload.problem], True

    def _is_saved(self, upload: Upload, state: StudyState) -> bool:
        """The command line's files, which every new window starts with, may be saved by now."""
        if not any(upload.file is given.file for given in self.launch.uploads):
            return False
        return upload.file is not None and any(
            dataclasses.replace(upload.file.report, name=saved.name, policies=saved.policies)
            == saved
            for saved in state.saved.dataset.files
        )

    def _read_uploads(self, label_all: LabelAll) -> None:
        companions = {upload: kind for upload in self.uploads if (kind := upload.companion)}
        beside = tuple(upload.source for upload in companions)
        for upload in self.uploads:
            # Labelling can be slow and paid for, so only what could change is read again.
            may_join = not upload.file or upload.file.report.format in JOINING_TOOLS
            outdated, upload.beside = may_join and upload.beside != beside, beside
            if upload not in companions and (upload.unread or outdated):
                upload.read(label_all)
        for companion, kind in companions.items():
            companion.joined_to = tuple(
                upload.source.name
                for upload in self.uploads
                if upload.joined and upload.joined.data == companion.source.data
            )
            companion.error = None if companion.joined_to else left_alone(companion.source, kind)

    def _combine(self) -> Dataset | None:
        parts: dict[Upload, FileTable] = {}
        for upload in self.uploads:
            upload.clash = None
            try:
                if upload.file and (part := renamed(upload.file, upload.names)):
                    if saved := [name for name in part.records if name in self.saved_policies]:
                        raise name_taken(upload.source.name, saved[0])
                    taken = {policy for earlier in parts.values() for policy in earlier.records}
                    if taken & part.records.keys():
                        combine([*parts.values(), part], as_runs=self.as_runs)
                    parts[upload] = part
            except InputError as clash:
                upload.clash = clash
        while parts:
            try:
                return combine(list(parts.values()), as_runs=self.as_runs)
            except InputError as too_much:
                parts.popitem()[0].clash = too_much
        return None

    def analysis(self, scoring: Scoring) -> Analysis | None:
        dataset, last = self.refresh(), self._analysis
        if dataset is None:
            return None
        if last is None or last.dataset is not dataset or last.scoring != scoring:
            self._analysis = Analysis(dataset, scoring)
        return self._analysis
