"""What one visitor has open in the dashboard. It knows nothing of widgets."""

import dataclasses
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from refusal_core.dashboard.upload import Upload, with_descriptions
from refusal_core.errors import InputError
from refusal_core.labellers.base import Labeller
from refusal_core.labellers.labelling import LabelAll, Labelling, label_quietly
from refusal_core.labellers.rubric import Rubric
from refusal_core.labellers.setup import JudgeSetup
from refusal_core.paths import SAMPLE_FOLDER
from refusal_core.readers.combining import combine
from refusal_core.readers.file_table import FileTable, read_file
from refusal_core.readers.formats.companions import left_alone
from refusal_core.readers.formats.tools import JOINING_TOOLS
from refusal_core.readers.options import ReadOptions
from refusal_core.readers.source import Source
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.parameters import Scoring
from refusal_core.study.opening import reviewed, with_unsaved
from refusal_core.study.runs import name_taken
from refusal_core.study.state import StudyState
from refusal_core.study.store import Study
from refusal_core.table.dataset import Dataset
from refusal_core.table.records import RunRecord, filled

SAMPLES = {"simulated": "Two simulated builds", "mock_policies": "Four mock policies"}


@dataclass
class Launch:
    """What the command line hands to every visitor's workspace."""

    uploads: tuple[Upload, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    labelling: Labelling = field(default_factory=Labelling)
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
        self.uploads = [dataclasses.replace(u, names={}, described={}) for u in launch.uploads]
        self.threshold = launch.options.threshold
        """For every file of a guard's scores, so that two guards are never cut differently."""
        self._saved_descriptions: dict[str, RunRecord] = {}
        self.sample = next(iter(SAMPLES))
        self._dataset: Dataset | None = None
        self._unsaved: Dataset | None = None
        self._state: StudyState | None = None
        self._stale = True
        self._analysis: Analysis | None = None

    def add(self, sources: Iterable[Source]) -> None:
        self.uploads += [
            Upload(source, self.launch.options, self.launch.labelling) for source in sources
        ]
        self._stale = True

    def remove(self, upload: Upload) -> None:
        self.uploads.remove(upload)
        self._stale = True

    def reread(self, upload: Upload, **changes: Any) -> None:
        upload.options = dataclasses.replace(upload.options, **changes)
        upload.file = upload.error = None
        self._stale = True

    def relabel(self, upload: Upload, labeller: Labeller | None, rubric: Rubric) -> None:
        upload.relabelling = Labelling(labeller, rubric)
        self._stale = True

    def set_threshold(self, threshold: float) -> None:
        self.threshold, self._stale = threshold, True

    def rename(self, policy: str, name: str | None, only: Upload | None = None) -> None:
        """Give a policy a new name, in one file or all. No name removes it."""
        for upload in [only] if only else self.uploads:
            upload.names |= dict.fromkeys(upload.shown_as(policy), name)
        self._stale = True

    @property
    def described(self) -> bool:
        return bool(self._saved_descriptions) or any(upload.described for upload in self.uploads)

    def describe(self, policy: str, record: RunRecord) -> None:
        places = [(u.described, name) for u in self.uploads for name in u.shown_as(policy)]
        if policy in self.saved_policies:
            places = [(self._saved_descriptions, policy)]
        for descriptions, name in places:
            descriptions[name] = filled(record, descriptions.get(name, RunRecord()))
        self._stale = True

    def forget_descriptions(self) -> None:
        for descriptions in (self._saved_descriptions, *(u.described for u in self.uploads)):
            descriptions.clear()
        self._stale = True

    def restore_names(self) -> None:
        for upload in self.uploads:
            upload.names = {}
        self._stale = True

    @property
    def as_runs(self) -> bool:
        return any(upload.is_run for upload in self.uploads)

    def take_as_runs(self, policy: str | None) -> None:
        """The files that now give this policy are its runs. With no policy, no files are runs."""
        for upload in self.uploads:
            upload.is_run = policy is not None and (upload.is_run or bool(upload.shown_as(policy)))
        self._stale = True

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
            return sample_dataset(self.sample)
        if self._stale:
            self._read_uploads(label_all)
            self._unsaved, self._stale = self._combine(), False
        if changed:
            shown = reviewed(with_unsaved(state, self._unsaved), state) if state else self._unsaved
            self._dataset = shown and dataclasses.replace(
                shown, records=with_descriptions(shown.records, self._saved_descriptions)
            )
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
        saved = {file.sha256 for file in state.saved.dataset.files}
        return upload.file is not None and upload.file.report.sha256 in saved

    def _read_uploads(self, label_all: LabelAll) -> None:
        companions = {upload: kind for upload in self.uploads if (kind := upload.companion)}
        beside = tuple(upload.source for upload in companions)
        for upload in self.uploads:
            # Labelling can be slow and paid for, so only what could change is read again.
            may_join = not upload.file or upload.file.report.format in JOINING_TOOLS
            outdated, upload.companion_files = may_join and upload.companion_files != beside, beside
            if upload not in companions and (upload.unread or outdated):
                upload.read(label_all)
            upload.relabel(label_all)
            if upload.has_scores and upload.options.threshold != self.threshold:
                upload.options = dataclasses.replace(upload.options, threshold=self.threshold)
                upload.give_verdicts(label_all)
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
            upload.merge_error = None
            try:
                if part := upload.part():
                    if saved := [name for name in part.records if name in self.saved_policies]:
                        raise name_taken(upload.source.name, saved[0])
                    if alike := [u for u in parts if parts[u].records.keys() & part.records]:
                        agreed = all(each.is_run for each in (*alike, upload))
                        combine([*(parts[each] for each in alike), part], as_runs=agreed)
                    parts[upload] = part
            except InputError as clash:
                upload.merge_error = clash
        while parts:
            try:
                return combine(list(parts.values()), as_runs=any(u.is_run for u in parts))
            except InputError as too_much:
                parts.popitem()[0].merge_error = too_much
        return None

    def analysis(self, scoring: Scoring) -> Analysis | None:
        dataset, last = self.refresh(), self._analysis
        if dataset is None:
            return None
        if last is None or last.dataset is not dataset or last.scoring != scoring:
            self._analysis = Analysis(dataset, scoring)
        return self._analysis
