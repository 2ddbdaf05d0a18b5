"""The parts of the Report page, and the summary that it shares with the Present page."""

import dataclasses
from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.reproduction import VERDICT_FILE, of_workspace
from refusal_core.dashboard.widgets import downloads, page, pins, settings, show
from refusal_core.errors import InputError
from refusal_core.outputs.plain_text import shortened
from refusal_core.reporting.as_html import asset, block_html
from refusal_core.reporting.document import Block, Pictures, Status, Summary, Table
from refusal_core.reporting.figures import Figures, measure
from refusal_core.reporting.files import KINDS, check_kind, to_file
from refusal_core.reporting.reproduction import Reproduction
from refusal_core.reporting.summary import Framing, summarise
from refusal_core.stats.analysis import Analysis
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.wording import listed

_LONGEST_TITLE, _LONGEST_REMARK = 120, 600


def controls(analysis: Analysis) -> None:
    policies = analysis.dataset.policies
    left, right = st.columns(2, gap="large")
    # What people write may be confidential, so it stays out of the URL.
    left.text_input(
        "Title",
        max_chars=_LONGEST_TITLE,
        placeholder="By default, it names the policies",
        key="report_title",
        persist_state="session",
    )
    right.text_area(
        "Remark",
        max_chars=_LONGEST_REMARK,
        height=143 if len(policies) > 1 else 68,
        placeholder="Your own words, shown under the conclusion",
        key="report_remark",
        persist_state="session",
    )
    if len(policies) < 2:
        return
    with left:
        if _one_pair(analysis):
            settings.pair_controls(analysis)
        else:
            explanation = "Every other policy is compared with it."
            st.selectbox("Baseline", policies, help=explanation, key="baseline")
        if len(policies) > 2:
            st.toggle("Compare one candidate only", key="one_candidate")


def _one_pair(analysis: Analysis) -> bool:
    return len(analysis.dataset.policies) == 2 or st.session_state.get("one_candidate", False)


def figures(analysis: Analysis) -> Figures:
    options = settings.comparison_options(analysis)
    if not _one_pair(analysis):
        options = dataclasses.replace(options, candidate=None)
    try:
        with st.spinner("Comparing"):
            return measure(analysis, options)
    except InputError as error:
        st.error(show.literal(explain(error)))
        st.stop()


def reproduction(analysis: Analysis, found: Figures) -> Reproduction:
    return of_workspace(page.workspace(), found, analysis.dataset)


def summary(analysis: Analysis, found: Figures) -> Summary:
    state = st.session_state
    framing = Framing(
        state.get("report_title", ""), state.get("report_remark", ""), tuple(pins.pinned())
    )
    faulty = listed(PurePath(u.source.name).name for u in page.workspace().uploads if u.problem)
    notices = [f"Left out, because it could not be loaded: {faulty}."] if faulty else []
    return summarise(found, analysis.dataset, framing, reproduction(analysis, found), notices)


def outputs(analysis: Analysis, found: Figures, built: Summary) -> None:
    missing = []
    with st.container(horizontal=True):
        if st.button("Present", type="primary", icon=":material/slideshow:"):
            st.switch_page("pages/present.py")
        for suffix, label in KINDS.items():
            try:
                check_kind(suffix)
            except InputError as error:
                missing.append(explain(error))
            else:
                name = downloads.file_name(built.title, suffix)
                _download(label, partial(to_file, built, suffix), name)
        if VERDICT_FILE in reproduction(analysis, found).arguments:
            dataset = analysis.dataset
            _download(
                VERDICT_FILE,
                lambda: to_csv(with_records(dataset.table, analysis.records())),
                VERDICT_FILE,
                "The appendix's command reads this file. It holds every response, unsafe ones too.",
            )
    show.caption(*missing)


def _download(label: str, write: Callable[[], bytes], name: str, about: str | None = None) -> None:
    st.download_button(
        label, write, name, help=about, on_click="ignore", icon=":material/download:"
    )


def pinned(analysis: Analysis, found: Figures) -> None:
    if not pins.pinned():
        show.caption(
            "No examples are pinned. To add one, open a response on the Responses, Categories or "
            "Compare page and choose “Pin for the report”."
        )
        return
    with st.expander(f"Pinned examples ({len(pins.pinned())})", expanded=True):
        for at, pin in enumerate(pins.pinned()):
            shown = pin.policy in found.policies and pin.find(analysis.dataset.table) is not None
            about = f"{pin.policy}, {pin.expected} prompt" + (
                "" if shown else " (not in this report)"
            )
            with st.container(horizontal=True, vertical_alignment="center"):
                key = f"unpin-{at}-{hash(pin)}"
                st.button("Unpin", key, on_click=pins.toggle, args=(pin,), size="small")
                show.text(shortened(pin.prompt or pin.prompt_id, 100), about)


def preview(built: Summary) -> None:
    st.html(f"<style>{asset('blocks.css')}.report > * {{ margin-block: 0 !important; }}</style>")
    with st.container(border=True):
        st.subheader(show.literal(built.title), anchor=False)
        show.caption(built.subtitle)
        _blocks(built.conclusion)
        for section in built.sections:
            st.subheader(section.heading, anchor=False)
            _blocks(section.blocks)
        with st.expander("Appendix"):
            for section in built.appendix:
                st.subheader(section.heading, anchor=False)
                _blocks(section.blocks)


def _blocks(blocks: tuple[Block, ...]) -> None:
    for block in blocks:
        if isinstance(block, Pictures):
            for column, picture in zip(
                st.columns(len(block.pictures)), block.pictures, strict=True
            ):
                with column.container(gap=None):
                    st.html(block_html(Pictures((picture,))))
                    downloads.chart(picture.chart, picture.name)
        elif isinstance(block, Table):
            with st.container(gap=None):
                st.html(block_html(block))
                downloads.table(block.frame.map(_for_a_spreadsheet), block.name)
        else:
            st.html(block_html(block))


def _for_a_spreadsheet(cell: object) -> object:
    return cell.word if isinstance(cell, Status) else cell
