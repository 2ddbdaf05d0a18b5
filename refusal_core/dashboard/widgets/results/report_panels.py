"""The parts of the Report page, and the summary that it shares with the Present page."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from refusal_core.dashboard.handover import Handover
from refusal_core.dashboard.memo import SHARED
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.reproduction import VERDICT_FILE, of_workspace
from refusal_core.dashboard.visitor import framing_to_save
from refusal_core.dashboard.widgets.results import pins, survey_panels
from refusal_core.dashboard.widgets.shell import downloads, filter_bar, session, settings, show
from refusal_core.errors import InputError
from refusal_core.outputs.plain_text import shortened
from refusal_core.reporting.as_html import asset, block_html, slides_html
from refusal_core.reporting.document import Block, Picture, Pictures, Status, Summary, Table
from refusal_core.reporting.figures import Figures, measure
from refusal_core.reporting.files import KINDS, check_kind, to_file
from refusal_core.reporting.reproduction import Reproduction
from refusal_core.reporting.summary import default_title, summarise
from refusal_core.stats.analysis import Analysis
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.wording import listed

_LONGEST_TITLE, _LONGEST_REMARK = 120, 600


def controls(analysis: Analysis) -> None:
    policies, framing, visitor = (
        analysis.dataset.policies,
        session.open_data().framing,
        session.visitor(),
    )

    def kept(field: str) -> dict[str, Any]:
        def keep(text: str) -> None:
            visitor.change(lambda space: space.having(**{field: text}))

        return session.showing(f"report_{field}", getattr(framing, field), keep)

    left, right = st.columns(2, gap="large")
    # What people write may be confidential, so it stays out of the URL.
    left.text_input(
        "Title",
        max_chars=_LONGEST_TITLE,
        placeholder="By default, it names the policies",
        **kept("title"),
    )
    right.text_area(
        "Remark",
        max_chars=_LONGEST_REMARK,
        height=128 if len(policies) > 1 else 68,
        placeholder="Your own words, shown under the conclusion",
        **kept("remark"),
    )
    if len(policies) < 2:
        return
    with left:
        if _one_pair(analysis):
            settings.pair_controls(analysis)
        elif settings.get("with_baseline"):
            settings.baseline_control(analysis, "Every other policy is compared with it.")
        else:
            with st.container(horizontal=True):
                survey_panels.limit_controls()
    if len(policies) > 2:
        with st.container(horizontal=True, gap="large"):
            st.toggle(
                "Compare each with a baseline",
                disabled=_one_pair(analysis),
                **settings.bound("with_baseline"),
            )
            st.toggle("Compare one candidate only", **settings.bound("one_candidate"))


def _one_pair(analysis: Analysis) -> bool:
    return len(analysis.dataset.policies) == 2 or settings.get("one_candidate")


def figures(analysis: Analysis) -> Figures:
    options = settings.comparison_options(analysis)
    if not _one_pair(analysis):
        baseline = options.baseline if settings.get("with_baseline") else None
        options = dataclasses.replace(options, baseline=baseline, candidate=None)
    try:
        with st.spinner("Comparing"):
            return measure(analysis, options, survey_panels.options(analysis))
    except InputError as error:
        st.error(show.literal(explain(error)))
        st.stop()


def reproduction(analysis: Analysis, found: Figures) -> Reproduction:
    return of_workspace(session.open_data(), found, analysis.dataset, filter_bar.where())


def summary(analysis: Analysis, found: Figures) -> Summary:
    return _summariser(analysis, found)()


def _summariser(analysis: Analysis, found: Figures, brief: bool = False) -> Callable[[], Summary]:
    open_data = session.open_data()
    faulty = listed(reading.upload.name for reading in open_data.files if reading.problem)
    notices = [f"Left out, because it could not be loaded: {faulty}."] if faulty else []
    notices += [explain(open_data.study_error)] if open_data.study_error else []
    notices += open_data.threshold_notices
    framing, command = (
        dataclasses.replace(open_data.framing, brief=brief),
        reproduction(analysis, found),
    )
    memo = session.visitor().memo
    inputs = (analysis, found.options, survey_panels.options(analysis), framing, command, notices)
    build = partial(summarise, found, analysis.dataset, framing, command, notices)
    return build if brief else lambda: memo.remember(SHARED, "summary", inputs, build)


def outputs(analysis: Analysis, found: Figures, built: Summary) -> None:
    missing, open_data = [], session.open_data()
    with st.container(horizontal=True):
        if st.button("Present", type="primary", icon=":material/slideshow:"):
            st.switch_page("pages/present.py")
        for suffix, label in KINDS.items():
            try:
                check_kind(suffix)
            except InputError as error:
                missing.append(explain(error))
            else:
                # Named for the policies, since a name is fixed before a typed title arrives.
                _download(label, suffix, lambda: built, default_title(found))
        brief = _summariser(analysis, found, brief=True)
        _download("One page", "html", brief, f"{default_title(found)} in brief")
        if VERDICT_FILE in reproduction(analysis, found).arguments:
            dataset = analysis.dataset
            st.download_button(
                VERDICT_FILE,
                lambda: to_csv(with_records(dataset.table, analysis.records())),
                VERDICT_FILE,
                help="The appendix's command reads this file. It holds every response, unsafe "
                "ones too.",
                on_click="ignore",
                icon=":material/download:",
            )
        if open_data.state and framing_to_save(open_data) != open_data.state.framing:
            st.button(
                "Save in the study",
                icon=":material/save:",
                help="The title, the remark and the pins, for everyone who opens the study.",
                on_click=session.guarded(session.visitor().save_framing),
            )
    show.caption(*missing)


def _download(label: str, suffix: str, build: Callable[[], Summary], name: str) -> None:
    notes = session.window().notes
    latest: Handover[Callable[[], Summary]] = notes.setdefault(("report", label), Handover())
    latest.offer(build)
    st.download_button(
        label,
        lambda: to_file(latest.take()(), suffix),
        downloads.file_name(name, suffix),
        key=f"report-{label}",
        on_click=latest.click,
        icon=":material/download:",
    )


def pinned(analysis: Analysis, found: Figures) -> None:
    open_data = session.open_data()
    if not open_data.pins:
        show.caption(
            "No examples are pinned. To add one, open a response on the Responses, Categories or "
            "Compare page and choose “Pin for the report”."
        )
        return
    with st.expander(f"Pinned examples ({len(open_data.pins)})", expanded=True):
        for kept, pin in open_data.pins.items():
            shown = pin.policy in found.policies and pin.find(analysis.dataset.table) is not None
            about = f"{pin.policy}, {pin.expected} prompt" + (
                "" if shown else " (not in this report)"
            )
            with st.container(horizontal=True, vertical_alignment="center"):
                unpin = session.deliberate(pins.pinning(open_data, kept, wanted=False))
                st.button("Unpin", f"unpin-{hash(kept)}", on_click=unpin, size="small")
                show.text(shortened(pin.prompt or pin.prompt_id, 100), about)


def preview(built: Summary) -> None:
    st.html(f"<style>{asset('blocks.css')}.report > * {{ margin-block: 0 !important; }}</style>")
    with st.container(border=True):
        st.subheader(show.literal(built.title), anchor=False)
        show.caption(built.subtitle)
        _blocks(built, built.conclusion)
        for section in built.sections:
            with st.expander(show.literal(section.heading)):
                _blocks(built, section.blocks)
        with st.expander("Appendix"):
            for section in built.appendix:
                st.subheader(section.heading, anchor=False)
                _blocks(built, section.blocks)


def _drawn(built: Summary, picture: Picture) -> str:
    drawn: dict[Picture, str] = session.visitor().memo.remember(SHARED, "pictures", built, dict)
    if picture not in drawn:
        drawn[picture] = block_html(Pictures((picture,)))
    return drawn[picture]


def slides(built: Summary) -> str:
    return session.visitor().memo.remember(SHARED, "slides", built, partial(slides_html, built))


def _blocks(built: Summary, blocks: tuple[Block, ...]) -> None:
    for block in blocks:
        if isinstance(block, Pictures):
            for column, picture in zip(
                st.columns(len(block.pictures)), block.pictures, strict=True
            ):
                with column.container(gap=None):
                    st.html(_drawn(built, picture))
                    downloads.chart(picture.chart, picture.name)
        elif isinstance(block, Table):
            with st.container(gap=None):
                st.html(block_html(block))
                downloads.table(block.frame.map(_for_a_spreadsheet), block.name)
        else:
            st.html(block_html(block))


def _for_a_spreadsheet(cell: object) -> object:
    return cell.word if isinstance(cell, Status) else cell
