"""All that a visitor has given the dashboard, as one value. Each change makes a new one.

Things are named by ids, and a change to what is no longer there changes nothing. So a second
click, or one on a page that is out of date, does no harm. `open_data.py` derives what is shown.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from refusal_core.dashboard.fixes import Fix, ResponseId
from refusal_core.dashboard.upload import Upload as Upload
from refusal_core.labellers.labelling import Labelling
from refusal_core.paths import SAMPLE_FOLDER
from refusal_core.readers.source import Source
from refusal_core.reporting.pins import Pin
from refusal_core.table.records import RunRecord, filled

IN_STUDY = "study"
"""In place of an upload's id, for a policy that is saved."""
SAMPLES = {
    "simulated": "Two simulated builds",
    "models": "Ten simulated models",
    "nightly": "Simulated nightly builds",
    "guards": "Three simulated guards",
    "red_team": "A simulated red team",
    "mock_policies": "Four mock policies",
}


class PolicyId(NamedTuple):
    """Names a policy through renames, and through the replacement of its file."""

    upload: str
    name: str
    """The file's own name for it."""


@cache
def sample_upload(name: str) -> Upload:
    data = (SAMPLE_FOLDER / f"{name}.csv").read_bytes()
    return Upload(Source(f"{name}.csv", data), id=f"sample-{name}")


class KeptPin(NamedTuple):
    policy: PolicyId
    pin: Pin


@dataclass(frozen=True)
class Workspace:
    uploads: tuple[Upload, ...] = ()
    removed: tuple[Upload, ...] = ()
    """Those that were removed with corrections, which an undo brings back."""
    study: Path | None = None
    saved_described: Mapping[str, RunRecord] = field(default_factory=dict)
    """What was filled in for the study's policies, whose own records never change."""
    saved_labelling: Labelling | None = None
    """Labels the study's responses afresh. Its file keeps the verdicts that it has."""
    thresholds: Mapping[PolicyId, float | None] = field(default_factory=dict)
    """Each guard's own. None asks for its file's verdicts."""
    fixes: tuple[Fix, ...] = ()
    title: str | None = None
    remark: str | None = None
    pins: tuple[KeptPin, ...] | None = None
    """While any of these three is None, the study's is shown."""
    written_for: frozenset[str] = frozenset()
    """The SHA-256 of each file that was open when the title or remark was typed."""
    person: str = ""
    sheets: tuple[Source, ...] = ()
    """Filled in by people, from the `sample` command."""
    checked_at_random: bool = False

    @property
    def size(self) -> int:
        """The bytes of the files that it holds."""
        held = {source for upload in (*self.uploads, *self.removed) for source in upload.sources}
        return sum(len(source.data) for source in (*held, *self.sheets))

    def having(self, **changes: Any) -> "Workspace":
        return replace(self, **changes)

    def _each(self, ids: Collection[str], change: Callable[[Upload], Upload]) -> "Workspace":
        return replace(self, uploads=tuple(change(u) if u.id in ids else u for u in self.uploads))

    def add(self, arrivals: Iterable[Upload]) -> "Workspace":
        """A file takes the place of one of its name, unless the two arrived together.

        One that was removed leaves it only its corrections, which hold where the responses do.
        """
        uploads = {upload.id: upload for upload in self.uploads}
        earlier = {upload.name: upload for upload in self.uploads}
        gone = {upload.name: upload for upload in self.removed}
        for new in arrivals:
            if old := earlier.pop(new.name, None):
                uploads[old.id] = old.succeeded_by(new)
            elif old := gone.pop(new.name, None):
                uploads[old.id] = replace(new, id=old.id)
            else:
                uploads[new.id] = new
        removed = tuple(upload for upload in self.removed if upload.id not in uploads)
        # That the checked rows were drawn at random was said only of the files then open.
        are_known = {u.source for u in uploads.values()} <= {u.source for u in self.uploads}
        return replace(
            self,
            uploads=tuple(uploads.values()),
            removed=removed,
            checked_at_random=self.checked_at_random and are_known,
        )

    def undo_replacement(self, upload: str) -> "Workspace":
        return self._each([upload], Upload.before_replacement)

    def keep_both(self, upload: str) -> "Workspace":
        """Each version gets the corrections, which hold where its responses do."""
        both = next((u for u in self.uploads if u.id == upload and u.replaced), None)
        if both is None:
            return self
        newer = Upload(both.source, both.options, both.labelling, kept_beside=True)
        return replace(
            self,
            uploads=(*self.undo_replacement(upload).uploads, newer),
            fixes=(*self.fixes, *(fix.for_upload(newer.id) for fix in self.fixes_of(upload))),
        )

    def fixes_of(self, upload: str) -> list[Fix]:
        return [fix for fix in self.fixes if fix.response.upload == upload]

    def remove(self, upload: str) -> "Workspace":
        kept = tuple(u for u in self.uploads if u.id == upload and self.fixes_of(upload))
        uploads = tuple(u for u in self.uploads if u.id != upload)
        return replace(self, uploads=uploads, removed=self.removed + kept)

    def undo_removal(self, upload: str) -> "Workspace":
        back = tuple(u for u in self.removed if u.id == upload)
        removed = tuple(u for u in self.removed if u.id != upload)
        return replace(self, uploads=self.uploads + back, removed=removed)

    def discard(self, fixes: Collection[Fix]) -> "Workspace":
        """For good. A removed file goes with the last of its corrections."""
        rest = replace(self, fixes=tuple(fix for fix in self.fixes if fix not in fixes))
        return replace(rest, removed=tuple(u for u in self.removed if rest.fixes_of(u.id)))

    def answer(self, uploads: Collection[str], **options: Any) -> "Workspace":
        """Change how files are read. A function in place of a value is given the present one."""

        def answered(upload: Upload) -> Upload:
            changes = {
                name: value(getattr(upload.options, name)) if callable(value) else value
                for name, value in options.items()
            }
            return replace(upload, options=replace(upload.options, **changes))

        return self._each(uploads, answered)

    def relabel(self, uploads: Collection[str], labelling: Labelling) -> "Workspace":
        return self._each(uploads, lambda upload: replace(upload, labelling=labelling))

    def relabel_saved(self, labelling: Labelling | None) -> "Workspace":
        return replace(self, saved_labelling=labelling if self.study else None)

    def rename(self, policies: Collection[PolicyId], name: str | None) -> "Workspace":
        """No name removes the policy."""

        def named(upload: Upload) -> Upload:
            own = {policy.name: name for policy in policies if policy.upload == upload.id}
            return replace(upload, names={**upload.names, **own})

        return self._each({policy.upload for policy in policies}, named)

    def restore_names(self) -> "Workspace":
        return replace(self, uploads=tuple(replace(u, names={}) for u in self.uploads))

    def take_as_runs(self, uploads: Collection[str]) -> "Workspace":
        return self._each(uploads, lambda upload: replace(upload, is_run=True, kept_beside=False))

    def take_none_as_runs(self) -> "Workspace":
        return replace(self, uploads=tuple(replace(u, is_run=False) for u in self.uploads))

    @property
    def described(self) -> bool:
        return bool(self.saved_described) or any(upload.described for upload in self.uploads)

    def describe(self, policies: Collection[PolicyId], record: RunRecord) -> "Workspace":
        def added(owner: str, known: Mapping[str, RunRecord]) -> dict[str, RunRecord]:
            names = (policy.name for policy in policies if policy.upload == owner)
            return {**known, **{n: filled(record, known.get(n, RunRecord())) for n in names}}

        uploads = tuple(replace(u, described=added(u.id, u.described)) for u in self.uploads)
        return replace(self, uploads=uploads, saved_described=added(IN_STUDY, self.saved_described))

    def forget_descriptions(self) -> "Workspace":
        uploads = tuple(replace(upload, described={}) for upload in self.uploads)
        return replace(self, uploads=uploads, saved_described={})

    def set_threshold(self, policies: Iterable[PolicyId], threshold: float | None) -> "Workspace":
        return replace(self, thresholds={**self.thresholds, **dict.fromkeys(policies, threshold)})

    def unfix(self, response: ResponseId) -> "Workspace":
        return replace(self, fixes=tuple(fix for fix in self.fixes if fix.response != response))

    def fix(self, fix: Fix) -> "Workspace":
        return replace(self, fixes=(*self.unfix(fix.response).fixes, fix))

    def write(self, files: frozenset[str], **words: str) -> "Workspace":
        """Set the title or remark of a report on these files. Words about others are dropped."""
        space = self if self.written_for <= files else replace(self, title=None, remark=None)
        return space.having(written_for=files, **words)

    def open_study(self, path: Path | None) -> "Workspace":
        """No path closes it. What was said of one study's policies is not said of another's."""
        if path == self.study:
            return self
        own_pins = tuple(kept for kept in self.pins or () if kept.policy.upload != IN_STUDY)
        fresh = replace(self, study=path, saved_described={}, saved_labelling=None)
        return replace(fresh, pins=own_pins or None)
