"""Label the responses afresh, or only ask the judge about the doubtful ones."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import partial

import streamlit as st

from refusal_core.dashboard.judging import Judging
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.widgets.data import learning
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.errors import InputError
from refusal_core.labellers.base import Labeller
from refusal_core.labellers.cost import cost_sentence
from refusal_core.labellers.labelling import Labelling, every_exchange, rows_to_label
from refusal_core.labellers.offline.labeller import OfflineLabeller
from refusal_core.labellers.registry import LOCAL_LABELLERS, local_labeller
from refusal_core.labellers.rubric import Rubric
from refusal_core.labellers.setup import JudgeSetup
from refusal_core.options.reading import Inputs
from refusal_core.table.dataset import Dataset
from refusal_core.table.records import RunRecord
from refusal_core.table.terms import SURE_ENOUGH

_FOR_THIS_VISIT = "A study's runs are relabelled for this visit only."
_DESCRIPTIONS = {name: kind.description for name, kind in LOCAL_LABELLERS.items()} | {
    "learnt": "Learnt: offline, taught by your labels",
    "judge": "Judge: the model named at launch",
}


def labelling(open_data: OpenData) -> None:
    visitor, with_text = session.visitor(), open_data.with_text
    relabelled = [r.upload.id for r in open_data.files if r.upload.labelling.labeller]
    saved = open_data.saved_with_text
    if not (with_text or relabelled or saved):
        show.caption("These files have no response text to label.")
        return
    judge = visitor.launch.judge
    show.caption(
        "Responses with no verdicts are labelled on upload. Labelling every file alike, in place "
        "of the verdicts that they came with, makes them comparable.",
        "" if judge else "To use a model as judge, name its endpoint when you start the app.",
        _FOR_THIS_VISIT if saved else "",
    )
    names = [*LOCAL_LABELLERS, "learnt", *(["judge"] if judge else [])]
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
            _cost(judge, judge.labeller(Rubric(text)), with_text, saved)
    except InputError as error:
        show.problem(error)
        return

    def label() -> None:
        rubric = Rubric(session.entered("rubric", text))
        chosen = session.entered("labeller", name)
        if not (judge and chosen == "judge"):
            visitor.judging = None
            if labeller := learnt if chosen == "learnt" else local_labeller(chosen):
                local, ids = Labelling(labeller, rubric), [r.upload.id for r in with_text]
                anew = local if saved else None
                visitor.change(lambda space: space.relabel(ids, local).relabel_saved(anew))
        # If the judge was chosen only just now, its cost has yet to be seen.
        elif name == "judge":
            visitor.ask_judge(with_text, saved, Labelling(judge.labeller(rubric), rubric))

    if _judge_is_at_work():
        return
    with st.container(horizontal=True):
        st.button(
            Inputs.declared()["labeller"].label,
            type="primary",
            on_click=session.guarded(label),
            disabled=not (with_text or saved) or (name == "learnt" and not learnt),
        )
        if relabelled or open_data.workspace.saved_labelling:
            own = Labelling(None, visitor.launch.labelling.rubric)
            back = session.changing(
                lambda space: space.relabel(relabelled, own).relabel_saved(None)
            )
            st.button("Go back to the files' own verdicts", on_click=back)


def second_opinion() -> None:
    """Offer the judge, if one was named at launch, for whatever `offline` labelled."""
    visitor, open_data = session.visitor(), session.open_data()
    judge = visitor.launch.judge
    files = [r for r in open_data.files if r.file and _is_offlines(r.file.records.values())]
    saved, records = (
        open_data.saved_with_text,
        open_data.dataset.records if open_data.dataset else {},
    )
    if not _is_offlines(records[policy] for policy in open_data.saved_policies):
        saved = None
    if _judge_is_at_work() or not (judge and (files or saved)):
        return
    if not st.toggle("Ask the judge about them"):
        return
    own = files[0].upload.labelling if files else open_data.workspace.saved_labelling
    own = own or visitor.launch.labelling
    first = own.labeller if isinstance(own.labeller, OfflineLabeller) else None
    labeller = dataclasses.replace(judge, unsure=SURE_ENOUGH).labeller(own.rubric, first)
    _cost(judge, labeller, files, saved)
    show.caption(
        "Whatever the filters, it gets each response that the labeller was unsure of or could not "
        "read.",
        _FOR_THIS_VISIT if saved else "",
    )
    send = partial(visitor.ask_judge, files, saved, Labelling(labeller, own.rubric))
    st.button("Send to the judge", type="primary", on_click=send)


def _is_offlines(records: Iterable[RunRecord]) -> bool:
    names = [record.labeller or "" for record in records]
    return bool(names) and all(name.startswith("offline/") and "@" not in name for name in names)


def _judge_is_at_work() -> bool:
    """Show how far it is, or why it failed."""
    job = session.visitor().judging
    if job and job.running:
        _progress(job)
        return True
    # A quick judge can finish after this run has read the verdicts.
    if job and session.window().notes.get("judged") is not job:
        session.window().notes["judged"] = job
        st.rerun()
    if job and job.error:
        show.problem(job.error, "The verdicts are unchanged.")
    return False


@st.fragment(run_every=1)
def _progress(job: Judging) -> None:
    if not job.running:
        st.rerun()
    st.progress(job.done / max(job.total, 1), f"The judge has labelled {job.done:,} responses")
    st.button("Stop labelling", on_click=job.stop)


def _cost(
    judge: JudgeSetup, labeller: Labeller, files: Sequence[Reading], saved: Dataset | None
) -> None:
    tables = [found.table for reading in files if (found := reading.file or reading.parsed)]
    tables += [rows_to_label(saved)] if saved else []
    cost = cost_sentence(labeller, [each for table in tables for each in every_exchange(table)])
    show.text(f"{cost} Prompts and responses will be sent to {judge.endpoint.host}.")
