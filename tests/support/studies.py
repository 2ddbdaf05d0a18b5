"""Small studies. Every label in them is simulated."""

import pandas as pd

from refusal_core import evaluate, load
from refusal_core.labellers.rubric import Rubric
from refusal_core.study.sampling import Plan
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


def study_of(folder, *frames, share=1.0, double_share=0.0):
    study = Study(folder / "study.sqlite")
    table = pd.concat(frames, ignore_index=True)
    study.save(load(table, columns={"verdict": "verdict"}))
    study.freeze(RUBRIC, FIRST)
    study.draw(Plan(0, share, double_share), FIRST)
    return study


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
