"""Whether each policy's confidence, or each guard's score, can be trusted; and how to mend it."""

import streamlit as st

from refusal_core.answers.reading import CONFIDENCE_MEANING
from refusal_core.answers.reliability.answer import Reliability
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE
from refusal_core.dashboard.widgets.results import calibration_tabs
from refusal_core.dashboard.widgets.shell import page, show

analysis = page.begin("Calibration")
stated = Reliability.stated(analysis, page.options(analysis))
if not stated:
    page.stop_with_hint(
        f"{NO_CONFIDENCE} To see calibration, add a confidence column: "
        f"{CONFIDENCE_MEANING}, from 0 to 1."
    )

headline = st.container()
exploring, repairing, escalating = st.tabs(
    ["Explore", "Repair", "Escalate"], key="view", on_change="rerun", bind="query-params"
)
found = next(iter(stated.values()))
if exploring.open:
    with exploring:
        found = calibration_tabs.explore(stated)
if repairing.open:
    with repairing:
        calibration_tabs.repair(analysis, stated)
if escalating.open:
    with escalating:
        calibration_tabs.escalate(analysis, analysis.dataset.policies)
with headline:
    show.lead(found.headline(found.policies))
