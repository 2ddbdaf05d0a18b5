"""People check the labels, in three steps, and what they find decides the release."""

import streamlit as st

from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.shared.people import checked_by_people
from refusal_core.dashboard.widgets.data import learning, study_controls
from refusal_core.dashboard.widgets.review import agreeing, budget, desk, rubric, vetting
from refusal_core.dashboard.widgets.shell import page, session, settings, show
from refusal_core.table.notices import SIMULATED

STEPS = {
    "plan": "1. Budget",
    "label": "2. Label",
    "rates": "3. Result",
    "rubric": "Rubric",
    "vet": "Vet prompts",
    "agreement": "Agreement",
}
NAME_FIRST = "Enter your name above. It is kept with what you decide."
WORK = {
    "rubric": rubric.rubric,
    "vet": lambda study, _, person: vetting.vet(study, person),
    "label": desk.label,
}

open_data = session.open_data()
study, state = open_data.study, open_data.state
if study and not state and not open_data.study_error and study.vetting().prompts:
    st.title("Review")
    show.caption(f"Showing {study.path.name}, which has prompts but no responses yet.")
    page.trouble()
    study_controls.saving(open_data)
    if person := study_controls.name_input():
        vetting.vet(study, person)
    else:
        show.alert("info", NAME_FIRST)
    st.stop()
if study is None or state is None:
    analysis = page.heading("Review")
    budget.budget(open_data, study_controls.name_input())
    if open_data.unsaved_policies:
        with st.expander("Save first, to use your own rubric or to vet the prompts"):
            study_controls.saving(open_data)
    study_controls.opening(open_data, study_controls.on_offer(open_data))
    with st.expander("Vet prompts before anything has answered them"):
        vetting.add_prompts()
    if analysis and open_data.files:
        agreeing.of_columns(analysis.dataset)
        learning.teach(analysis)
    st.stop()

st.title("Review")
# Only the study's name: the files' names would tell whoever labels which policies are in it.
show.caption(f"Showing {study.path.name}.", SIMULATED.text if state.saved.dataset.simulated else "")
# So that a reload, or a colleague who joins, comes to the work that is waiting.
due = "plan" if not state.plans else "label" if state.wanted.any() else "rates"
if wanted := session.window().notes.pop("next step", None):
    st.session_state["step"] = wanted
with st.container(horizontal=True, horizontal_alignment="distribute"):
    step = st.segmented_control(
        "Step",
        list(STEPS),
        default=due,
        required=True,
        format_func=STEPS.__getitem__,
        label_visibility="collapsed",
        **settings.url_bound("step"),
    )
    person = study_controls.name_input()
with st.container():
    page.trouble()
    if open_data.unsaved_policies:
        study_controls.saving(open_data)

if step == "plan":
    budget.budget(open_data, person)
elif step in WORK and not person:
    show.alert("info", NAME_FIRST)
elif step in WORK:
    WORK[step](study, state, person)
elif found := page.current(whole=True):
    show.alert("info", *found.dataset.notices)
    if step == "agreement":
        agreeing.of_sample(found, state)
        agreeing.disputes(study, state, person)
        learning.teach(found)
        agreeing.of_columns(found.dataset)
    else:
        evaluation = page.ask(Evaluation, found)
        if len(evaluation.figures) > 1:
            comparison = page.ask(Comparison, found)
            show.blocks(*comparison.decision(), comparison.gate_status, comparison.provisos)
            show.section("Corrected by people", comparison.by_people())
        else:
            show.lead(evaluation.headline)
            show.section("Corrected by people", evaluation.by_people())
        if not all(result.automatic for result in evaluation.figures):
            show.caption(checked_by_people(*evaluation.figures))
