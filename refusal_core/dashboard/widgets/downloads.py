"""Quiet download links under a chart or table. No file is made until it is asked for."""

import itertools
import re
from collections.abc import Callable, Mapping

import pandas as pd
import streamlit as st

from refusal_core.charts.images import to_png, to_svg
from refusal_core.charts.theme import Chart
from refusal_core.outputs.spreadsheet import fits_a_sheet, to_xlsx
from refusal_core.table.export import to_csv

# Two tables on a page may share a name, and these buttons hold no state worth a stable key.
_keys = itertools.count()


def file_name(name: str, suffix: str) -> str:
    stem = re.sub(r"\W+", "-", name.lower()).strip("-")[:80]
    return f"{stem or 'download'}.{suffix}"


def chart(drawing: Chart, name: str) -> None:
    _links(name, {"SVG": lambda: to_svg(drawing).encode(), "PNG": lambda: to_png(drawing)})


def table(frame: pd.DataFrame, name: str) -> None:
    workbook = {"xlsx": lambda: to_xlsx(frame)} if fits_a_sheet(frame) else {}
    _links(name, {"CSV": lambda: to_csv(frame), **workbook})


def _links(name: str, writers: Mapping[str, Callable[[], bytes]]) -> None:
    key = f"downloads-{next(_keys)}"
    with st.container(horizontal=True, horizontal_alignment="right", gap="xsmall", key=key):
        for at, (kind, write) in enumerate(writers.items()):
            st.download_button(
                kind,
                write,
                file_name(name, kind.lower()),
                key=f"{kind}-{key}",
                on_click="ignore",
                type="tertiary",
                icon=None if at else ":material/download:",
                size="small",
            )
