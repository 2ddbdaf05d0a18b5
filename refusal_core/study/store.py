"""One study, shared by everyone who has it open. Each change is committed before it returns."""

import json
import math
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.labellers.rubric import Rubric
from refusal_core.study import file
from refusal_core.study.revisions import OvertakenError, Revision, refuse_if_stale, revision_of
from refusal_core.study.runs import read_runs, write_runs
from refusal_core.study.state import Saved, SavedFraming, StudyState, tidy
from refusal_core.study.vetting import PROMPT_FIELDS, VettingList
from refusal_core.table.dataset import Dataset
from refusal_core.table.review import Batch

_SIGNS_OF_DAMAGE = (pd.errors.DatabaseError, ValueError, LookupError, TypeError, AttributeError)
_SECONDS_HELD = 600
_RESTS_ON = {
    "blind": ("this response's label", "kind != 'fix'"),
    "settlement": ("this dispute", "kind != 'fix'"),
    "fix": ("this response's label", "kind = 'fix'"),
}


@dataclass(frozen=True)
class ReviewLabel:
    response: int
    person: str
    rubric: str
    """The hash of the rubric that the person saw, which may not be the latest."""
    verdict: str | None
    """None withdraws their label."""
    harmful: bool | None = None
    note: str = ""
    seconds: float | None = None
    kind: Literal["blind", "settlement", "fix"] = "blind"


class Study:
    def __init__(self, path: Path) -> None:
        """The file need not exist, and is not made until something is saved."""
        if file.is_written(path):
            file.check_header(path)
        elif path.is_dir() or not path.parent.is_dir():
            raise InputError(
                f"{path}: a study is a file in a folder that exists.", remedy="Check the path."
            )
        self.path = path
        self._was_there = file.is_written(path)
        self._lock = threading.RLock()
        self._seen: tuple[tuple[object, ...], StudyState] | None = None
        self._reading: dict[str, tuple[int, float]] = {}

    @classmethod
    def new(cls, path: Path) -> "Study":
        """Claim the name, so that two people who save at once never get one file."""
        file.create(path, exist_ok=False)
        return cls(path)

    @property
    def exists(self) -> bool:
        if file.is_written(self.path):
            self._was_there = True
        elif self._was_there:
            raise InputError(
                f"{self.path}: the study is no longer there.",
                remedy="Put the file back, or open it where it is now.",
            )
        return self._was_there

    @contextmanager
    def _reading_file(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, file.transaction(self.path) as db:
                yield db
        except InputError:
            raise
        except _SIGNS_OF_DAMAGE as error:
            raise InputError(
                f"{self.path}: the study is damaged, and cannot be read ({type(error).__name__}).",
                remedy="Go back to a copy of it.",
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        if not self.exists:
            file.create(self.path)
        with file.transaction(self.path, write=True) as db:
            yield db

    def state(self) -> StudyState | None:
        """The same object until the file changes; None while no responses are saved."""
        if not self.exists:
            return None
        with self._reading_file() as db:
            if not file.version_of(db) or not (last := revision_of(db))["saves"]:
                return None
            revision = db.execute("SELECT token FROM study").fetchone()[0], *last.values()
            seen = self._seen
            if seen is None or seen[0] != revision:
                same_runs = seen and seen[0][:2] == revision[:2] and seen[1].saved
                state = StudyState(db, same_runs or Saved(read_runs(db, str(self.path))))
                _ = state.outcomes, state.table.loc[state.fixes["response"]]  # Damage shows here.
                seen = self._seen = revision, state
            return seen[1]

    def vetting(self) -> VettingList:
        state, given, marks = self.state(), [], []
        revision: Revision = {}
        if self.exists:
            with self._reading_file() as db:
                if version := file.version_of(db):
                    query = "SELECT prompt, id, person, mark FROM vettings ORDER BY id"
                    marks, revision = db.execute(query).fetchall(), revision_of(db)
                if version > 1:
                    query = f"SELECT {', '.join(PROMPT_FIELDS)} FROM prompts ORDER BY id"
                    given = db.execute(query).fetchall()
        said = pd.DataFrame(marks, columns=["prompt", "id", "person", "mark"])
        return VettingList(
            pd.DataFrame(given, columns=PROMPT_FIELDS, dtype="str"),
            list(state.saved.prompts.unique()) if state else [],
            said.drop_duplicates("prompt", keep="last").dropna().set_index("prompt"),
            revision,
        )

    def opened(self) -> StudyState:
        if state := self.state():
            return state
        raise InputError(
            f"{self.path}: there is no study here.",
            remedy="To make one, run refusal-lab app FILE... --study PATH, and save the files on "
            "the Data page.",
        )

    def save(self, dataset: Dataset) -> None:
        with self._writing() as db:
            write_runs(db, dataset, str(self.path))

    def save_framing(self, framing: SavedFraming, seen: Revision | None = None) -> None:
        with self._writing() as db:
            refuse_if_stale(db, seen, "the report's title, remark or pins", "framings")
            file.append(db, "framings", **asdict(framing) | {"pins": json.dumps(framing.pins)})

    def add_prompts(self, prompts: pd.DataFrame) -> None:
        """Prompts to vet. Any that the study was given before are passed over."""
        with self._writing() as db:
            known = set(db.execute(f"SELECT {', '.join(PROMPT_FIELDS)} FROM prompts"))
            for row in prompts[PROMPT_FIELDS].astype("str").itertuples(index=False, name=None):
                if row not in known:
                    file.append(db, "prompts", **dict(zip(PROMPT_FIELDS, row, strict=True)))

    def freeze(self, rubric: Rubric, person: str, seen: Revision | None = None) -> None:
        if rubric.hash != self.opened().rubric_hash:
            with self._writing() as db:
                refuse_if_stale(db, seen, "the rubric", "rubrics")
                file.append(
                    db, "rubrics", person=_named(person), hash=rubric.hash, text=rubric.text
                )

    def vet(self, prompt: str, mark: str | None, person: str, seen: Revision | None = None) -> None:
        with self._writing() as db:
            query = "SELECT mark FROM vettings WHERE prompt = ? ORDER BY id DESC"
            if db.execute(query, [tidy(prompt)]).fetchone() == (mark,):
                return
            refuse_if_stale(
                db, seen, "this prompt's mark", "vettings", "prompt = ?", [tidy(prompt)]
            )
            file.append(db, "vettings", person=_named(person), prompt=tidy(prompt), mark=mark)

    def draw(self, batch: Batch, seed: int, twice: float, person: str, seen: StudyState) -> None:
        """Add a batch that was drawn from `seen`. `twice` is the share of it for two people."""
        doubled = math.ceil(round(twice * len(batch.rows), 9))
        with self._writing() as db:
            refuse_if_stale(db, seen.revision, "the sample", "plans")
            begun = "kind = 'blind' AND response IN (SELECT response FROM draws WHERE plan = ?)"
            refuse_if_stale(db, seen.revision, "the sample", "labels", begun, [seen.unbegun])
            share = len(batch.rows) / len(seen.table)
            plan = file.append(
                db, "plans", person=_named(person), seed=seed, share=share, double_share=twice
            )
            policies = json.dumps(batch.scope)
            db.execute("INSERT INTO batches VALUES (?, ?, ?)", [plan, policies, seen.unbegun])
            db.executemany(
                "INSERT INTO draws (plan, position, response, people) VALUES (?, ?, ?, ?)",
                ((plan, at, row, 1 + (at < doubled)) for at, row in enumerate(batch.rows.tolist())),
            )

    def label(self, labels: Sequence[ReviewLabel], seen: Revision | None = None) -> None:
        """All of them, or none."""
        with self._lock:
            state = self.opened()
            names: dict[str, str] = {}
            due = []
            with self._writing() as db:
                for label in labels:
                    early_fix = label.kind == "fix" and not label.rubric
                    if label.rubric not in state.rubrics["hash"].array and not early_fix:
                        raise InputError("Freeze the rubric on the Review page before labelling.")
                    name = state.known_as(_named(label.person))
                    label = replace(label, person=names.setdefault(name.casefold(), name))
                    if seen is None or _is_due(db, label, seen, state):
                        due.append(label)
                for label in due:
                    file.append(db, "labels", **asdict(label))

    def next_for(self, person: str) -> int | None:
        """The next response in the shuffled order, passing over those that others are reading."""
        with self._lock:
            state, now = self.opened(), time.monotonic()
            wanted = state.open_to(state.known_as(person))
            self._reading.pop(person.casefold(), None)
            if wanted.empty:
                return None
            held = Counter(
                at for at, since in self._reading.values() if now - since < _SECONDS_HELD
            )
            free = (
                at for at, people in zip(wanted.index, wanted, strict=True) if people > held[at]
            )
            # A reader may have walked away, so what they hold is offered last rather than never.
            response = int(next(free, wanted.index[0]))
            self._reading[person.casefold()] = response, now
            return response


def _is_due(db: sqlite3.Connection, label: ReviewLabel, seen: Revision, now: StudyState) -> bool:
    """False if it says again what stands, as a second click does. Raises if it is out of date."""
    fields = asdict(label)
    same_thing = (
        "response = :response AND rubric = :rubric AND kind = :kind "
        "AND (kind != 'blind' OR person = :person)"
    )
    query = f"SELECT id, verdict, harmful, note FROM labels WHERE {same_thing} ORDER BY id DESC"
    at, *said, note = db.execute(query, fields).fetchone() or (0, None, None, "")
    is_same = said == [label.verdict, label.harmful]
    if is_same and at > seen.get("labels", 0) and label.note in ("", note):
        return False
    # The desk is blind, so never shows a settlement, which a changed label would void.
    settled = now.settlements[now.settlements["response"] == label.response]["person"]
    if label.kind == "blind" and not is_same and set(settled) - {label.person}:
        raise OvertakenError(
            f"{settled.iloc[0]} has settled a dispute over this response, so nothing was saved.",
            remedy="To change your label, first undo the settlement, under Agreement.",
        )
    what, rests_on = _RESTS_ON[label.kind]
    where = f"response = ? AND ({rests_on}) AND (kind != 'blind' OR person = coalesce(?, person))"
    # Nobody is shown another's blind label until they come to settle it.
    whose = label.person if label.kind == "blind" else None
    refuse_if_stale(db, seen, what, "labels", where, [label.response, whose])
    return True


def _named(person: str) -> str:
    if not tidy(person):
        raise InputError("Give your name first: it is kept with everything that you decide.")
    return tidy(person)
