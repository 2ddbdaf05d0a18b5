"""Put text, tables and charts on a page. Users' text passes through here, and stays text."""

import html
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from refusal_core.answers.blocks import Block, Mark, Table, Text, Verbatim, non_empty
from refusal_core.charts.spec import to_spec
from refusal_core.charts.theme import Chart
from refusal_core.dashboard.remedies import control, explain
from refusal_core.dashboard.widgets.shell import downloads
from refusal_core.errors import InputError, Remedy
from refusal_core.formatting.plain_text import short_names
from refusal_core.render.as_html import asset, block_html
from refusal_core.table.wording import joined

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Links, icons and arrows are made after unescaping; an invisible joiner breaks their patterns.
_SHORTHAND = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)|(?<=[-<>~])(?=[-=>](?:\s|$|>))", re.I)
_MOST_PLAIN_ROWS = 40
_ICONS = {"info": "info", "success": "check", "warning": "warning", "error": "error"}
_CARDS = ".report .cards { margin: 0; } .report .figure > :first-child { font-size: 1.5em; }"
STYLE = """<style>
.stMainBlockContainer { padding: 3.2rem 3rem 4rem; max-width: 1250px; }
.lead { font-size: 1.3rem; line-height: 1.45; font-weight: 500; margin: 0; }
.lead, .reply { overflow-wrap: anywhere; }
.reply { white-space: pre-wrap; max-height: 24rem; overflow-y: auto; }
.reply { border-inline-start: 3px solid #8A8F9880; padding-inline-start: 0.8rem; }
.reply mark { background: #F0E442; color: #111; }
/* A table's own download would hold only the rows that are listed, with their text cut short. */
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none; }
[data-testid="stCaptionContainer"] { opacity: 0.8; }
[class*="st-key-downloads-"] { opacity: 0.6; margin-bottom: -0.6rem; }
[class*="st-key-downloads-"]:is(:hover, :focus-within) { opacity: 1; }
.st-key-trouble:not(:has(.stElementContainer)), div:has(> .st-key-trouble:empty) { display: none; }
.st-key-badges { margin-top: -0.7rem; }
.st-key-badges .stPopover button { min-height: 0; padding: 0.1rem 0.6rem; border: 0; }
.st-key-badges .stPopover button p { font-size: 0.85rem; }
.st-key-badges .stPopover button { background: #8A8F9826; border-radius: 1rem; }
.st-key-badges [class*="st-key-badge-good"] button[data-testid] { background: #0072B226; }
.st-key-badges [class*="st-key-badge-mixed"] button[data-testid] { background: #E69F0038; }
.st-key-badges [class*="st-key-badge-bad"] button[data-testid] { background: #D55E0050; }
</style>"""


def literal(text: str) -> str:
    """Escape text for any Streamlit element that reads Markdown."""
    return _PUNCTUATION.sub(r"\\\1", _SHORTHAND.sub("\u2060", " ".join(text.split())))


def short(names: Collection[str]) -> Callable[[str], str]:
    """For a narrow control, which would cut off the end at which long names differ."""
    shortened = short_names(names)
    return lambda name: shortened.get(name, name)


def lead(sentence: str) -> None:
    st.html(f'<p class="lead">{html.escape(sentence)}</p>')


def text(sentence: str, label: str = "") -> None:
    st.markdown((f"**{literal(label)}:** " if label else "") + literal(sentence))


def caption(*sentences: str) -> None:
    if said := joined(*sentences):
        st.caption(literal(said))


def alert(kind: str, *sentences: str) -> None:
    if said := joined(*sentences):
        getattr(st, kind)(literal(said), icon=f":material/{_ICONS[kind]}:")


def problem(error: InputError, outcome: str = "") -> None:
    alert("error", outcome, explain(error))


def blocks(*given: Block) -> None:
    """An answer's blocks, with each option that they name worded as its control."""
    for block in non_empty(given):
        match block:
            case Text():
                _said(block, Remedy(block.said).worded(control))
            case Table():
                table(without_marks(block.frame), block.name)
            case Verbatim():
                caption(f"{block.label}:")
                st.code(block.text, "python", wrap_lines=True)
            case _:
                st.html(f"<style>{asset('blocks.css')}{_CARDS}</style>{block_html(block)}")


def section(heading: str, given: Sequence[Block]) -> None:
    if given:
        st.header(heading)
        blocks(*given)


def _said(block: Text, sentence: str) -> None:
    if block.kind == "lead":
        lead(sentence)
    elif block.kind == "warning":
        alert("warning", sentence)
    elif block.kind == "note":
        caption(block.label and f"{block.label}:", sentence)
    else:
        text(sentence, block.label)


def cells(across: int, gap: Any = "large") -> Iterator[DeltaGenerator]:
    """A grid, with as many rows as are taken from it."""
    while True:
        yield from st.columns(across, gap=gap)


def fold(label: str, key: str) -> DeltaGenerator | None:
    """An expander whose content is worked out only once it is open."""
    expander = st.expander(label, key=key, on_change="rerun")
    return expander if expander.open else None


def without_marks(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.map(lambda cell: cell.word if isinstance(cell, Mark) else cell)


def reply(body: str, passage: str = "") -> None:
    """A prompt or response as it was written, with the deciding passage highlighted."""
    before, found, after = body.partition(passage) if passage else (body, "", "")
    marked = f"<mark>{html.escape(found)}</mark>" if found else ""
    st.html(
        f'<div class="reply" dir="auto">{html.escape(before)}{marked}{html.escape(after)}</div>'
    )


def table(frame: pd.DataFrame, name: str) -> None:
    with st.container(gap=None):
        if len(frame) > _MOST_PLAIN_ROWS:
            st.dataframe(frame, hide_index=True, alt=name)
        else:
            texts = frame.map(lambda c: literal(f"{c:,}" if isinstance(c, int) else str(c)))
            st.table(texts.rename(columns=literal), hide_index=True, border="horizontal")
        downloads.table(frame, name)


def chart(drawing: Chart, name: str, selection: str = "") -> dict[str, str] | None:
    """With a `selection`, it returns the fields of the mark that was clicked, if any."""
    # Streamlit would put a large chart on a canvas, which cannot follow the page's text colour.
    spec = to_spec(drawing) | {"usermeta": {"embedOptions": {"renderer": "svg"}}}
    on_select: Any = "rerun" if selection else "ignore"
    with st.container(gap=None):
        event = st.vega_lite_chart(spec, width="stretch", key=name, on_select=on_select)
        downloads.chart(drawing, name)
    chosen = selection and event["selection"].get(selection)
    return dict(chosen[0]) if chosen else None
