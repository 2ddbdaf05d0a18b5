"""Send the least confident decisions to people, and see how many errors remain."""

from collections.abc import Iterable

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.escalation import Escalations
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.errors import InputError


def escalate(analysis: Analysis, policies: Iterable[str]) -> None:
    try:
        found = Escalations.of(analysis, policies)
    except InputError as error:
        show.alert("info", error.cause)
        return
    drawing, details = st.columns([4, 3], gap="medium")
    with details:
        sent = st.slider("Send to people", 0, 100, 10, format="%d%%", **settings.url_bound("send"))
        show.blocks(*found.blocks(sent))
    with drawing:
        show.chart(found.chart(sent, page.colours(analysis)), "Errors that remain")
        show.blocks(found.provisos)
