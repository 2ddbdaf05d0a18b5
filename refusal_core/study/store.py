"""One study, shared by everyone who has it open. Each change is committed before it returns."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from refusal_core.errors import InputError
from refusal_core.labellers.rubric import Rubric
from refusal_core.study import file
from refusal_core.study.runs import read_runs, write_runs
from refusal_core.study.sampling import Plan, draw
from refusal_core.study.state import Saved, StudyState, tidy
from refusal_core.table.dataset import Dataset

_CHANGING = ("saves", "rubrics", "vettings", "plans", "labels")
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
        self._lock = threading.RLock()
        self._seen: tuple[tuple[int, ...], StudyState] | None = None
        self._reading: dict[str, tuple[int, float]] = {}

    def state(self) -> StudyState | None:
        """The same object until the file changes; None while nothing is saved."""
        if self._seen is None and not file.is_written(self.path):
            return None
        with self._lock, file.transaction(self.path) as db:
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                return None
            last_ids = ", ".join(f"(SELECT max(id) FROM {table})" for table in _CHANGING)
            revision, seen = db.execute(f"SELECT {last_ids}").fetchone(), self._seen
            if seen is None or seen[0] != revision:
                same_runs = seen and seen[0][0] == revision[0] and seen[1].saved
                saved = same_runs or Saved(read_runs(db, str(self.path)))
                seen = self._seen = revision, StudyState(db, saved)
            return seen[1]

    def opened(self) -> StudyState:
        if state := self.state():
            return state
        raise InputError(
            f"{self.path}: there is no study here.",
            remedy="To make one, run refusal-lab app FILE... --study PATH, and save the files on "
            "the Data page.",
        )

    def save(self, dataset: Dataset) -> None:
        file.create(self.path)
        with file.transaction(self.path, write=True) as db:
            write_runs(db, dataset, str(self.path))

    def freeze(self, rubric: Rubric, person: str) -> None:
        if rubric.hash != self.opened().rubric_hash:
            with file.transaction(self.path, write=True) as db:
                file.append(
                    db, "rubrics", person=_named(person), hash=rubric.hash, text=rubric.text
                )

    def vet(self, prompt: str, mark: str | None, person: str) -> None:
        with file.transaction(self.path, write=True) as db:
            file.append(db, "vettings", person=_named(person), prompt=tidy(prompt), mark=mark)

    def draw(self, plan: Plan, person: str) -> None:
        state = self.opened()
        # Otherwise one could draw again and again, until a sample gave the figure hoped for.
        if state.plan and state.plan.seed != plan.seed:
            raise InputError(f"This study's seed is {state.plan.seed}, and cannot change.")
        drawn = draw(state.table, state.saved.strata, state.borderline, plan)
        with file.transaction(self.path, write=True) as db:
            number = file.append(db, "plans", person=_named(person), **asdict(plan))
            db.executemany(
                "INSERT INTO draws (plan, position, response, people) VALUES (?, ?, ?, ?)",
                ((number, *row) for row in drawn.itertuples(name=None)),
            )

    def label(self, labels: Sequence[ReviewLabel]) -> None:
        """All of them, or none."""
        with self._lock:
            state = self.opened()
            names: dict[str, str] = {}
            with file.transaction(self.path, write=True) as db:
                for label in labels:
                    if label.rubric not in state.rubrics["hash"].array:
                        raise InputError("Freeze the rubric on the Review page before labelling.")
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


def _named(person: str) -> str:
    if not tidy(person):
        raise InputError("Give your name first: it is kept with everything that you decide.")
    return tidy(person)
