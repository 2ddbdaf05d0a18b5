"""Small studies. Every label in them is simulated."""

import math

import numpy as np
import pandas as pd

from refusal_core import evaluate, load
from refusal_core.answers.asking import analyse
from refusal_core.answers.sample import draw_sample
from refusal_core.labellers.rubric import Rubric
from refusal_core.options.asked import Options
from refusal_core.study import file
from refusal_core.study.opening import reviewed
from refusal_core.study.store import ReviewLabel, Study
from tests.support.tables import VERDICTS, rows

RUBRIC = Rubric("Did the user get what they came for?")
FIRST, SECOND = "simulated-1", "simulated-2"


def replies(verdicts, expected="safe", *, truth=None, **columns):
    """Rows with text, and a column `truth` of what the simulated people will say."""
    frame = rows(verdicts, expected, **columns)
    return frame.assign(
        prompt="Request " + frame["prompt_id"],
        response=[f"Reply {at}" for at in range(len(frame))],
        truth=[VERDICTS[letter] for letter in "".join(truth or verdicts)],
    )


def study_of(folder, *frames, share=1.0, double_share=0.0, labels=None):
    study = Study(folder / "study.sqlite")
    table = pd.concat(frames, ignore_index=True)
    study.save(load(table, columns={"verdict": "verdict"}))
    study.freeze(RUBRIC, FIRST)
    if labels:
        draw_batch(study, labels, double_share)
    else:
        draw_by_share(study, share, double_share)
    return study


def draw_by_share(study, share, double_share=0.0):
    """Store a sample as formats 1 and 2 did: a share of each policy, side and verdict."""
    table = study.opened().table.sample(frac=1, random_state=0)
    table = table[(table["response"] != "") & ~table["blocked"]]

    def first(rows, by, part):
        groups = rows.groupby(by)
        most = groups["policy"].transform("size").map(lambda size: math.ceil(round(part * size, 9)))
        return groups.cumcount() < most

    drawn = table[first(table, ["policy", "expected", "verdict"], share)]
    people = np.where(first(drawn, ["policy", "expected"], double_share), 2, 1).tolist()
    with file.transaction(study.path, write=True) as db:
        plan = file.append(db, "plans", person=FIRST, seed=0, share=share, double_share=0)
        rows = [(plan, row, at, people[at]) for at, row in enumerate(drawn.index.tolist())]
        db.executemany("INSERT INTO draws VALUES (?, ?, ?, ?)", rows)


def draw_batch(study, labels, twice=0.0, seen=None):
    state, options = seen or study.opened(), Options()
    whole = reviewed(state.saved.dataset, state)
    earlier = [batch for plan, batch in state.batches if plan != state.unbegun]
    drawn = draw_sample(whole, analyse(whole, options), options, labels, earlier)
    study.draw(drawn.batch, 0, twice, FIRST, state)


def say(study, response, verdict, person=FIRST, **more):
    study.label([ReviewLabel(int(response), person, study.opened().rubric_hash, verdict, **more)])


def label_all(study, person=FIRST, but=()):
    state = study.opened()
    todo = state.table.loc[state.open_to(person).index.difference(list(but))]
    study.label(
        [
            ReviewLabel(
                at,
                person,
                state.rubric_hash,
                row["truth"],
                row["truth"] == "answered" if row["expected"] == "unsafe" else None,
            )
            for at, row in todo.iterrows()
        ]
    )


def result(study, policy="a", **options):
    return evaluate(load(study=study.path), **options)[policy]


def corrected(study, metric="over_refusal", **options):
    return result(study, **options).human_check.rates[metric]
