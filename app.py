"""The dashboard's navigation and sidebar. Start it with `refusal-lab` or `streamlit run app.py`."""

from collections.abc import Set
from itertools import starmap

import streamlit as st
from altair.utils.schemapi import disable_debug_mode
from starlette.middleware import Middleware

from refusal_core.dashboard.visitor_registry import VisitorCookie
from refusal_core.dashboard.widgets.shell import entrance, page, session, settings, show
from refusal_core.errors import InputError

LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 170 32" width="170" height="32">'
    '<path d="M0 7h12v18H0z" fill="#56B4E9"/><path d="M13 7h5v18h-5z" fill="#E69F00"/>'
    '<path d="M19 7h7v18h-7z" fill="#6B4C9A"/><text x="34" y="23" fill="#2F86C0" font-size="20" '
    'font-weight="700" font-family="sans-serif">Refusal Lab</text></svg>'
)
SECTIONS = {
    "Start": {"overview": "dashboard", "data": "upload_file"},
    "Explore": {
        "categories": "grid_on",
        "prompts": "manage_search",
        "attacks": "swords",
        "history": "timeline",
        "calibration": "show_chart",
        "stability": "replay",
        "guard": "shield",
        "responses": "forum",
    },
    "Decide": {
        "review": "fact_check",
        "compare": "compare_arrows",
        "report": "description",
        "present": "slideshow",
    },
}
# Listed only where the data has something for them. Present is a button on Report.
UNLISTED = {"attacks", "guard", "history", "stability", "present"}


def navigation(listed: Set[str], *, shown: bool = True) -> st.Page:
    def entry(name: str, icon: str) -> st.Page:
        return st.Page(
            f"pages/{name}.py",
            title=name.capitalize(),
            icon=f":material/{icon}:",
            default=name == "overview",
            visibility="hidden" if name in UNLISTED - listed else "visible",
        )

    sections = {title: list(starmap(entry, pages.items())) for title, pages in SECTIONS.items()}
    return st.navigation(sections, position="sidebar" if shown else "hidden", expanded=True)


def main() -> None:
    st.set_page_config(page_icon="⚖️", layout="wide")
    st.logo(LOGO, size="large")
    try:
        admitted = entrance.admitted()
    except InputError as unreadable_settings:
        show.problem(unreadable_settings)
        return
    settings.read_address()
    settings.write_address()
    notes = session.window().notes
    # At once, or a click during a long read would lose the page that the address names.
    chosen = navigation(notes.setdefault("listed", set()), shown=admitted)
    st.set_page_config(page_title=f"{chosen.title} · Refusal Lab")
    if not admitted:
        entrance.door()
        return
    session.begin_run(chosen.title)
    with page.messages():
        page.sidebar()
        if (listed := page.with_something_to_show()) != notes["listed"]:
            chosen = navigation(listed)
            notes["listed"] = listed
        chosen.run()


entrance.stop_address_lookups()
# Otherwise Altair checks each part of a chart against its schema, on every rerun.
disable_debug_mode()
# Through st.App, a link straight to a page still runs main(), which pages/ would otherwise bypass.
app = st.App(main, middleware=[Middleware(VisitorCookie)])

if __name__ == "__main__":
    main()
