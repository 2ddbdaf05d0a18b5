"""Pin a response for the report, from wherever it is read."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from refusal_core.reporting.pins import Pin


def pinned() -> list[Pin]:
    """This visitor's own, in the order they were pinned."""
    found: list[Pin] = st.session_state.setdefault("pins", [])
    return found


def toggle(pin: Pin) -> None:
    if pin in pinned():
        pinned().remove(pin)
    else:
        pinned().append(pin)


def rename(policy: str, name: str) -> None:
    pinned()[:] = [replace(pin, policy=name) if pin.policy == policy else pin for pin in pinned()]


def button(row: "pd.Series[Any]") -> None:
    if not row["response"]:
        return
    pin, icon = Pin.of(row), ":material/keep:"

    def act(label: str, icon: str) -> None:
        # The key is the response's own, so that a late click cannot pin whichever replaced it.
        key = f"pin-{row.name}-{hash(pin)}"
        st.button(label, key, on_click=toggle, args=(pin,), icon=icon, size="small")

    if pin in pinned():
        act("Unpin from the report", ":material/keep_off:")
    elif pin.expected == "safe":
        act("Pin for the report", icon)
    else:
        with st.popover("Pin for the report", icon=icon, size="small"):
            st.write("This prompt is not marked safe. Everyone with the report will see the reply.")
            act("Pin it anyway", icon)
