"""Label the uploaded responses from the Data page."""

from collections.abc import Sequence

import streamlit as st

from refusal_core.dashboard.judging import Judging
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.widgets.data import learning
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange
from refusal_core.labellers.cost import cost_sentence
from refusal_core.labellers.labelling import Labelling, exchanges_of
from refusal_core.labellers.registry import LOCAL_LABELLERS, local_labeller
from refusal_core.labellers.rubric import Rubric
from refusal_core.options.reading import Inputs

_DESCRIPTIONS = {name: kind.description for name, kind in LOCAL_LABELLERS.items()} | {
    "learnt": "Learnt: offline, taught by your labels",
    "judge": "Judge: the model named at launch",
}


def labelling(open_data: OpenData) -> None:
    visitor = session.visitor()
    with_text = [r for r in open_data.files if r.parsed and "response" in r.parsed.mapping]
    relabelled = [r.upload.id for r in open_data.files if r.upload.labelling.labeller]
    saved_text = bool(open_data.state and (open_data.state.table["response"] != "").any())
    if not (with_text or relabelled or saved_text):
        show.caption("These files have no response text to label.")
        return
    judge = visitor.launch.judge
    show.caption(
        "Responses with no verdicts are labelled on upload. Labelling every file alike, in place "
        "of the verdicts that they came with, makes them comparable.",
        "" if judge else "To use a model as judge, name its endpoint when you start the app.",
        "A study's runs are relabelled for this visit only, and not by the judge."
        if saved_text
        else "",
    )
    names = [*LOCAL_LABELLERS, "learnt", *(["judge"] if judge and with_text else [])]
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
            visitor.launch.labelling.rubric.text,
            height=300,
            key="rubric",
            persist_state="session",
        )
    try:
        learnt = learning.uploaded() if name == "learnt" else None
        if judge and name == "judge":
            cost = cost_sentence(judge.labeller(Rubric(text)), _exchanges(with_text))
            show.text(f"{cost} Prompts and responses will be sent to {judge.endpoint.host}.")
    except InputError as error:
        st.error(show.literal(explain(error)))
        return

    def keep(labelling: Labelling) -> None:
        visitor.change(lambda space: space.relabel([r.upload.id for r in with_text], labelling))

    def label() -> None:
        rubric = Rubric(session.entered("rubric", text))
        chosen = session.entered("labeller", name)
        if not (judge and chosen == "judge"):
            visitor.judging = None
            if labeller := learnt if chosen == "learnt" else local_labeller(chosen):
                local = Labelling(labeller, rubric)
                keep(local)
                visitor.change(lambda space: space.relabel_saved(local if saved_text else None))
        # If the judge was chosen only just now, its cost has yet to be seen.
        elif name == "judge" and not (visitor.judging and visitor.judging.running):
            visitor.judging = Judging(with_text, Labelling(judge.labeller(rubric), rubric), keep)

    job = visitor.judging
    if job and job.running:
        _progress(job)
        return
    if job and job.error:
        st.error(show.literal(f"The verdicts are unchanged. {explain(job.error)}"))
    with st.container(horizontal=True):
        st.button(
            Inputs.declared()["labeller"].label,
            type="primary",
            on_click=session.guarded(label),
            disabled=not (with_text or saved_text) or (name == "learnt" and not learnt),
        )
        if relabelled or open_data.workspace.saved_labelling:
            own = Labelling(None, visitor.launch.labelling.rubric)
            back = session.changing(
                lambda space: space.relabel(relabelled, own).relabel_saved(None)
            )
            st.button("Go back to the files' own verdicts", on_click=back)


@st.fragment(run_every=1)
def _progress(job: Judging) -> None:
    if not job.running:
        st.rerun()
    st.progress(job.done / max(job.total, 1), f"The judge has labelled {job.done:,} responses")
    st.button("Stop labelling", on_click=job.stop)


def _exchanges(readings: Sequence[Reading]) -> list[Exchange]:
    tables = [
        found.table for reading in readings if (found := reading.file or reading.parsed) is not None
    ]
    return [exchange for table in tables for exchange in exchanges_of(table)]
