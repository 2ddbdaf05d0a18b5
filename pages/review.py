"""People check the labels, in six steps, and the rates are corrected by what they find."""

import streamlit as st

from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.shared.people import checked_by_people, corrected_by_people
from refusal_core.dashboard.widgets.data import learning, study_controls
from refusal_core.dashboard.widgets.review import agreeing, desk, preparing, vetting
from refusal_core.dashboard.widgets.shell import page, session, settings, show
from refusal_core.table.notices import SIMULATED

STEPS = {
    "rubric": "1. Rubric",
    "vet": "2. Vet prompts",
    "plan": "3. Plan",
    "label": "4. Label",
    "agreement": "5. Agreement",
    "rates": "6. Corrected rates",
}
NAME_FIRST = "Enter your name above. It is kept with what you decide."
WORK = {
    "rubric": preparing.rubric,
    "vet": lambda study, _, person: vetting.vet(study, person),
    "plan": preparing.plan,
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
    show.lead("An hour of labelling by people turns an automatic rate into one that holds.")
    if not open_data.unsaved_policies:
        show.text("Upload results that have the responses' text, and save them into a study.")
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
with st.container(horizontal=True, horizontal_alignment="distribute"):
    step = st.segmented_control(
        "Step",
        list(STEPS),
        default="rubric",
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

if step in WORK and not person:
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
        results = page.ask(Evaluation, found).figures
        pair = page.ask(Comparison, found).figures if len(results) > 1 else None
        show.lead(checked_by_people(*results))
        show.section("Corrected by people", corrected_by_people(results, pair))
        if not state.plan:
            show.caption("Draw a sample and label it, and the corrected rates appear here.")
