"""Take files in, and say when one has taken another's place."""

from functools import partial

import streamlit as st

from refusal_core.dashboard.reading import Reading
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.readers.source import Source

_FORMATS = "Verdicts or responses, as CSV, TSV, JSON, JSON Lines, Parquet or xlsx."


def uploader(place: str, label: str) -> None:
    """After an upload, an empty box takes over, so that the workspace alone lists files.

    The box that it replaces stays on the page, hidden, since a file may be on its way to it.
    """
    notes, visitor = session.window().notes, session.visitor()
    turn, taken = notes.get(("uploader", place), 0), notes.setdefault("files taken", set())

    def take(box: int) -> None:
        files = [f for f in session.entered(f"{place}-upload-{box}", []) if f.file_id not in taken]
        taken.update(file.file_id for file in files)
        notes["uploader", place] = max(turn, box + 1)
        visitor.add(Source(file.name, file.getvalue()) for file in files)

    with st.container(gap=None):
        for slot in (0, 1):
            box = turn if turn % 2 == slot else turn - 1
            with st.container(key=f"{place}-slot-{slot}"):
                if box >= 0:
                    st.file_uploader(
                        label if box == turn else "Files on their way",
                        accept_multiple_files=True,
                        key=f"{place}-upload-{box}",
                        on_change=session.guarded(take, box),
                        help=_FORMATS,
                    )
    st.html(f"<style>.st-key-{place}-upload-{turn - 1} {{ display: none; }}</style>")


def replacement(reading: Reading, *, dismissible: bool = False) -> None:
    upload, notes = reading.upload, session.window().notes
    seen = ("replacement seen", upload.id)
    if not upload.replaced or (dismissible and notes.get(seen) == hash(upload.source.data)):
        return
    with st.container(horizontal=True, vertical_alignment="center", border=dismissible):
        show.text(f"{upload.name} replaced the earlier file of that name.")
        for label, action in (
            ("Undo", Workspace.undo_replacement),
            ("Keep both", Workspace.keep_both),
        ):
            change = session.changing(action, upload.id)
            st.button(label, key=f"{label}-{upload.id}", on_click=change, size="small")
        if dismissible:
            dismiss = partial(notes.__setitem__, seen, hash(upload.source.data))
            st.button("OK", key=f"seen-{upload.id}", on_click=dismiss, size="small")
