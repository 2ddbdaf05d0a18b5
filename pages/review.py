"""People check the labels, in six steps, and the rates are corrected by what they find."""

import streamlit as st

from refusal_core.dashboard.widgets import page, settings, show, study_controls
from refusal_core.dashboard.widgets.review import agreeing, desk, preparing
from refusal_core.dashboard.widgets.review_panel import corrected
from refusal_core.outputs import review_sentences
from refusal_core.table.notices import SIMULATED

STEPS = {
    "rubric": "1. Rubric",
    "vet": "2. Vet prompts",
    "plan": "3. Plan",
    "label": "4. Label",
    "agreement": "5. Agreement",
    "rates": "6. Corrected rates",
}
WORK = {
    "rubric": preparing.rubric,
    "vet": preparing.vet,
    "plan": preparing.plan,
    "label": desk.label,
}

space = page.workspace()
study = space.launch.study
state = study.state() if study else None
if study is None or state is None:
    analysis = page.begin("Review")
    show.lead("An hour of labelling by people turns an automatic rate into one that holds.")
    if not space.uploads:
        page.stop_with_hint(
            "Upload results that have the responses' text, and save them into a study."
        )
    study_controls.trouble()
    study_controls.saving()
    agreeing.of_columns(analysis.dataset)
    st.stop()

st.title("Review")
# Only the study's name: the files' names would tell whoever labels which policies are in it.
show.caption(f"Showing {study.path.name}.", SIMULATED.text * state.saved.dataset.simulated)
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
study_controls.trouble()
if space.unsaved_policies:
    study_controls.saving()

if step in WORK and not person:
    st.info("Enter your name above. It is kept with what you decide.", icon=":material/person:")
elif step in WORK:
    WORK[step](study, state, person)
elif found := page.current():
    evaluation = found.evaluate(settings.binning())
    page.notices(*found.dataset.notices)
    if step == "agreement":
        agreeing.of_sample(found.dataset, evaluation, state)
        agreeing.disputes(study, state, person)
        agreeing.of_columns(found.dataset)
    else:
        show.lead(review_sentences.status(*evaluation.policies))
        comparison = settings.comparison(found) if len(evaluation.policies) > 1 else None
        corrected(*evaluation.policies, comparison=comparison)
        if not state.plan:
            show.caption("Draw a sample and label it, and the corrected rates appear here.")
