"""The labeller's doubt: a link to the doubtful responses, and a way to send them to the judge."""

import dataclasses

import streamlit as st

from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.shared.doubt import DOUBT_MEANING
from refusal_core.dashboard.judging import Judged, Judging
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.errors import InputError
from refusal_core.labellers.cost import cost_sentence
from refusal_core.labellers.labelling import Labelling, exchanges_of
from refusal_core.labellers.offline.labeller import OfflineLabeller
from refusal_core.labellers.second_opinion import SECOND_OPINION
from refusal_core.table.terms import SURE_ENOUGH
from refusal_core.table.wording import count

ONLY_DOUBTFUL = "doubtful"
"""The Responses page's switch, in its address."""


def link(evaluation: Evaluation) -> None:
    """To these policies' doubtful responses, if they have any."""
    results = evaluation.figures
    if total := sum(sum((result.doubtful or {}).values()) for result in results):
        st.page_link(
            "pages/responses.py",
            label=f"List the {count(total, 'doubtful response')}, least sure first",
            icon=":material/help:",
            help=DOUBT_MEANING,
            query_params={ONLY_DOUBTFUL: "true", "policy": [result.policy for result in results]},
        )


def second_opinion() -> None:
    """Offer the judge, if one was named at launch, for the files that `offline` labelled."""
    visitor = session.visitor()
    judge, job = visitor.launch.judge, visitor.judging
    files = [reading for reading in session.open_data().files if _is_offlines(reading)]
    notes = session.window().notes
    if job and job.running:
        _waiting(job)
        return
    # A quick judge can finish after this run has read the verdicts.
    if notes.pop("judge asked", False):
        st.rerun()
    if job and job.error:
        st.error(show.literal(f"The verdicts are unchanged. {explain(job.error)}"))
    if not (judge and files) or not st.toggle("Ask the judge about them"):
        return
    rubric, own = files[0].upload.labelling.rubric, files[0].upload.labelling.labeller
    first = own if isinstance(own, OfflineLabeller) else None
    labeller = dataclasses.replace(judge, unsure=SURE_ENOUGH).labeller(rubric, first)
    exchanges = [each for r in files if r.file for each in exchanges_of(r.file.table)]
    show.text(
        f"{cost_sentence(labeller, exchanges)} Prompts and responses will be sent to "
        f"{judge.endpoint.host}."
    )
    show.caption(
        "Whatever the filters, it gets each response outside a study that the labeller was unsure "
        "of or could not read."
    )

    def keep(labelling: Labelling) -> None:
        _refuse_silence(labelling)
        visitor.change(lambda space: space.relabel([r.upload.id for r in files], labelling))

    def send() -> None:
        if not (visitor.judging and visitor.judging.running):
            notes["judge asked"] = True
            visitor.judging = Judging(files, Labelling(labeller, rubric), keep)

    st.button("Send to the judge", type="primary", on_click=send)


def _refuse_silence(labelling: Labelling) -> None:
    """A judge that is down must not turn every doubtful verdict into an unscored one."""
    labels = labelling.labeller.labels.values() if isinstance(labelling.labeller, Judged) else ()
    asked = [label for label in labels if label.reason.startswith(SECOND_OPINION)]
    if asked and all(label.verdict == "unscored" for label in asked):
        why = asked[0].reason.removeprefix(SECOND_OPINION).rstrip(".")
        raise InputError(
            f"The judge gave no verdict at all: {why}.", remedy="Check its server, then try again."
        )


def _is_offlines(reading: Reading) -> bool:
    names = (
        [record.labeller or "" for record in reading.file.records.values()] if reading.file else []
    )
    return bool(names) and all(name.startswith("offline/") and "@" not in name for name in names)


@st.fragment(run_every=1)
def _waiting(job: Judging) -> None:
    if not job.running:
        st.rerun()
    st.progress(job.done / max(job.total, 1), "The judge is giving its second opinion")
    st.button("Stop", on_click=job.stop)
