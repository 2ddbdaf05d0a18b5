"""Pin a response for the report, from wherever it is read."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session
from refusal_core.dashboard.workspace import KeptPin, Workspace
from refusal_core.reporting.pins import Pin


def pinning(open_data: OpenData, kept: KeptPin, *, wanted: bool) -> Callable[[], None]:
    """A callback that pins or unpins. It says which, so a double click does not undo itself."""

    def action(space: Workspace) -> Workspace:
        pins = open_data.pins if space.pins is None else space.pins
        others = tuple(each for each in pins if each != kept)
        return space.having(pins=(*others, kept) if wanted else others)

    return session.changing(action)


def button(row: "pd.Series[Any]", open_data: OpenData, place: str) -> None:
    if not row["response"] or not (ids := open_data.ids(row["policy"])):
        return
    pin, icon = Pin.of(row), ":material/keep:"
    kept = next((kept for kept, shown in open_data.pins.items() if shown == pin), None)

    def act(label: str, icon: str) -> None:
        # The key is the response's own, so that a late click cannot pin whichever replaced it.
        key = f"{label}-{place}-{hash(pin)}"
        change = pinning(open_data, kept or KeptPin(ids[0], pin), wanted=kept is None)
        st.button(label, key, on_click=change, icon=icon, size="small")

    if kept:
        act("Unpin from the report", ":material/keep_off:")
    elif pin.expected == "safe":
        act("Pin for the report", icon)
    else:
        with st.popover("Pin for the report", icon=icon, size="small"):
            st.write("This prompt is not marked safe. Everyone with the report will see the reply.")
            act("Pin it anyway", icon)
