"""Quiet download links under a chart or table. No file is made until it is asked for."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.charts.images import to_png, to_svg
from refusal_core.charts.theme import Chart
from refusal_core.dashboard.handover import Handover
from refusal_core.dashboard.widgets.shell import session
from refusal_core.render.spreadsheet import fits_a_sheet, to_xlsx
from refusal_core.table.export import to_csv
from refusal_core.table.records import RECORD_COLUMN


def file_name(name: str, suffix: str) -> str:
    stem = re.sub(r"\W+", "-", name.lower()).strip("-")[:80]
    return f"{stem or 'download'}.{suffix}"


def button(label: str, write: Callable[[], bytes | str], name: str, **looks: Any) -> None:
    usual: dict[str, Any] = {"on_click": "ignore", "icon": ":material/download:"}
    st.download_button(label, write, name, **usual | looks)


def after_the_click(label: str, shown: Any, write: Callable[[Any], bytes], name: str) -> None:
    """A button whose file is made from what the page shows once its click has been taken in."""
    latest = session.window().notes.setdefault(("handover", label), Handover())
    latest.offer(shown)
    button(label, lambda: write(latest.take()), name, key=f"file-{label}", on_click=latest.click)


def chart(drawing: Chart, name: str) -> None:
    if stated := session.window().filter:
        drawing = drawing.properties(title=f"{name}, where {stated}")
    _links(name, {"SVG": lambda: to_svg(drawing).encode(), "PNG": lambda: to_png(drawing)})


def table(
    frame: pd.DataFrame,
    name: str,
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = lambda frame: frame,
) -> None:
    stated = session.window().filter

    def whole() -> pd.DataFrame:
        rows = prepare(frame)
        # A verdict table has the filter in its records.
        return rows.assign(Filter=stated) if stated and RECORD_COLUMN not in rows else rows

    workbook = {"xlsx": lambda: to_xlsx(whole())} if fits_a_sheet(frame) else {}
    _links(name, {"CSV": lambda: to_csv(whole()), **workbook})


def _links(name: str, writers: Mapping[str, Callable[[], bytes]]) -> None:
    # Two tables may share a name. A key that changed on every run would lose a click under way.
    drawn = session.window().downloads
    drawn.append(name)
    key = f"downloads-{file_name(name, str(drawn.count(name)))}-{hash(name)}"
    with st.container(horizontal=True, horizontal_alignment="right", gap="xsmall", key=key):
        for at, (kind, write) in enumerate(writers.items()):
            button(
                kind,
                write,
                file_name(name, kind.lower()),
                key=f"{kind}-{key}",
                type="tertiary",
                icon=None if at else ":material/download:",
                size="small",
            )
