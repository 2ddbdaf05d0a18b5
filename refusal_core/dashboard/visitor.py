"""One browser's workspace on the server: the only place where it is swapped for another."""

import dataclasses
import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from refusal_core.dashboard.judging import Judging, judged
from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.open_data import OpenData, companions_of, derive
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.workspace import (
    IN_STUDY,
    KeptPin,
    PolicyId,
    Upload,
    Workspace,
    sample_upload,
)
from refusal_core.errors import InputError
from refusal_core.labellers.labelling import LabelAll, Labelling, label_quietly
from refusal_core.readers.source import Source
from refusal_core.study.revisions import Revision
from refusal_core.study.state import SavedFraming, StudyState
from refusal_core.study.store import Study
from refusal_core.table.dataset import Dataset
from refusal_core.table.memo import Memo

MOST_BYTES = 1_000_000_000
"""Of one visitor's files."""


class Visitor:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.workspace = self._start = Workspace(
            launch.uploads,
            study=launch.study.path if launch.study else None,
            sheets=launch.sheets,
            checked_at_random=launch.checked_at_random,
        )
        self.memo = Memo(launch.memo)
        self.judging: Judging | None = None
        self.had_data = False
        """Whether this visitor ever had work of their own, to tell closed from lost."""
        self.studies = {launch.study.path: launch.study} if launch.study else {}
        """Those that this visitor has had open, and so may open again."""
        self._changing = threading.RLock()

    def change(self, action: Callable[[Workspace], Workspace]) -> None:
        with self._changing:
            self.workspace = action(self.workspace)
            self.had_data |= self.has_work or self.workspace.uploads != self.launch.uploads

    @property
    def has_work(self) -> bool:
        """Whether the workspace holds anything that a new visitor would not start with."""
        space = self.workspace
        start = self._start.having(uploads=space.uploads, person=space.person)
        return space != start or any(each not in self.launch.uploads for each in space.uploads)

    def add(self, sources: Iterable[Source]) -> None:
        arrivals = [Upload(s, self.launch.options, self.launch.labelling) for s in sources]

        def added(space: Workspace) -> Workspace:
            if (more := space.add(arrivals)).size > max(MOST_BYTES, space.size):
                raise InputError(
                    f"Your files would come to more than {MOST_BYTES // 10**6:,} MB.",
                    remedy="Remove some, or save them into a study, and upload these again.",
                )
            return more

        self.change(added)

    def ask_judge(
        self, files: Sequence[Reading], saved: Dataset | None, labelling: Labelling
    ) -> None:
        """In the background, unless it is at work already."""

        def keep(said: Labelling) -> None:
            self.change(lambda space: space.relabel([each.upload.id for each in files], said))
            if saved:
                self.change(lambda space: space.relabel_saved(said))

        if not (self.judging and self.judging.running):
            self.judging = Judging(partial(judged, files, labelling, saved=saved), keep)

    def open_data(self, sample: str | None = None, label_all: LabelAll = label_quietly) -> OpenData:
        """`sample` is shown only if the visitor has nothing of their own open."""
        space, state, error = self.workspace, None, None
        study = self.studies[space.study] if space.study else None
        try:
            state = study.state() if study else None
        except InputError as unreadable:
            error = unreadable
        uploads = self._not_yet_saved(space, state)
        if uploads or state or error:
            sample = None
        elif sample:
            uploads = [sample_upload(sample)]
        self.memo.keep_only([upload.id for upload in uploads])
        found = derive(space, uploads, state, self.memo, label_all)
        return dataclasses.replace(found, study=study, study_error=error, sample=sample)

    def _not_yet_saved(self, space: Workspace, state: StudyState | None) -> list[Upload]:
        """The command line's files, which every visitor starts with, may be saved by now."""
        if not state or not self.launch.uploads:
            return list(space.uploads)
        saved = {file.sha256 for file in state.saved.dataset.files}
        done = [source for source, sha256 in self.launch.hashes.items() if sha256 in saved]
        rest = [upload for upload in space.uploads if upload.source not in done]
        only_companions = len(companions_of(rest, self.memo)) == len(rest)
        return [] if done and only_companions else rest

    def open_study(self, path: Path | None) -> None:
        """No path closes the one that is open."""
        if path:
            shared = self.launch.study
            study = shared if shared and shared.path.resolve() == path.resolve() else Study(path)
            if not (study is shared or study.vetting().prompts or study.state()):
                raise InputError(
                    f"{path.name}: there is no study here.",
                    remedy="To make one, upload your files and save them on the Data page.",
                )
            path, self.studies[study.path] = study.path, study
        self.change(lambda space: space.open_study(path))

    def add_prompts(self, prompts: pd.DataFrame) -> None:
        """For vetting. With no study open, this starts one."""
        with self._changing:
            path = self.workspace.study
            study = self.studies[path] if path else Study.new(self.study_path)
            study.add_prompts(prompts)
            self.studies[study.path] = study
            self.change(lambda space: space.open_study(study.path))

    @property
    def study_path(self) -> Path:
        """Where a save would go. A study that was not opened is never added to."""
        if self.workspace.study:
            return self.workspace.study
        names = (f"study{f'-{n}' if n > 1 else ''}.sqlite" for n in itertools.count(1))
        return next(path for name in names if not (path := Path(name).resolve()).exists())

    def save(self) -> None:
        """Move the uploads that can be read into the study, with the title, remark and pins."""
        with self._changing:
            open_data = self.open_data()
            if open_data.study_error:
                raise open_data.study_error
            if not (open_data.unsaved and open_data.dataset):
                return
            study = open_data.study or Study.new(self.study_path)
            records = {
                policy: open_data.dataset.records[policy] for policy in open_data.unsaved.policies
            }
            study.save(dataclasses.replace(open_data.unsaved, records=records))
            self.studies[study.path] = study
            pins = tuple(
                KeptPin(PolicyId(IN_STUDY, pin.policy), pin)
                if kept.policy in open_data.names
                else kept
                for kept, pin in open_data.pins.items()
            )
            space = open_data.workspace.having(study=study.path)
            for reading in open_data.readings:
                if not reading.problem:
                    space = space.discard(reading.shown_fixes).remove(reading.upload.id)
            self.workspace = space if space.pins is None else space.having(pins=pins)
            self.save_framing()

    def save_framing(self, seen: Revision | None = None) -> None:
        with self._changing:
            open_data = self.open_data()
            if not (open_data.study and open_data.state):
                return
            if (framing := framing_to_save(open_data)) != open_data.state.framing:
                open_data.study.save_framing(framing, seen)
            private = any(kept.policy.upload != IN_STUDY for kept in open_data.pins)
            pins = self.workspace.pins if private else None
            self.workspace = self.workspace.having(title=None, remark=None, pins=pins)


def framing_to_save(open_data: OpenData) -> SavedFraming:
    """A pin holds its response, so one from a file that was never saved stays out of the study."""
    pins = (pin for kept, pin in open_data.pins.items() if kept.policy.upload == IN_STUDY)
    framing = open_data.framing
    return SavedFraming(framing.title, framing.remark, tuple(map(dataclasses.asdict, pins)))
