"""What every page has: the sidebar, and a heading that names the data."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

import streamlit as st

from refusal_core.charts.theme import Colours, policy_colours
from refusal_core.dashboard.widgets import settings, show
from refusal_core.dashboard.workspace import LAUNCH, SAMPLES, Workspace
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.outputs import review_sentences
from refusal_core.readers.source import Source
from refusal_core.stats.analysis import Analysis
from refusal_core.table.wording import count, listed

DATA_PAGE = "pages/data.py"
_HEADLINE_SAYS_IF_CHECKED = ("Overview", "Compare")


def workspace() -> Workspace:
    """This visitor's own: nothing in it is shared with another."""
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace(LAUNCH)
    found: Workspace = st.session_state["workspace"]
    return found


def uploader(place: str, label: str) -> None:
    # A new key after each upload empties the widget, so that the workspace alone holds files.
    key = f"{place}-upload-{st.session_state.get('uploads_taken', 0)}"

    def take() -> None:
        workspace().add(Source(file.name, file.getvalue()) for file in st.session_state[key])
        st.session_state["uploads_taken"] = st.session_state.get("uploads_taken", 0) + 1

    explanation = "Verdicts or responses, as CSV, TSV, JSON, JSON Lines, Parquet or xlsx."
    st.file_uploader(label, accept_multiple_files=True, key=key, on_change=take, help=explanation)


def _label_with_progress(labeller: Labeller, exchanges: Sequence[Exchange]) -> Iterator[Label]:
    total = len(exchanges)
    bar = st.progress(0.0, f"Labelling {total:,} responses")
    try:
        for done, label in enumerate(labeller.label(exchanges), 1):
            if done % max(total // 100, 1) == 0:
                bar.progress(done / total, f"Labelled {done:,} of {total:,} responses")
            yield label
    finally:
        bar.empty()


def sidebar() -> None:
    st.html(show.STYLE)
    with st.sidebar:
        uploader("sidebar", "Upload your results")
        if not workspace().uploads and not (LAUNCH.study and LAUNCH.study.state()):
            workspace().sample = st.selectbox(
                "Sample data",
                list(SAMPLES),
                format_func=SAMPLES.__getitem__,
                **settings.url_bound("sample"),
            )
    with st.container(key="reading"), st.spinner("Reading the files"):
        dataset = workspace().refresh(_label_with_progress)
    settings.carry(dataset.policies if dataset else ())
    with st.sidebar.expander("Scoring"):
        settings.scoring_controls()


def current() -> Analysis | None:
    return workspace().analysis(settings.scoring())


def heading(title: str) -> Analysis | None:
    """The title, the data's name, and whatever must be said wherever its figures show."""
    st.title(title)
    analysis = current()
    if analysis is None:
        return None
    dataset = analysis.dataset
    names = listed((PurePath(file.name).name for file in dataset.files), most=8)
    space = workspace()
    source = f"sample data, {SAMPLES[space.sample].lower()}" if space.on_sample else names
    if space.saved_policies:
        source = space.study_path.name
        source += ", and unsaved files" if space.unsaved_policies else ""
    policies = "1 policy" if len(dataset.policies) == 1 else f"{len(dataset.policies)} policies"
    show.caption(
        f"Showing {source}: {policies}, {count(len(dataset.table), 'response')}.",
        "" if title in _HEADLINE_SAYS_IF_CHECKED else _whether_checked(analysis),
    )
    replace = ["Upload your own results in the sidebar to replace it."] if space.on_sample else []
    notices(*dataset.notices, *replace)
    return analysis


def notices(*sentences: str) -> None:
    if sentences:
        st.info(show.literal(" ".join(sentences)), icon=":material/science:")


def _whether_checked(analysis: Analysis) -> str:
    if analysis.dataset.review is None or analysis.dataset.review.labels.empty:
        return review_sentences.UNCHECKED
    checked = review_sentences.status(*analysis.evaluate(settings.binning()).policies)
    return f"{checked} This page shows the automatic labels, uncorrected."


def begin(title: str) -> Analysis:
    """Open a page of results, or stop with what to do next."""
    analysis = heading(title)
    if faulty := [(upload, upload.problem) for upload in workspace().uploads if upload.problem]:
        others = listed(PurePath(upload.source.name).name for upload, _ in faulty[1:])
        problem = f"Not loaded: {faulty[0][1].cause}" + (f" Also: {others}." if others else "")
        st.warning(show.literal(problem), icon=":material/warning:")
    if faulty or analysis is None:
        label = "Settle it on the Data page" if faulty else "Add files on the Data page"
        st.page_link(DATA_PAGE, label=label, icon=":material/arrow_forward:")
    if analysis is None:
        st.stop()
    return analysis


def colours(analysis: Analysis) -> Colours:
    return policy_colours(analysis.dataset.policies)


def stop_with_hint(message: str) -> None:
    """Stop a page that this data cannot fill, saying what would."""
    st.info(show.literal(message), icon=":material/info:")
    st.page_link(DATA_PAGE, label="Go to the Data page", icon=":material/arrow_forward:")
    st.stop()
