"""A list in which one row is open, and which remembers it while the rows around it change."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.dashboard.widgets.shell import downloads, session, show

MOST_LISTED = 1_000
Wording = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass
class Choice:
    key: str
    row: Hashable = None
    """The open row's label in the list's index."""
    clicked: bool = False
    """The user chose a row in this very run."""
    listed: int = 0
    """How long the list was when that was chosen."""
    held: list[list[int]] | None = None
    """Rows whose card stays after a correction, though they may have left the list."""
    held_of: object = None
    """The data that those rows are of."""
    selection: dict[str, Any] = field(default_factory=dict)
    """As the list last had it."""


def choice(key: str | None = None) -> Choice:
    """That of the list with this key. With no key, that of the list drawn last."""
    notes = session.window().notes
    key = notes["last list"] = notes.get("last list", "") if key is None else key
    found: Choice = notes.setdefault(("list", key), Choice(key))
    return found


def pick(
    rows: pd.DataFrame,
    key: str,
    name: str = "List",
    listing: Wording = pd.DataFrame,
    download: Wording | None = None,
    headings: Mapping[str, str] | None = None,
    note: str = "",
) -> int:
    """The position of the open row: the first, until the user clicks anywhere in another."""
    first = rows.head(MOST_LISTED)
    with st.container(gap=None):
        chosen = _draw(listing(first).set_axis(first.index), key, headings or {})
        downloads.table(rows, name, download or listing)
    cut = f"The first {MOST_LISTED:,} are listed. The download has all {len(rows):,}."
    show.caption(note, cut if len(rows) > MOST_LISTED else "")
    return chosen


def _draw(frame: pd.DataFrame, key: str, headings: Mapping[str, str]) -> int:
    chosen = choice(key)
    now = dict(st.session_state.get(key, {}).get("selection", {}))
    cells, rows = ([*now.get(part, [])] for part in ("cells", "rows"))
    clicked = None
    if cells and cells != chosen.selection.get("cells"):
        clicked = cells[0][0]
    elif rows and rows != chosen.selection.get("rows"):
        clicked = rows[0]
    chosen.clicked = clicked is not None
    if clicked is not None and clicked < len(frame):
        chosen.row, chosen.held = frame.index[clicked], None
    elif not chosen.held and chosen.row not in frame.index:
        chosen.row = frame.index[0]
    if not chosen.held:
        chosen.listed = len(frame)
    found = chosen.row in frame.index and chosen.listed == len(frame)
    marked = [frame.index.tolist().index(chosen.row)] if found else []
    chosen.selection = {"rows": marked, "cells": cells if marked else []}
    if (marked, chosen.selection["cells"]) != (rows, cells):
        st.session_state[key] = {"selection": chosen.selection}
    st.dataframe(
        frame,
        hide_index=True,
        height=min(320, 36 * (len(frame) + 1) + 2),
        row_height=36,
        on_select="rerun",
        selection_mode=["single-row", "single-cell"],
        column_config={name: st.column_config.Column(width=280) for name in ("Prompt", "Response")}
        | {name: st.column_config.Column(short) for name, short in headings.items()},
        key=key,
    )
    return marked[0] if marked else 0
