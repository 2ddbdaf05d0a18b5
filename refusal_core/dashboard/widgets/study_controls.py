"""What the pages that use a study share: opening, saving and closing it, and a person's name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from refusal_core.dashboard.view import View
from refusal_core.dashboard.widgets import entrance, session, show
from refusal_core.errors import InputError
from refusal_core.study.file import is_study
from refusal_core.study.state import tidy
from refusal_core.table.wording import listed

_SUFFIXES = (".sqlite", ".sqlite3", ".db", ".study")


def on_offer(view: View) -> list[Path]:
    """The studies that this visitor may open, the one last changed first."""
    found = []
    if entrance.is_private():
        paths = (path for path in Path.cwd().iterdir() if path.suffix.lower() in _SUFFIXES)
        found = sorted(filter(is_study, paths), key=lambda path: -path.stat().st_mtime)
    if shared := session.visit().launch.study:
        found.insert(0, shared.path.resolve())
    own = [study.path.resolve() for study in session.visit().studies if is_study(study.path)]
    now = view.study and view.study.path.resolve()
    return [path for path in dict.fromkeys([*found, *own]) if path != now]


def panel(view: View) -> None:
    offered = on_offer(view)
    if offered or view.study or view.unsaved_policies:
        st.header("Study")
        saving(view)
        opening(view, offered)


def opening(view: View, offered: list[Path]) -> None:
    visit, paths = session.visit(), {path.name: path for path in reversed(offered)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if paths:
            name = st.selectbox("Saved studies", list(reversed(paths)), key="study-name", width=320)
            st.button(
                "Open the study",
                icon=":material/folder_open:",
                on_click=session.guarded(
                    lambda: visit.open_study(paths[session.entered("study-name", name)])
                ),
            )
        if view.study and not view.study_error:
            close = session.guarded(partial(visit.open_study, None))
            st.button(show.literal(f"Close {view.study.path.name}"), on_click=close)


def saving(view: View) -> None:
    visit = session.visit()
    if view.study and view.state:
        show.caption(f"Saved in {view.study.path.name}: {listed(view.saved_policies)}.")
    if not view.unsaved_policies or view.study_error:
        return
    shared = view.study is not None and view.study is visit.launch.study
    with st.container(horizontal=True, vertical_alignment="center"):
        save = session.guarded(visit.save)
        st.button("Save into the study", type="primary", icon=":material/save:", on_click=save)
        show.caption(
            f"Not on disk yet: {listed(view.unsaved_policies)}. Saving writes to "
            f"{visit.study_path.name}{', which everyone who uses this server sees' * shared}.",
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
    visit = session.visit()

    def keep(name: str) -> None:
        visit.change(lambda space: space.having(person=name))

    person = visit.workspace.person
    typed("person", "Your name", person, keep, max_chars=60, width=220, icon=":material/person:")
    return person


def check_name(person: str) -> None:
    """For a callback: the click may have left the name's box with someone else's name in it."""
    if tidy(session.entered(f"person-{person}-typing", person)) != person:
        raise InputError("The name has just changed.", remedy="Do it again under the new one.")
