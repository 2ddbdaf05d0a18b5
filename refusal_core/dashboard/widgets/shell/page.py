"""What every page has: the sidebar, and a heading with the data's caveats."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, NoReturn

import streamlit as st

from refusal_core.answers.asking import Analysis, Asked, analyse
from refusal_core.answers.attacks.answer import Attacks
from refusal_core.answers.blocks import Text, Tone
from refusal_core.answers.caveats import badges, grave_notices
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.history import History
from refusal_core.answers.threshold import guards_among
from refusal_core.charts.theme import Colours, policy_colours
from refusal_core.dashboard import launch
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.visitor_registry import HOURS_KEPT
from refusal_core.dashboard.widgets.data import unused_corrections, uploading
from refusal_core.dashboard.widgets.shell import (
    controls,
    filter_bar,
    session,
    settings,
    show,
)
from refusal_core.dashboard.workspace import Workspace
from refusal_core.errors import InputError
from refusal_core.options.asked import Options
from refusal_core.options.scoring import Scoring
from refusal_core.table.dataset import Origin
from refusal_core.table.records import RunRecord
from refusal_core.table.wording import count, listed

_BADGE_ICONS: dict[Tone, str] = {
    "good": "check",
    "neutral": "help",
    "mixed": "info",
    "bad": "block",
}
_GONE = (
    "The files that this page showed are not here. They are kept for one browser, until "
    f"{HOURS_KEPT} hours after their last use or until the server stops or runs short of room. "
    "Upload them again, or open their study."
)


@contextmanager
def messages() -> Iterator[None]:
    """Bad input gives a message, wherever it comes to light. A fragment needs its own."""
    try:
        yield
    except InputError as error:
        show.problem(error)


def with_something_to_show() -> set[str]:
    """Which of the pages that need a special kind of data have it."""
    try:
        analysis = current(whole=True)
    except InputError:
        return set()  # The page says what is wrong, under its title.
    if analysis is None:
        return set()
    results = ask(Evaluation, analysis).figures
    has = {
        "attacks": Attacks.applies(results),
        "guard": bool(guards_among(analysis)),
        "stability": any(result.runs > 1 or result.has_samples for result in results),
        "history": History.applies(analysis, options(analysis)),
    }
    return {name for name, shown in has.items() if shown}


def sidebar() -> None:
    st.html(show.STYLE)
    window = session.window()
    window.sample = None if settings.get("data") else settings.get("sample")
    with st.sidebar:
        uploading.uploader("sidebar", "Upload your results")
        samples = st.container()
    with st.container(key="reading"), st.spinner("Reading the files"):
        open_data = session.open_data()
    # The address says that it was made with the visitor's own data, so that no reload, restart
    # or other browser can show simulated figures in their place.
    if open_data.has_own_data and not _is_lost():
        settings.setter("data")("own" if session.visitor().has_work else "given")
    filter_bar.follow(open_data)
    settings.write_address(open_data)
    if open_data.sample:
        with samples:
            controls.draw("sample")
    with st.sidebar.expander("Scoring"):
        controls.scoring(open_data.dataset)


def _is_lost() -> bool:
    return settings.get("data") == "own" and not session.visitor().had_data


def current(*, whole: bool = False) -> Analysis | None:
    """The one place where the visitor's data and settings become the figures of every page.

    `whole` is for pages that manage the data, to which the filter bar does not apply.
    """
    open_data = session.open_data()
    if (dataset := open_data.dataset) is None:
        return None
    given = settings.options(dataset)
    asked = Options(**vars(given.part(Scoring)), where=given.where)
    if whole:
        asked = dataclasses.replace(asked, where=(), by=Scoring.by, stack=False)
    origin = Origin(teams_rules=launch.given().reading_rules if open_data.files else ())
    return session.remembered(
        "analysis",
        (dataset, asked),
        lambda: analyse(dataclasses.replace(dataset, origin=origin), asked),
    )


def options(analysis: Analysis, **changes: Any) -> Options:
    return dataclasses.replace(
        settings.options(analysis.dataset), **vars(analysis.scoring) | changes
    )


def ask(question: type[Asked], analysis: Analysis, **changes: Any) -> Asked:
    return question.ask(analysis, options(analysis, **changes))


def heading(title: str, *, whole: bool = True) -> Analysis | None:
    """The title, and whatever must be said wherever the figures show."""
    open_data = session.open_data()
    session.window().filter = "" if whole else filter_bar.stated()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title)
        if open_data.dataset and not whole:
            filter_bar.controls(open_data.dataset)
    # In a box that is always there, so that a message moves nothing else on the page.
    with st.container(key="trouble"):
        trouble()
        _absence(open_data)
        unused_corrections.offers(open_data)
        if open_data.dataset and not whole:
            filter_bar.chips()
    analysis = current(whole=whole)
    if analysis is None:
        return None
    pair_only = title == "Compare" and len(analysis.dataset.policies) > 1
    _badges(analysis, settings.pair(analysis) if pair_only else analysis.dataset.policies)
    if title != "Guard" and not analysis.scoring.stack:
        show.caption(*open_data.threshold_notices)
    return analysis


def _badges(analysis: Analysis, policies: Sequence[str]) -> None:
    open_data, dataset = session.open_data(), analysis.dataset
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="badges"):
        for caveat in badges(analysis, policies, options(analysis)):
            if caveat.kind == "noise" and session.window().page == "History":
                continue  # A history takes its own floor from the builds' scatter.
            with st.popover(
                show.literal(caveat.label),
                icon=f":material/{_BADGE_ICONS[caveat.tone]}:",
                key=f"badge-{caveat.tone}-{caveat.kind}",
            ):
                show.blocks(Text(caveat.detail))
                if caveat.kind == "simulated" and open_data.sample:
                    show.text("Upload your own results in the sidebar to replace it.")
                if caveat.kind == "people" and not open_data.sample:
                    _offer_peoples_verdicts({p: dataset.records[p] for p in policies})
        number = len(dataset.policies)
        policies_of = f"{number} {'policy' if number == 1 else 'policies'}"
        st.caption(
            f"{policies_of}, {count(len(dataset.table), 'response')}",
            help=None if open_data.sample else show.literal(f"From {_source(open_data)}."),
            width="content",
        )
    show.alert("warning", grave_notices(analysis))


def _source(open_data: OpenData) -> str:
    if open_data.study and open_data.state:
        return open_data.study.path.name + (", and unsaved files" if open_data.unsaved else "")
    files = open_data.dataset.files if open_data.dataset else ()
    return listed((PurePath(file.name).name for file in files), most=8)


def _offer_peoples_verdicts(records: Mapping[str, RunRecord]) -> None:
    """Only where the verdicts came with the files."""
    unknown = (name for name, r in records.items() if not (r.labeller_kinds or r.by_people))
    if ids := session.open_data().ids(*unknown):
        st.button(
            "People gave these verdicts",
            help="To say it of only some policies, or to take it back, go to the Data page.",
            on_click=session.changing(Workspace.describe, ids, RunRecord(by_people=True)),
        )


def trouble() -> None:
    window = session.window()
    if window.trouble:
        message = f"Not done. {window.trouble}"
        show.alert("error", message)
        # The page may be scrolled far from its top.
        st.toast(show.literal(message), icon=":material/error:")
        window.trouble = ""


def _absence(open_data: OpenData) -> None:
    """Say why there is less to show than there was."""
    visitor = session.visitor()
    if open_data.relabel_error:
        show.problem(open_data.relabel_error, "The study keeps its own verdicts.")
    if open_data.checks_error:
        show.problem(open_data.checks_error, "People's labels are not in use.")
    if open_data.study_error:
        show.problem(open_data.study_error)
        st.button("Close the study", on_click=session.guarded(visitor.open_study, None))
    elif open_data.has_own_data and _is_lost():
        show.alert("warning", f"{_GONE} This shows only what the server started with.")
        st.button("Go on without them", on_click=settings.setter("data"), args=("given",))
    elif not open_data.has_own_data and not open_data.sample:
        if open_data.study and not _is_lost():
            show.alert("info", "The study has no responses yet. Upload some in the sidebar.")
        elif visitor.had_data:
            show.alert("info", "No files are open. Upload some in the sidebar.")
        else:
            show.alert("warning", _GONE)
        st.button("Show the sample data", on_click=settings.setter("data"), args=("",))
    elif open_data.dataset is None and not any(reading.problem for reading in open_data.files):
        show.alert("info", "Every policy has been removed, so there is nothing to show.")
        st.button("Restore the policies", on_click=session.changing(Workspace.restore_names))


def begin(title: str) -> Analysis:
    """Open a page of results, or stop with what to do next."""
    analysis, files = heading(title, whole=False), session.open_data().files
    for reading in files:
        uploading.replacement(reading, dismissible=True)
    if faulty := [(each.upload.name, each.problem) for each in files if each.problem]:
        others = listed(name for name, _ in faulty[1:])
        problem = f"Not loaded: {faulty[0][1].cause}" + (f" Also: {others}." if others else "")
        show.alert("warning", problem)
    if faulty or analysis is None:
        label = "Settle it on the Data page" if faulty else "Add files on the Data page"
        link("data", label)
    if analysis is None:
        st.stop()
    return analysis


def colours(analysis: Analysis) -> Colours:
    return policy_colours(analysis.dataset.policies)


def stop_with_hint(message: str) -> NoReturn:
    """Stop a page that this data cannot fill, saying what would."""
    show.alert("info", message)
    link("data", "Go to the Data page")
    st.stop()


def link(page: str, label: str) -> None:
    st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")
