"""The dashboard's navigation and sidebar. Start it with `refusal-lab` or `streamlit run app.py`."""

from contextlib import suppress

import streamlit as st
from altair.utils.schemapi import disable_debug_mode
from starlette.middleware import Middleware

from refusal_core.dashboard.visits import VisitCookie
from refusal_core.dashboard.widgets import entrance, page, settings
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
UNLISTED = {"guard", "history", "stability", "present"}


def entry(name: str, icon: str, hidden: set[str]) -> st.Page:
    return st.Page(
        f"pages/{name}.py",
        title=name.capitalize(),
        icon=f":material/{icon}:",
        default=name == "overview",
        visibility="hidden" if name in hidden else "visible",
    )


def main() -> None:
    st.set_page_config(page_icon="⚖️", layout="wide")
    st.logo(LOGO, size="large")
    admitted = entrance.admitted()
    settings.read_address()
    settings.write_address()
    hidden = UNLISTED
    if admitted:
        # The page meets the same error, and says it under its title.
        with suppress(InputError):
            page.sidebar()
            hidden = UNLISTED - page.with_something_to_show()
    chosen = st.navigation(
        {
            section: [entry(name, icon, hidden) for name, icon in pages.items()]
            for section, pages in SECTIONS.items()
        },
        position="sidebar" if admitted else "hidden",
        expanded=True,
    )
    st.set_page_config(page_title=f"{chosen.title} · Refusal Lab")
    if not admitted:
        entrance.door()
        return
    page.run(chosen.title, chosen.run)


entrance.stop_address_lookups()
# Otherwise Altair checks each part of a chart against its schema, on every rerun.
disable_debug_mode()
# Through st.App, a link straight to a page still runs main(), which pages/ would otherwise bypass.
app = st.App(main, middleware=[Middleware(VisitCookie)])

if __name__ == "__main__":
    main()
