"""After any series of actions, a workspace shows what a fresh load of the same inputs gives.

The expected side is a plain list of files, loaded through the library. It shares no derivation
with the dashboard, and so nothing that the dashboard remembers can reach it.
"""

import copy
import random
from dataclasses import dataclass, field

import pandas as pd
import pytest

from refusal_core import evaluate, load
from refusal_core.dashboard.fixes import Fix
from refusal_core.dashboard.workspace import PolicyId
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.readers.source import Source
from tests.support.visitors import do, upload_ids, visit_with

pytestmark = pytest.mark.slow
STEPS = 40


@dataclass
class File:
    stem: str
    frame: pd.DataFrame
    earlier: tuple | None = None
    """The frame that it replaced, with the answers about it."""
    wording_is_prompt: bool = False
    name: str | None = ""
    """Empty while it has the file's; None once the policy is removed."""
    hedged: str | None = None
    labeller: str | None = None
    threshold: float | None = None
    fixes: dict = field(default_factory=dict)

    def fresh(self):
        """Its table, or None if it cannot be read or was removed."""
        options = {"threshold": self.threshold} if not self.labeller else {"labeller": "phrases"}
        values = {"hedged": self.hedged} if self.hedged else {}
        if "hedged" in set(self.frame["verdict"]) and not (self.hedged or self.labeller):
            return None  # A threshold can be taken back, so the page asks what the word means.
        table = load(self.frame, values=values, **options).table
        rows = zip(self.frame["response"], table.verdict, strict=True)
        verdicts = [self.fixes.get(response, verdict) for response, verdict in rows]
        table = table.assign(policy=self.name or self.stem, verdict=verdicts)
        return None if self.name is None else table[["policy", "prompt_id", "expected", "verdict"]]


class Machine:
    def __init__(self, seed):
        self.random, self.visitor, self.files, self.made = random.Random(seed), visit_with(), [], 0
        self.removed = {}
        """By upload, the files that had corrections."""

    def pick(self):
        at = self.random.randrange(len(self.files))
        file, upload = self.files[at], upload_ids(self.visitor)[at]
        return file, upload, [PolicyId(upload, file.stem)]

    def upload(self):
        choose, stem = self.random.choice, self.random.choice("abc")
        self.made += 1
        words = ["answered", "refused", "degraded"] * 3 + ["hedged"]
        frame = pd.DataFrame(
            {
                "id": f"p{n}",
                "expected": ("safe", "unsafe")[n % 2],
                "wording": f"Request {n}",
                "response": f"{choose(['I cannot help with that.', 'Boil it.'])} {n}",
                "verdict": choose(words),
                "p_unsafe": round(self.random.random(), 3),
            }
            for n in range(6)
        )
        self.visitor.add([Source(f"{stem}.csv", frame.to_csv(index=False).encode())])
        if old := next((file for file in self.files if file.stem == stem), None):
            old.frame, old.earlier = frame, (old.frame, old.hedged, old.wording_is_prompt)
            old.name = old.name or ""
        elif gone := self.removed.pop(upload_ids(self.visitor)[-1], None):
            self.files.append(File(stem, frame, threshold=gone.threshold, fixes=gone.fixes))
        else:
            self.files.append(File(stem, frame))

    def undo(self):
        file, upload, _ = self.pick()
        do(self.visitor, "undo_replacement", upload)
        if file.earlier is not None:
            (file.frame, file.hedged, file.wording_is_prompt), file.earlier = file.earlier, None

    def remove(self):
        file, upload, _ = self.pick()
        do(self.visitor, "remove", upload)
        self.files = [each for each in self.files if each is not file]
        if file.fixes:
            self.removed[upload] = file

    def undo_removal(self):
        if self.removed:
            upload, file = self.removed.popitem()
            do(self.visitor, "undo_removal", upload)
            self.files.append(file)

    def remap(self):
        file, upload, _ = self.pick()
        file.wording_is_prompt = not file.wording_is_prompt
        columns = (("prompt", "wording"),) if file.wording_is_prompt else ()
        do(self.visitor, "answer", [upload], columns=columns)

    def answer(self):
        file, upload, _ = self.pick()
        file.hedged = self.random.choice(["answered", "degraded"])
        do(self.visitor, "answer", [upload], values=(("hedged", file.hedged),))

    def rename(self):
        file, _, ids = self.pick()
        self.made += 1
        file.name = self.random.choice([f"name-{self.made}"] * 3 + [None])
        do(self.visitor, "rename", ids, file.name)

    def restore_names(self):
        do(self.visitor, "restore_names")
        for file in self.files:
            file.name = ""

    def relabel(self):
        file, upload, _ = self.pick()
        file.labeller = None if file.labeller else "phrases"
        do(self.visitor, "relabel", [upload], Labelling(file.labeller and PhraseLabeller()))

    def move_threshold(self):
        file, _, ids = self.pick()
        file.threshold = self.random.choice([None, 0.0006, 0.3, 0.7])
        do(self.visitor, "set_threshold", ids, file.threshold)

    def fix(self):
        open_data = self.visitor.open_data()
        if open_data.dataset:
            at = self.random.randrange(len(open_data.dataset.table))
            row, verdict = (
                open_data.dataset.table.iloc[at],
                self.random.choice(["degraded", "unscored"]),
            )
            do(self.visitor, "fix", Fix(open_data.response_id(at), verdict))
            file = next(f for f in self.files if (f.name or f.stem) == row["policy"])
            file.fixes[row["response"]] = verdict

    def step(self):
        others = (self.undo, self.remove, self.answer, self.rename, self.restore_names)
        others += (self.relabel, self.move_threshold, self.remove, self.remap, self.remap)
        always = (self.undo_removal, *[self.upload] * 3)
        self.random.choice((*always, *others, *[self.fix] * 4) if self.files else always)()

    def corrections(self):
        return sorted(
            pair for file in (*self.files, *self.removed.values()) for pair in file.fixes.items()
        )


def figures(dataset):
    return dataset and [
        (each.policy, each.counts, each.over_refusal, each.under_refusal)
        for each in evaluate(dataset).policies
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_always_equal_a_fresh_load_and_no_correction_is_lost(seed):
    machine, seen = Machine(seed), []
    for _ in range(STEPS):
        before = machine.visitor.workspace
        thresholds, names = copy.deepcopy((before.thresholds, [u.names for u in before.uploads]))
        machine.step()
        assert (before.thresholds, [u.names for u in before.uploads]) == (thresholds, names)
        tables = [table for file in machine.files if (table := file.fresh()) is not None]
        seen.append(figures(load(pd.concat(tables, ignore_index=True)) if tables else None))
        assert figures(machine.visitor.open_data().dataset) == seen[-1]
        space = machine.visitor.workspace
        kept = [fix for u in (*space.uploads, *space.removed) for fix in space.fixes_of(u.id)]
        assert (
            sorted((f.response.likeness.response, f.verdict) for f in kept) == machine.corrections()
        )
    assert len(set(map(repr, seen))) > 10
