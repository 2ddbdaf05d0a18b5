"""Teach the offline labeller on the Review page, and take a learnt labeller on the Data page."""

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import Text
from refusal_core.answers.learn import Lesson
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.widgets.shell import downloads, page, session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.errors import InputError
from refusal_core.labellers.base import Labeller
from refusal_core.labellers.labelling import Labelling
from refusal_core.labellers.learnt import MAX_BYTES, parse_learnt
from refusal_core.table.dataset import Dataset


def teach(analysis: Analysis) -> None:
    st.header("Teach the labeller")
    notes, open_data = session.window().notes, session.open_data()
    if st.button("Learn from these labels", icon=":material/school:"):
        try:
            with st.spinner("Learning"):
                notes["learning"] = open_data.row_order, page.ask(Lesson, analysis)
        except InputError as error:
            notes.pop("learning", None)
            show.alert("info", explain(error))
    learnt_on, learning = notes.get("learning", (None, None))
    if learning and learnt_on == open_data.row_order:
        _outcome(learning, analysis.dataset)
    else:
        show.caption("It adapts the offline labeller to your labels and fixes, on this machine.")


def _outcome(lesson: Lesson, dataset: Dataset) -> None:
    show.blocks(Text(lesson.summary), *lesson.details())
    if not lesson.figures.learnt:
        return
    labeller, visitor = lesson.figures.labeller, session.visitor()
    labelling = Labelling(labeller, visitor.launch.labelling.rubric)
    with_text = [reading.upload.id for reading in session.open_data().with_text]
    in_use = any(record.labeller == labeller.name for record in dataset.records.values())

    def use(space: Workspace) -> Workspace:
        return space.relabel(with_text, labelling).relabel_saved(labelling)

    with st.container(horizontal=True):
        st.button(
            "It is in use" if in_use else "Label all responses with it",
            type="primary",
            on_click=session.changing(use),
            disabled=in_use,
        )
        about = "The Data page takes this file, so keep it for later visits."
        downloads.button("Download it", labeller.layer.to_bytes, "labeller.json", help=about)


def uploaded() -> Labeller | None:
    """Ask for a learnt labeller's file."""
    file = st.file_uploader(
        "The file that you downloaded from Review",
        "json",
        width=420,
        max_upload_size=MAX_BYTES // 10**6,
    )
    return parse_learnt(file.getvalue(), file.name) if file else None
