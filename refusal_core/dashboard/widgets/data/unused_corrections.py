"""Corrections that count in no figure. Every page says so until they are back or discarded."""

from collections.abc import Callable, Sequence

import streamlit as st

from refusal_core.dashboard.fixes import Fix
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.table.wording import agreeing, count


def set_aside_sentence(open_data: OpenData, reading: Reading) -> str:
    """Empty if all of the file's corrections hold."""
    if not (fixes := open_data.set_aside(reading)):
        return ""
    said = agreeing(len(fixes), "corrected label", "[is|are] set aside, as [its|their] [row|rows]")
    return f"{said} in {reading.upload.name} changed or went."


def offers(open_data: OpenData) -> None:
    space = open_data.workspace
    for upload in space.removed:
        fixes = space.fixes_of(upload.id)
        said = f"{upload.name} was removed with {count(len(fixes), 'corrected label')}."
        _offer(upload.id, said, fixes, session.changing(Workspace.undo_removal, upload.id))
    for reading in open_data.files:
        if said := set_aside_sentence(open_data, reading):
            _offer(reading.upload.id, said, open_data.set_aside(reading))


def _offer(
    upload: str, said: str, fixes: Sequence[Fix], undo: Callable[[], None] | None = None
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        show.text(said)
        if undo:
            st.button("Bring the file back", f"back-{upload}", on_click=undo, size="small")
        discard = session.deliberate(session.changing(Workspace.discard, fixes))
        st.button("Discard the corrections", f"discard-{upload}", on_click=discard, size="small")
