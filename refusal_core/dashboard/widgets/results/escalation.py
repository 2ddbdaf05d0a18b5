"""Send the least confident decisions to people, and see how many errors remain."""

from collections.abc import Iterable

import streamlit as st

from refusal_core.charts.guard import errors_left
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.outputs import calibration_sentences, calibration_tables
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.escalation import escalation
from refusal_core.table.wording import listed


def escalate(analysis: Analysis, policies: Iterable[str]) -> None:
    found = {
        p: escalation(decisions) for p in policies if (decisions := analysis.data(p).decisions)
    }
    curves = {policy: curve for policy, curve in found.items() if curve}
    if not curves:
        reason = "No decision was wrong." if found else calibration_sentences.NO_CONFIDENCE
        st.info(show.literal(f"There is nothing to escalate. {reason}"), icon=":material/info:")
        return
    drawing, details = st.columns([4, 3], gap="medium")
    with details:
        sent = st.slider("Send to people", 0, 100, 10, format="%d%%", **settings.url_bound("send"))
        short = show.short(curves)
        named = {short(policy): curve for policy, curve in curves.items()}
        show.text(calibration_sentences.escalated(named, sent))
        show.table(calibration_tables.escalations(named, sent), "Escalation")
    flawless = listed(policy for policy in found if policy not in curves)
    with drawing:
        show.chart(errors_left(curves, sent, page.colours(analysis)), "Errors that remain")
        show.caption(
            "This supposes that people put right every error that they are sent.",
            flawless and f"There are no errors to find for {flawless}.",
        )
