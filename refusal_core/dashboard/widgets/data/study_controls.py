"""What the pages that use a study share: opening, saving and closing it, and a person's name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import entrance, session, show
from refusal_core.errors import InputError
from refusal_core.options.reading import Inputs
from refusal_core.study.file import is_study
from refusal_core.study.state import tidy
from refusal_core.table.wording import listed

_SUFFIXES = (".sqlite", ".sqlite3", ".db", ".study")


def on_offer(open_data: OpenData) -> list[Path]:
    """The studies that this visitor may open, the one last changed first."""
    found = []
    if entrance.is_private():
        paths = (path for path in Path.cwd().iterdir() if path.suffix.lower() in _SUFFIXES)
        found = sorted(filter(is_study, paths), key=lambda path: -path.stat().st_mtime)
    if shared := session.visitor().launch.study:
        found.insert(0, shared.path.resolve())
    own = [path.resolve() for path in session.visitor().studies if is_study(path)]
    now = open_data.study and open_data.study.path.resolve()
    return [path for path in dict.fromkeys([*found, *own]) if path != now]


def panel(open_data: OpenData) -> None:
    offered = on_offer(open_data)
    if offered or open_data.study or open_data.unsaved_policies:
        st.header("Study")
        saving(open_data)
        opening(open_data, offered)


def opening(open_data: OpenData, offered: list[Path]) -> None:
    visitor, paths = session.visitor(), {path.name: path for path in reversed(offered)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if paths:
            label = Inputs.declared()["study"].label
            name = st.selectbox(label, list(reversed(paths)), key="study-name", width=320)
            chosen = partial(session.entered, "study-name", name)
            open_it = session.guarded(lambda: visitor.open_study(paths[chosen()]))
            st.button("Open the study", icon=":material/folder_open:", on_click=open_it)
        if open_data.study and not open_data.study_error:
            close = session.guarded(visitor.open_study, None)
            st.button(show.literal(f"Close {open_data.study.path.name}"), on_click=close)


def saving(open_data: OpenData) -> None:
    visitor = session.visitor()
    if open_data.study and open_data.state:
        show.caption(f"Saved in {open_data.study.path.name}: {listed(open_data.saved_policies)}.")
    if not open_data.unsaved_policies or open_data.study_error:
        return
    shared = open_data.study is not None and open_data.study is visitor.launch.study
    seen = ", which everyone who uses this server sees" if shared else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        save = session.guarded(visitor.save)
        st.button("Save into the study", type="primary", icon=":material/save:", on_click=save)
        show.caption(
            f"Not on disk yet: {listed(open_data.unsaved_policies)}. Saving writes to "
            f"{visitor.study_path.name}{seen}.",
            "Settle names and records first: what is saved never changes.",
        )


def typed(key: str, label: str, value: str, keep: Callable[[str], None], **looks: Any) -> None:
    """A text box that lets go of the keyboard on Enter."""
    # A new key makes a new box. In the old one, the keys for labelling would be typed as text.
    key = f"{key}-{value}-typing"
    st.text_input(
        label,
        value,
        key=key,
        on_change=lambda: keep(tidy(session.entered(key))),
        placeholder=label,
        label_visibility="collapsed",
        **looks,
    )


def name_input() -> str:
    visitor = session.visitor()

    def keep(name: str) -> None:
        visitor.change(lambda space: space.having(person=name))

    person = visitor.workspace.person
    typed("person", "Your name", person, keep, max_chars=60, width=220, icon=":material/person:")
    return person


def check_name(person: str) -> None:
    """For a callback: the click may have left the name's box with someone else's name in it."""
    if tidy(session.entered(f"person-{person}-typing", person)) != person:
        raise InputError("The name has just changed.", remedy="Do it again under the new one.")
