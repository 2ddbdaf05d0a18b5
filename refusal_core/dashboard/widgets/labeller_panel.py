"""Label the uploaded responses from the Data page."""

import streamlit as st

from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.upload import Upload
from refusal_core.dashboard.widgets import show
from refusal_core.dashboard.widgets.page import workspace
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Labeller
from refusal_core.labellers.cost import cost_sentence
from refusal_core.labellers.labelling import exchanges_of
from refusal_core.labellers.registry import LOCAL_LABELLERS, local_labeller
from refusal_core.labellers.rubric import Rubric

_DESCRIPTIONS = {name: kind.description for name, kind in LOCAL_LABELLERS.items()} | {
    "judge": "Judge: the model named at launch"
}


def labelling() -> None:
    space = workspace()
    with_text = [u for u in space.uploads if u.file and "response" in u.file.report.mapping]
    relabelled = [upload for upload in space.uploads if upload.labelling.labeller]
    if not with_text and not relabelled:
        show.caption("These files have no response text to label.")
        return
    judge = space.launch.judge
    show.caption(
        "Responses with no verdicts are labelled on upload. Labelling every file alike, in place "
        "of the verdicts that they came with, makes them comparable.",
        "" if judge else "To use a model as judge, name its endpoint when you start the app.",
    )
    names = [*LOCAL_LABELLERS, *(["judge"] if judge else [])]
    name = st.selectbox(
        "Labeller",
        names,
        format_func=_DESCRIPTIONS.__getitem__,
        width=420,
        key="labeller",
        persist_state="session",
    )
    with st.expander("Rubric"):
        text = st.text_area(
            "The judge follows this text. Its hash is recorded with every verdict.",
            space.launch.labelling.rubric.text,
            height=300,
            key="rubric",
            persist_state="session",
        )
    try:
        rubric = Rubric(text)
        labeller = judge.labeller(rubric) if judge and name == "judge" else local_labeller(name)
        if judge and name == "judge":
            destination = f"Prompts and responses will be sent to {judge.endpoint.host}."
            show.text(f"{cost_sentence(labeller, _exchanges(with_text))} {destination}")
    except InputError as error:
        st.error(show.literal(explain(error)))
        return

    def label(uploads: list[Upload], labeller: Labeller | None) -> None:
        for upload in uploads:
            space.relabel(upload, labeller, rubric if labeller else space.launch.labelling.rubric)

    with st.container(horizontal=True):
        st.button(
            "Label all responses",
            type="primary",
            on_click=label,
            args=(with_text, labeller),
            disabled=not with_text,
        )
        if relabelled:
            st.button("Go back to the files' own verdicts", on_click=label, args=(relabelled, None))


def _exchanges(uploads: list[Upload]) -> list[Exchange]:
    tables = [upload.file.table for upload in uploads if upload.file]
    return [exchange for table in tables for exchange in exchanges_of(table)]
