"""People's labels that come with the files: sheets from `sample`, or a column of their own."""

from functools import partial

import streamlit as st

from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import Workspace
from refusal_core.options.reading import Inputs
from refusal_core.readers.source import Source
from refusal_core.table.review import CHECKED_FIELD


def _with_sheet(space: Workspace, name: str, sheet: Source | None) -> Workspace:
    """A sheet takes the place of one of its name, as a finished one does of its first half."""
    others = tuple(each for each in space.sheets if each.name != name)
    return space.having(sheets=(*others, sheet) if sheet else others)


def panel(open_data: OpenData) -> None:
    space, declared, visitor = open_data.workspace, Inputs.declared(), session.visitor()
    notes = session.window().notes
    key = f"sheets-{notes.get('sheets taken', 0)}"

    def take() -> None:
        notes["sheets taken"] = notes.get("sheets taken", 0) + 1
        for file in session.entered(key, []):
            sheet = Source(file.name, file.getvalue())
            visitor.change(partial(_with_sheet, name=sheet.name, sheet=sheet))

    st.header("People's labels")
    show.caption(
        "A filled-in sheet from the sample command corrects the rates. To label here instead, "
        "go to Review."
    )
    label = declared["checked"].label
    st.file_uploader(label, accept_multiple_files=True, key=key, on_change=take)
    for sheet in space.sheets:
        with st.container(horizontal=True, vertical_alignment="center"):
            show.text(f"{sheet.name} is {'not ' if open_data.checks_error else ''}in use.")
            remove = session.deliberate(session.changing(_with_sheet, sheet.name, None))
            st.button("Remove the sheet", f"sheet-{sheet.name}-out", on_click=remove, size="small")
    files = open_data.dataset.files if open_data.dataset else ()
    if space.checked_at_random or any(CHECKED_FIELD in file.mapping for file in files):
        st.toggle(
            declared["checked_at_random"].label,
            space.checked_at_random,
            help="Otherwise their labels fix only their own rows.",
            **session.editing(
                "at-random", space.checked_at_random, lambda s, on: s.having(checked_at_random=on)
            ),
        )
