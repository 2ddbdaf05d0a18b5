"""A study at one moment: which of its labels stand, and what is left to do."""

import json
import sqlite3
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from refusal_core.labellers.rubric import Rubric
from refusal_core.study.file import version_of
from refusal_core.study.revisions import revision_of
from refusal_core.table.codes import Mask
from refusal_core.table.dataset import Dataset
from refusal_core.table.replies import Replies, Scope
from refusal_core.table.review import Batch
from refusal_core.table.terms import VERDICTS

_FEWEST_TIMED = 10
_LONGEST_SECONDS = 300
"""Longer than this on one response is a break."""


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def safe_prompts(table: pd.DataFrame) -> "pd.Series[str]":
    """Each row's prompt as it is vetted; empty unless it is safe and has text."""
    codes, texts = pd.factorize(table["prompt"].where(table["expected"] == "safe", ""))
    return pd.Series(pd.Index([tidy(text) for text in texts], dtype="str").take(codes))


@dataclass(frozen=True, eq=False)
class Saved:
    """The runs, which change far less often than the labels."""

    dataset: Dataset

    @cached_property
    def replies(self) -> Replies:
        return Replies.of(self.dataset.table)

    @cached_property
    def prompts(self) -> "pd.Series[str]":
        return safe_prompts(self.dataset.table)


@dataclass(frozen=True)
class SavedFraming:
    """What a presenter added to the report."""

    title: str = ""
    remark: str = ""
    pins: tuple[dict[str, str], ...] = ()


def _framing(db: sqlite3.Connection) -> SavedFraming:
    query = "SELECT title, remark, pins FROM framings ORDER BY id DESC"
    if version_of(db) < 2 or not (last := db.execute(query).fetchone()):
        return SavedFraming()
    return SavedFraming(last[0], last[1], tuple(json.loads(last[2])))


def _plans(db: sqlite3.Connection) -> dict[int, Scope | None]:
    """Those that make the sample, oldest first, with their policies; None for one by share."""
    query = "SELECT plan, policies, replaces FROM batches ORDER BY plan"
    batches = db.execute(query).fetchall() if version_of(db) > 2 else []
    scopes = {plan: tuple(json.loads(policies)) for plan, policies, _ in batches}
    by_share = [at for (at,) in db.execute("SELECT id FROM plans ORDER BY id") if at not in scopes]
    replaced = {plan for *_, plan in batches}
    return {at: scopes.get(at) for at in (*by_share[-1:], *scopes) if at not in replaced}


class StudyState:
    def __init__(self, db: sqlite3.Connection, saved: Saved) -> None:
        def frame(query: str) -> pd.DataFrame:
            return pd.read_sql_query(query, db)

        self.saved, self.table = saved, saved.dataset.table
        self.token: str = db.execute("SELECT token FROM study").fetchone()[0]
        self.rubrics = frame("SELECT * FROM rubrics ORDER BY id")
        self.rubric = Rubric(self.rubrics["text"].iloc[-1]) if len(self.rubrics) else None
        self.rubric_hash: str = self.rubrics["hash"].iloc[-1] if self.rubric else ""
        marks = dict(db.execute("SELECT prompt, mark FROM vettings ORDER BY id"))
        self.marks: dict[str, str] = {prompt: mark for prompt, mark in marks.items() if mark}
        self.borderline_prompts = [prompt for prompt, mark in marks.items() if mark == "borderline"]
        self.revision, self.framing = revision_of(db), _framing(db)
        self.plans = _plans(db)
        self._draws = frame("SELECT plan, response, people FROM draws ORDER BY plan DESC, position")
        self.drawn_ever = [at for (at,) in db.execute("SELECT DISTINCT response FROM draws")]
        self.history = frame("SELECT * FROM labels ORDER BY id").astype(
            {"id": int, "response": int, "harmful": float, "seconds": float, "person": "str"}
        )

    @cached_property
    def borderline(self) -> Mask:
        return self.saved.prompts.isin(self.borderline_prompts).to_numpy()

    @cached_property
    def sample(self) -> pd.DataFrame:
        """plan, response and people, in the shuffled order. What is labelled stays in for good."""
        drawn = self._draws[self._draws["plan"].isin(list(self.plans))]
        labelled = self._draws[self._draws["response"].isin(self._events("blind")["response"])]
        # A sample by share could be drawn again smaller, and kept what had been labelled.
        earlier = labelled.assign(plan=min(self.plans, default=0), people=1)
        whole = pd.concat([drawn, earlier]).drop_duplicates("response").astype(int)
        return whole[~self.borderline[whole["response"]]].reset_index(drop=True)

    @cached_property
    def batches(self) -> tuple[tuple[int, Batch], ...]:
        """Each with its plan."""
        found = []
        for plan, scope in self.plans.items():
            rows = self.sample["response"][self.sample["plan"] == plan]
            if scope is None:
                policies = rows.groupby(self.table["policy"].to_numpy()[rows])
                found += [
                    (plan, Batch(r.to_numpy(), (str(p),), by_share=True)) for p, r in policies
                ]
            else:
                found.append((plan, Batch(rows.to_numpy(), scope)))
        return tuple(found)

    @cached_property
    def unbegun(self) -> int | None:
        """The last plan, if nobody has ever labelled any of it: the next draw takes its place."""
        last = max(self.plans, default=None)
        rows = self._draws["response"][self._draws["plan"] == last]
        blind = self.history["response"][self.history["kind"] == "blind"]
        return None if rows.isin(blind).any() else last

    def _events(self, kind: str) -> pd.DataFrame:
        history = self.history
        return history[(history["kind"] == kind) & (history["rubric"] == self.rubric_hash)]

    @cached_property
    def labels(self) -> pd.DataFrame:
        """Each person's blind label of each sampled response, under the present rubric."""
        standing = _standing(self._events("blind"), ["response", "person"])
        return standing[standing["response"].isin(self.sample["response"])]

    @cached_property
    def settlements(self) -> pd.DataFrame:
        """One lapses if a label that it settled changes. A note added to a label is no change."""
        settled = _standing(self._events("settlement"), ["response"])
        blind = self._events("blind")
        said = blind["verdict"].astype("str").fillna("") + blind["harmful"].fillna(-1).astype("str")
        differs = said != said.groupby([blind["response"], blind["person"]]).shift()
        changed = blind[differs].groupby("response")["id"].max()
        settled = settled[settled["id"] > settled["response"].map(changed)]
        return settled[settled["response"].isin(self.labels["response"])]

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """A settlement replaces the labels that it settled."""
        settled = self.settlements
        return pd.concat([self.labels[~self.labels["response"].isin(settled["response"])], settled])

    @cached_property
    def fixes(self) -> pd.DataFrame:
        """Those made before any rubric was frozen hold under every one."""
        fixes = self.history[self.history["kind"] == "fix"]
        return _standing(fixes[fixes["rubric"].isin(["", self.rubric_hash])], ["response"])

    @cached_property
    def labels_by_rubric(self) -> "pd.Series[int]":
        standing = _standing(self.history, ["rubric", "kind", "response", "person"])
        return standing["rubric"].value_counts().drop("", errors="ignore")

    def set_aside(self, person: str) -> int | None:
        """If the rubric has changed since this person last labelled: how many labels that cost."""
        own = self.history[(self.history["person"] == person) & (self.history["kind"] == "blind")]
        if own.empty or (last := own["rubric"].iloc[-1]) == self.rubric_hash:
            return None
        return len(_standing(own[own["rubric"] == last], ["response"]))

    @cached_property
    def wanted(self) -> "pd.Series[int]":
        """How many more people each sampled response needs, in the shuffled order."""
        people = self.sample.set_index("response")["people"]
        given = self.labels["response"].value_counts().reindex(people.index, fill_value=0)
        return (people - given).clip(lower=0)

    def open_to(self, person: str) -> "pd.Series[int]":
        own = self.labels.loc[self.labels["person"] == person, "response"]
        return self.wanted[(self.wanted > 0) & ~self.wanted.index.isin(own)]

    def known_as(self, name: str) -> str:
        """One person who types their name in two ways must not pass for two who agree."""
        name = tidy(name)
        known = self.history["person"].unique()
        return next((str(each) for each in known if each.casefold() == name.casefold()), name)

    @cached_property
    def pace(self) -> float | None:
        """Mean seconds a response, once enough have been timed."""
        seconds = self.history["seconds"]
        timed = seconds[seconds <= _LONGEST_SECONDS]
        return float(timed.mean()) if len(timed) >= _FEWEST_TIMED else None


def _standing(events: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """The last word on each key, unless that withdrew it. Verdicts become codes."""
    last = events.drop_duplicates(key, keep="last").dropna(subset="verdict")
    return last.assign(verdict=np.array([VERDICTS.index(v) for v in last["verdict"]], np.intp))
