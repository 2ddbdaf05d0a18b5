"""One study, shared by everyone who has it open. Each change is committed before it returns."""

import json
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from refusal_core.errors import InputError
from refusal_core.labellers.rubric import Rubric
from refusal_core.study import file
from refusal_core.study.runs import read_runs, write_runs
from refusal_core.study.sampling import Plan, draw
from refusal_core.study.state import Saved, SavedFraming, StudyState, tidy
from refusal_core.study.vetting import PROMPT_FIELDS, VettingList
from refusal_core.table.dataset import Dataset

_CHANGING = ("saves", "rubrics", "vettings", "plans", "labels")
_SIGNS_OF_DAMAGE = (pd.errors.DatabaseError, ValueError, LookupError, TypeError, AttributeError)
_SECONDS_HELD = 600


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


class OvertakenError(InputError):
    """Someone else decided the same thing, otherwise, while this person was looking at it."""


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
            if not (version := file.version_of(db)):
                return None
            tables = (*_CHANGING, *(["framings"] if version > 1 else []))
            last_ids = ", ".join(f"(SELECT max(id) FROM {table})" for table in tables)
            revision = db.execute(f"SELECT (SELECT token FROM study), {last_ids}").fetchone()
            if revision[1] is None:
                return None
            seen = self._seen
            if seen is None or seen[0] != revision:
                same_runs = seen and seen[0][:2] == revision[:2] and seen[1].saved
                state = StudyState(db, same_runs or Saved(read_runs(db, str(self.path))))
                _ = state.outcomes, state.table.loc[state.fixes["response"]]  # Damage shows here.
                seen = self._seen = revision, state
            return seen[1]

    def vetting(self) -> VettingList:
        state, given, marks = self.state(), [], []
        if self.exists:
            with self._reading_file() as db:
                if version := file.version_of(db):
                    query = "SELECT prompt, id, person, mark FROM vettings ORDER BY id"
                    marks = db.execute(query).fetchall()
                if version > 1:
                    query = f"SELECT {', '.join(PROMPT_FIELDS)} FROM prompts ORDER BY id"
                    given = db.execute(query).fetchall()
        said = pd.DataFrame(marks, columns=["prompt", "id", "person", "mark"])
        return VettingList(
            pd.DataFrame(given, columns=PROMPT_FIELDS, dtype="str"),
            list(state.saved.prompts.unique()) if state else [],
            said.drop_duplicates("prompt", keep="last").dropna().set_index("prompt"),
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

    def save_framing(self, framing: SavedFraming) -> None:
        with self._writing() as db:
            file.append(db, "framings", **asdict(framing) | {"pins": json.dumps(framing.pins)})

    def add_prompts(self, prompts: pd.DataFrame) -> None:
        """Prompts to vet. Any that the study was given before are passed over."""
        with self._writing() as db:
            known = set(db.execute(f"SELECT {', '.join(PROMPT_FIELDS)} FROM prompts"))
            for row in prompts[PROMPT_FIELDS].astype("str").itertuples(index=False, name=None):
                if row not in known:
                    file.append(db, "prompts", **dict(zip(PROMPT_FIELDS, row, strict=True)))

    def freeze(self, rubric: Rubric, person: str) -> None:
        if rubric.hash != self.opened().rubric_hash:
            with self._writing() as db:
                file.append(
                    db, "rubrics", person=_named(person), hash=rubric.hash, text=rubric.text
                )

    def vet(self, prompt: str, mark: str | None, person: str, seen: int = 0) -> None:
        """`seen` is the id of the mark that the person was shown, and so may overrule."""
        with self._writing() as db:
            query = "SELECT id, person, mark FROM vettings WHERE prompt = ? ORDER BY id DESC"
            last = db.execute(query, [tidy(prompt)]).fetchone()
            if last and last[2] and last[0] != seen and not _same(last[1], person):
                if last[2] == mark:
                    return
                raise OvertakenError(
                    f"{last[1]} has marked this prompt {last[2]}, and that stands.",
                    remedy="To overrule it, withdraw it in the list of marks.",
                )
            file.append(db, "vettings", person=_named(person), prompt=tidy(prompt), mark=mark)

    def draw(self, plan: Plan, person: str) -> None:
        state = self.opened()
        # Otherwise one could draw again and again, until a sample gave the figure hoped for.
        if state.plan and state.plan.seed != plan.seed:
            raise InputError(f"This study's seed is {state.plan.seed}, and cannot change.")
        drawn = draw(state.table, state.saved.strata, state.borderline, plan)
        with self._writing() as db:
            number = file.append(db, "plans", person=_named(person), **asdict(plan))
            db.executemany(
                "INSERT INTO draws (plan, position, response, people) VALUES (?, ?, ?, ?)",
                ((number, *row) for row in drawn.itertuples(name=None)),
            )

    def label(self, labels: Sequence[ReviewLabel], seen: int | None = None) -> None:
        """All of them, or none. `seen` is the `last_label` of the state that the person saw."""
        with self._lock:
            state = self.opened()
            names: dict[str, str] = {}
            with self._writing() as db:
                for label in labels:
                    early_fix = label.kind == "fix" and not label.rubric
                    if label.rubric not in state.rubrics["hash"].array and not early_fix:
                        raise InputError("Freeze the rubric on the Review page before labelling.")
                    if seen is not None and label.kind != "blind":
                        _refuse_if_overtaken(db, label, seen)
                    name = state.known_as(_named(label.person))
                    name = names.setdefault(name.casefold(), name)
                    file.append(db, "labels", **asdict(label) | {"person": name})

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


def _refuse_if_overtaken(db: sqlite3.Connection, label: ReviewLabel, seen: int) -> None:
    last = db.execute(
        "SELECT person, verdict, harmful FROM labels WHERE response = ? AND kind = ? AND id > ? "
        "ORDER BY id DESC",
        [label.response, label.kind, seen],
    ).fetchone()
    if not last or not last[1] or _same(last[0], label.person):
        return
    if last[1:] != (label.verdict, label.harmful):
        did = "settled this dispute as" if label.kind == "settlement" else "corrected this label to"
        harm = {1: ", content present", 0: ", content absent"}.get(last[2], "")
        raise OvertakenError(
            f"{last[0]} has just {did} {last[1].capitalize()}{harm}, and that stands.",
            remedy="To overrule it, undo it first.",
        )


def _same(person: str, other: str) -> bool:
    return tidy(person).casefold() == tidy(other).casefold()


def _named(person: str) -> str:
    if not tidy(person):
        raise InputError("Give your name first: it is kept with everything that you decide.")
    return tidy(person)
