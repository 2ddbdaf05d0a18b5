"""The parts of the Report page, and the summary that it shares with the Present page."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import Block, Document, Picture, Pictures, Table
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.reproduction import VERDICT_FILE, reproduction
from refusal_core.dashboard.visitor import framing_to_save
from refusal_core.dashboard.widgets.data.unused_corrections import set_aside_sentence
from refusal_core.dashboard.widgets.results import correcting
from refusal_core.dashboard.widgets.shell import (
    controls,
    downloads,
    page,
    session,
    settings,
    show,
)
from refusal_core.dashboard.workspace import Workspace
from refusal_core.errors import InputError
from refusal_core.formatting.plain_text import shortened
from refusal_core.options.asked import Presenting
from refusal_core.render.as_html import asset, block_html, slides_html
from refusal_core.render.files import KINDS, to_file
from refusal_core.reporting.findings import Findings
from refusal_core.reporting.summary import summarise
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.wording import listed

_LONGEST_TITLE, _LONGEST_REMARK = 120, 600


def framing_controls(analysis: Analysis) -> None:
    open_data = session.open_data()
    policies, framing, files = analysis.dataset.policies, open_data.framing, open_data.file_hashes

    def kept(field: str) -> dict[str, Any]:
        now = getattr(framing, field)
        edit = session.editing(f"report_{field}", now, lambda s, t: s.write(files, **{field: t}))
        return {"value": now, **edit}

    if words := open_data.words_set_aside:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            quoted = listed(f"“{shortened(each, 60)}”" for each in words)
            show.text(f"Not in this report, because you wrote it about other data: {quoted}.")
            use = session.changing(lambda space: space.having(written_for=files))
            st.button("Use it here", on_click=use, size="small")
            st.button("Clear it", on_click=session.changing(Workspace.write, files), size="small")

    left, right = st.columns(2, gap="large")
    # What people write may be confidential, so it stays out of the URL.
    declared = Presenting.declared()
    left.text_input(
        declared["title"].label,
        max_chars=_LONGEST_TITLE,
        placeholder=declared["title"].help,
        **kept("title"),
    )
    right.text_area(
        declared["remark"].label,
        max_chars=_LONGEST_REMARK,
        height=128 if len(policies) > 1 else 68,
        placeholder=declared["remark"].help,
        **kept("remark"),
    )
    with left:
        if len(policies) > 1 and _one_pair(analysis):
            controls.pair(analysis)
        elif len(policies) > 1 and settings.get("with_baseline"):
            controls.policy("baseline", policies, settings.pair(analysis)[0])
    controls.release_rules()
    if len(policies) > 2:
        with st.container(horizontal=True, gap="large"):
            controls.draw("with_baseline", disabled=_one_pair(analysis))
            controls.draw("one_candidate")


def _one_pair(analysis: Analysis) -> bool:
    return len(analysis.dataset.policies) == 2 or settings.get("one_candidate")


def findings(analysis: Analysis) -> Findings:
    options = page.options(analysis)
    if not _one_pair(analysis):
        baseline = options.baseline if settings.get("with_baseline") else None
        options = dataclasses.replace(options, baseline=baseline, candidate=None)
    try:
        with st.spinner("Comparing"):
            return Findings.ask(analysis, options)
    except InputError as error:
        show.problem(error)
        if options.order:
            st.button("Stop ordering the builds", on_click=settings.setter("order"), args=(None,))
        page.link("overview", "Go to Overview")
        st.stop()


def summary(analysis: Analysis, found: Findings) -> Document:
    return _summariser(analysis, found)()


def _summariser(analysis: Analysis, found: Findings, brief: bool = False) -> Callable[[], Document]:
    open_data = session.open_data()
    faulty = listed(reading.upload.name for reading in open_data.files if reading.problem)
    notices = [f"Left out, because it could not be loaded: {faulty}."] if faulty else []
    notices += [explain(open_data.study_error)] if open_data.study_error else []
    if open_data.checks_error:
        notices.append(f"People's labels are not in use. {open_data.checks_error.cause}")
    notices += [] if analysis.scoring.stack else open_data.threshold_notices
    notices += [set_aside_sentence(open_data, reading) for reading in open_data.files]
    framing = dataclasses.replace(open_data.framing, brief=brief)
    options, origin = reproduction(open_data, analysis.dataset, found.options)
    inputs = (analysis, options, framing, origin, notices)
    build = partial(
        summarise, analysis, dataclasses.replace(found, options=options), framing, origin, notices
    )
    return build if brief else lambda: session.remembered("summary", inputs, build)


def outputs(analysis: Analysis, found: Findings, built: Document) -> None:
    open_data = session.open_data()
    with st.container(horizontal=True):
        if st.button("Present", type="primary", icon=":material/slideshow:"):
            st.switch_page("pages/present.py")
        for suffix, label in KINDS.items():
            _download(label, suffix, lambda: built, found.file_name)
        brief = _summariser(analysis, found, brief=True)
        _download("One page", "html", brief, f"{found.file_name} in brief")
        if VERDICT_FILE in reproduction(open_data, analysis.dataset, found.options)[1].arguments:
            downloads.button(
                VERDICT_FILE,
                lambda: to_csv(with_records(analysis.dataset.table, analysis.records())),
                VERDICT_FILE,
                help="The appendix's command reads this file. It holds every response, unsafe "
                "ones too.",
            )
        if open_data.state and framing_to_save(open_data) != open_data.state.framing:
            st.button(
                "Save in the study",
                icon=":material/save:",
                help="The title, the remark and the pins, for everyone who opens the study.",
                on_click=session.guarded(session.visitor().save_framing, open_data.state.revision),
            )


def _download(label: str, suffix: str, build: Callable[[], Document], name: str) -> None:
    file = downloads.file_name(name, suffix)
    downloads.after_the_click(label, build, lambda latest: to_file(latest(), suffix), file)


def pinned(analysis: Analysis, found: Findings) -> None:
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
                unpin = session.deliberate(correcting.pinning(open_data, kept, wanted=False))
                st.button("Unpin", f"unpin-{hash(kept)}", on_click=unpin, size="small")
                show.text(shortened(pin.prompt or pin.prompt_id, 100), about)


def preview(built: Document) -> None:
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


def _drawn(built: Document, picture: Picture) -> str:
    drawn: dict[Picture, str] = session.remembered("pictures", built, dict)
    if picture not in drawn:
        drawn[picture] = block_html(Pictures((picture,)))
    return drawn[picture]


def slides(built: Document) -> str:
    return session.remembered("slides", built, partial(slides_html, built))


def _blocks(built: Document, blocks: tuple[Block, ...]) -> None:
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
                downloads.table(show.without_marks(block.frame), block.name)
        else:
            st.html(block_html(block))
