"""The first step: say how many labels there is time for, and draw those that matter most."""

import tempfile
from pathlib import Path

import pandas as pd
import streamlit as st

from refusal_core.answers.asking import analyse
from refusal_core.answers.sample import DEFAULT_LABELS, FEWEST_LABELS, MOST_LABELS, draw_sample
from refusal_core.answers.shared.people import labelling_time
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.data.study_controls import check_name
from refusal_core.dashboard.widgets.review.rubric import first_rubric
from refusal_core.dashboard.widgets.shell import session, settings, show
from refusal_core.errors import InputError
from refusal_core.options.asked import Options
from refusal_core.study.opening import reviewed
from refusal_core.study.state import StudyState
from refusal_core.study.store import Study
from refusal_core.table.wording import count, listed

_PRACTICE = "practice.sqlite"


def budget(open_data: OpenData, person: str) -> None:
    state, visitor, notes = open_data.state, session.visitor(), session.window().notes
    if open_data.dataset is None:
        return
    if not (open_data.dataset.table["response"] != "").any():
        show.alert("info", "No response has its text, so there is nothing for people to read.")
        return
    options = settings.options(open_data.dataset)
    adds = state is not None and any(plan != state.unbegun for plan in state.plans)
    show.lead(
        "A further batch adds to the labels so far."
        if adds
        else "People label a few responses, blind, and their labels decide the release."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = st.number_input(
            "Labels, over all builds",
            FEWEST_LABELS,
            MOST_LABELS,
            DEFAULT_LABELS,
            10,
            key="budget",
            width=220,
        )
        go = st.container(width="content")
    show.caption(
        f"That takes {labelling_time(labels, state.pace if state else None)}.",
        "Doubtful responses are the likeliest to be drawn, most of all where the gate is "
        "undecided. Sure ones are drawn too, since a labeller can be sure and wrong.",
        _where_it_is_kept(open_data),
    )
    with st.expander("Second readers"):
        label = "Percent of the batch that two people label"
        twice = st.number_input(label, 0, 100, 0, 10, key="twice", width=320)

    def draw() -> None:
        name = session.entered(f"person-{person}-typing", person).strip()
        if not name:
            raise InputError("Give your name first: it is kept with everything that you decide.")
        if person:
            check_name(person)
        visitor.change(lambda space: space.having(person=name))
        study, seen = open_data.study, state
        if open_data.sample and open_data.unsaved:
            study = Study.new(Path(tempfile.mkdtemp(prefix="refusal-lab-")) / _PRACTICE)
            study.save(open_data.unsaved)
            visitor.open_study(study.path)
        elif not state:
            visitor.save()
            study = visitor.open_data().study
        if study:
            wanted = session.entered("budget", labels), session.entered("twice", twice) / 100
            _draw(study, seen or study.opened(), options, *wanted, name)
            notes["next step"] = "label"

    label = "Add a batch" if adds else "Draw again" if state and state.plans else "Draw the sample"
    go.button(label, "draw", type="primary", on_click=session.deliberate(session.guarded(draw)))
    if state and state.plans:
        show.table(_batches(state), "The sample")


def _where_it_is_kept(open_data: OpenData) -> str:
    if open_data.sample:
        return "On the sample data this is practice, kept in a temporary file."
    if open_data.state:
        return ""
    return f"Drawing saves the files into {session.visitor().study_path.name}, with the labels."


def _draw(
    study: Study, state: StudyState, options: Options, labels: int, twice: float, person: str
) -> None:
    whole = reviewed(state.saved.dataset, state)
    earlier = [batch for plan, batch in state.batches if plan != state.unbegun]
    drawn = draw_sample(whole, analyse(whole, options), options, labels, earlier)
    study.draw(drawn.batch, options.seed, twice, person, state)
    if state.rubric is None:
        study.freeze(first_rubric(state), person, state.revision)


def _batches(state: StudyState) -> pd.DataFrame:
    sides = state.table["expected"]
    return pd.DataFrame(
        {
            "Drawn from": count(len(batch.scope), "build"),
            "Responses": len(batch.rows),
            "To prompts": listed(
                f"{n:,} {side}" for side, n in sides[batch.rows].value_counts().items() if n
            ),
            "Labels still to give": int(state.wanted[batch.rows].sum()),
        }
        for _, batch in state.batches
    )
