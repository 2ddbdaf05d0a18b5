"""What a workspace shows. All of it is derived, each time, so none of it can be left behind."""

import dataclasses
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refusal_core.dashboard.fixes import Fix, ResponseId
from refusal_core.dashboard.reading import Guard, Reading, read, threshold_phrase
from refusal_core.dashboard.workspace import IN_STUDY, KeptPin, PolicyId, Upload, Workspace
from refusal_core.errors import InputError
from refusal_core.labellers.labelling import LabelAll, Labelling, label_dataset
from refusal_core.readers.assemble.combining import combine, renamed
from refusal_core.readers.assemble.file_table import FileTable
from refusal_core.readers.source import Source
from refusal_core.readers.tools.companions import companion_kind, left_alone
from refusal_core.reporting.pins import Pin
from refusal_core.reporting.summary import Framing
from refusal_core.study.checked import with_fixes, with_samples
from refusal_core.study.opening import reviewed
from refusal_core.study.runs import joined, name_taken
from refusal_core.study.state import StudyState
from refusal_core.study.store import Study
from refusal_core.table.dataset import Dataset
from refusal_core.table.memo import SHARED, Memo
from refusal_core.table.records import RunRecord, filled


@dataclass(frozen=True, eq=False)
class OpenData:
    workspace: Workspace
    readings: tuple[Reading, ...]
    unsaved: Dataset | None
    """The uploads that can be read, or the sample."""
    dataset: Dataset | None
    """The study's rows, then those of `unsaved`."""
    state: StudyState | None = None
    study: Study | None = None
    study_error: InputError | None = None
    sample: str | None = None
    relabel_error: InputError | None = None
    """Why the study's runs keep their own verdicts, though a labeller was asked for."""
    checks_error: InputError | None = None
    """Why people's sheets, or their column, are not in use."""

    @property
    def files(self) -> tuple[Reading, ...]:
        """The visitor's own, which the sample is not."""
        return () if self.sample else self.readings

    @property
    def with_text(self) -> list[Reading]:
        """The files whose responses can be labelled."""
        return [each for each in self.files if each.parsed and "response" in each.parsed.mapping]

    @property
    def saved_with_text(self) -> Dataset | None:
        has_text = self.state and (self.state.table["response"] != "").any()
        return self.state.saved.dataset if self.state and has_text else None

    @property
    def has_own_data(self) -> bool:
        return bool(self.files or self.state or self.study_error)

    @property
    def saved_policies(self) -> tuple[str, ...]:
        return self.state.saved.dataset.policies if self.state else ()

    @property
    def unsaved_policies(self) -> tuple[str, ...]:
        return self.unsaved.policies if self.unsaved and not self.sample else ()

    @cached_property
    def names(self) -> dict[PolicyId, str]:
        """The name that each policy is shown under. Files that were merged share one."""
        saved = {PolicyId(IN_STUDY, name): name for name in self.saved_policies}
        return saved | {
            PolicyId(reading.upload.id, own): name
            for reading in self._loaded
            for own, name in reading.shown_as.items()
            if name
        }

    def ids(self, *policies: str) -> tuple[PolicyId, ...]:
        return tuple(each for each, name in self.names.items() if name in policies)

    @property
    def _loaded(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.file and not reading.problem]

    @cached_property
    def guards(self) -> dict[str, Guard]:
        """The policies whose threshold can be set."""
        return {
            name: guard
            for reading in self._loaded
            for own, guard in reading.guards.items()
            if (name := reading.shown_as[own])
        }

    @property
    def threshold_notices(self) -> list[str]:
        return [
            " ".join([f"{threshold_phrase(policy, guard.threshold)}.", *guard.contradictions])
            for policy, guard in self.guards.items()
            if guard.threshold is not None
        ]

    @property
    def row_order(self) -> object:
        """Equal for two views whose rows are the same responses, whatever their verdicts."""
        parts = [(r.parsed and r.parsed.sha256, r.upload.options, r.shown_as) for r in self._loaded]
        return self.state and self.state.token, self.saved_policies, parts

    def response_id(self, row: int) -> ResponseId | None:
        """For a row of `dataset`. None if the row is the study's."""
        row -= len(self.state.table) if self.state else 0
        for reading in self._loaded:
            if reading.file and reading.parsed and row >= 0:
                kept = [own for own, name in reading.shown_as.items() if name]
                rows = np.flatnonzero(reading.file.table["policy"].isin(kept))
                if row < len(rows):
                    if fix := reading.fixed.get(at := int(rows[row])):
                        return fix.response
                    return ResponseId.of(reading.upload.id, reading.parsed, at)
                row -= len(rows)
        return None

    def set_aside(self, reading: Reading) -> list[Fix]:
        """Its corrections whose response is neither in it nor in a version kept beside it."""
        if not reading.file:
            return []
        upload = reading.upload.id
        holding = {fix.for_upload(upload) for r in self.readings for fix in r.fixed.values()}
        return [fix for fix in self.workspace.fixes_of(upload) if fix not in holding]

    @property
    def file_hashes(self) -> frozenset[str]:
        return (
            frozenset(file.sha256 for file in self.dataset.files) if self.dataset else frozenset()
        )

    @property
    def words_set_aside(self) -> list[str]:
        """A title and remark that were typed about a file that is no longer open."""
        space = self.workspace
        typed = [words for words in (space.title, space.remark) if words]
        return [] if space.written_for <= self.file_hashes else typed

    @cached_property
    def pins(self) -> dict[KeptPin, Pin]:
        """Each pin, under its policy's present name."""
        kept = self.workspace.pins
        if kept is None:
            saved = (Pin(**fields) for fields in self.state.framing.pins) if self.state else ()
            kept = tuple(KeptPin(PolicyId(IN_STUDY, pin.policy), pin) for pin in saved)
        return {
            each: dataclasses.replace(each.pin, policy=self.names.get(each.policy, each.pin.policy))
            for each in kept
        }

    @property
    def framing(self) -> Framing:
        title, remark = self.workspace.title, self.workspace.remark
        if not self.workspace.written_for <= self.file_hashes:
            title = remark = None
        if self.state:
            title = self.state.framing.title if title is None else title
            remark = self.state.framing.remark if remark is None else remark
        return Framing(title or "", remark or "", tuple(self.pins.values()))


def derive(
    space: Workspace,
    uploads: Sequence[Upload],
    state: StudyState | None,
    memo: Memo,
    label_all: LabelAll,
) -> OpenData:
    """`uploads` are those to read: the workspace's, or the sample."""
    saved = state.saved.dataset.policies if state else ()
    readings = _named(_read_all(space, uploads, memo, label_all), saved)
    inputs = [
        (r.upload.id, r.file, r.shown_as, r.upload.described, r.upload.is_run) for r in readings
    ]
    unsaved, clashes = memo.remember(
        SHARED, "combine", (inputs, saved), lambda: _combined(readings, saved)
    )
    values = tuple(pair for upload in uploads for pair in upload.options.values)
    unfixed = None
    if unsaved and not space.checked_at_random:
        # Before the study's rows join them, so that saving keeps these fixes.
        unsaved, unfixed = _checked(memo, with_fixes, unsaved, values)
    dataset, error, unused = unsaved, None, None
    if state:
        runs, error = memo.remember(
            SHARED,
            "saved",
            (state.saved, space.saved_labelling),
            lambda: _relabelled(state.saved.dataset, space.saved_labelling, label_all),
        )
        dataset = memo.remember(
            SHARED,
            "dataset",
            (runs, unsaved, state, space.saved_described),
            lambda: _with_study(runs, unsaved, state, space.saved_described),
        )
    if dataset:
        checks = space.sheets, values, space.checked_at_random
        dataset, unused = _checked(memo, with_samples, dataset, *checks)
    readings = [
        dataclasses.replace(r, problem=clashes.get(r.upload.id, r.problem)) for r in readings
    ]
    return OpenData(
        space,
        tuple(readings),
        unsaved,
        dataset,
        state,
        relabel_error=error,
        checks_error=unfixed or unused,
    )


def _checked(
    memo: Memo, add: Callable[..., Dataset], dataset: Dataset, *given: object
) -> tuple[Dataset, InputError | None]:
    def attempt() -> tuple[Dataset, InputError | None]:
        try:
            return add(dataset, *given), None
        except InputError as error:
            return dataset, error

    return memo.remember(SHARED, add, (dataset, *given), attempt)


def companions_of(uploads: Sequence[Upload], memo: Memo) -> dict[Source, str]:
    """The files without replies, with what each holds."""

    def kind(upload: Upload) -> str | None:
        return memo.remember(
            upload.id, "kind", upload.source, lambda: companion_kind(upload.source)
        )

    return {upload.source: found for upload in uploads if (found := kind(upload))}


def _read_all(
    space: Workspace, uploads: Sequence[Upload], memo: Memo, label_all: LabelAll
) -> list[Reading]:
    kinds = companions_of(uploads, memo)
    results = {
        upload.id: read(upload, space, tuple(kinds), memo, label_all)
        for upload in uploads
        if upload.source not in kinds
    }

    def companion(upload: Upload) -> Reading:
        kind = kinds[upload.source]
        joined_to = tuple(
            each.upload.source.name
            for each in results.values()
            if each.joined and each.joined.data == upload.source.data
        )
        problem = None if joined_to else left_alone(upload.source, kind)
        return Reading(upload, problem=problem, companion=kind, joined_to=joined_to)

    return [results.get(upload.id) or companion(upload) for upload in uploads]


def _named(readings: Sequence[Reading], saved: Collection[str]) -> list[Reading]:
    """A policy that is to be seen beside another of its name is numbered, until it is renamed."""
    named, taken = [], set(saved)
    for reading in readings:
        upload, shown = reading.upload, {}
        own_names = reading.file.records if reading.file else ()
        for own in own_names:
            numbered = (f"{own} ({number})" for number in itertools.count(2))
            clashes = own in (taken if upload.kept_beside else saved)
            avoided = {*(taken if upload.kept_beside else saved), *own_names}
            default = next(name for name in numbered if name not in avoided) if clashes else own
            shown[own] = upload.names.get(own, default)
        taken.update(filter(None, shown.values()))
        named.append(dataclasses.replace(reading, shown_as=shown))
    return named


def _combined(
    readings: Sequence[Reading], saved: Collection[str]
) -> tuple[Dataset | None, dict[str, InputError]]:
    """The files as one, and why any that read well cannot join the others."""
    parts: dict[Reading, FileTable] = {}
    clashes = {}
    for reading in readings:
        try:
            if part := _part(reading):
                if taken := [name for name in part.records if name in saved]:
                    raise name_taken(reading.upload.source.name, taken[0])
                if alike := [r for r in parts if parts[r].records.keys() & part.records]:
                    agreed = all(each.upload.is_run for each in (*alike, reading))
                    combine([*(parts[each] for each in alike), part], as_runs=agreed)
                parts[reading] = part
        except InputError as clash:
            clashes[reading.upload.id] = clash
    while parts:
        try:
            as_runs = any(reading.upload.is_run for reading in parts)
            return combine(list(parts.values()), as_runs=as_runs), clashes
        except InputError as too_much:
            clashes[parts.popitem()[0].upload.id] = too_much
    return None, clashes


def _part(reading: Reading) -> FileTable | None:
    """The file as the user has described and renamed it."""
    if reading.file is None:
        return None
    records = _described(reading.file.records, reading.upload.described)
    return renamed(dataclasses.replace(reading.file, records=records), reading.shown_as)


def _relabelled(
    runs: Dataset, labelling: Labelling | None, label_all: LabelAll
) -> tuple[Dataset, InputError | None]:
    if labelling and labelling.labeller:
        try:
            runs = label_dataset(runs, labelling.labeller, labelling.rubric, label_all)
        except InputError as error:  # The study has gained runs since the judge was asked.
            return runs, error
    return runs, None


def _with_study(
    runs: Dataset, unsaved: Dataset | None, state: StudyState, described: Mapping[str, RunRecord]
) -> Dataset:
    whole = reviewed(joined([runs, unsaved]) if unsaved else runs, state)
    return dataclasses.replace(whole, records=_described(whole.records, described))


def _described(
    records: Mapping[str, RunRecord], additions: Mapping[str, RunRecord]
) -> dict[str, RunRecord]:
    return {name: filled(r, additions.get(name, RunRecord())) for name, r in records.items()}
