"""Whether each policy's confidence, or each guard's score, can be trusted; and how to mend it."""

import streamlit as st

from refusal_core.dashboard.widgets.results import calibration_explorer
from refusal_core.dashboard.widgets.results.calibration_repair import repair
from refusal_core.dashboard.widgets.results.escalation import escalate
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.outputs import calibration_sentences, tables
from refusal_core.stats.calibration.reliability import Reliability

analysis = page.begin("Calibration")
binning = settings.binning()
every = {
    subject: Reliability(analysis, subject, binning) for subject in calibration_explorer.SUBJECTS
}
stated = {subject: found for subject, found in every.items() if found.forecasts}
if not stated:
    page.stop_with_hint(
        f"{calibration_sentences.NO_CONFIDENCE} To see calibration, add a confidence column: "
        f"{tables.CONFIDENCE_MEANING}, from 0 to 1."
    )

headline = st.container()
exploring, repairing, escalating = st.tabs(
    ["Explore", "Repair", "Escalate"], key="view", on_change="rerun", bind="query-params"
)
found = next(iter(stated.values()))
if exploring.open:
    with exploring:
        found = calibration_explorer.explore(stated)
if repairing.open:
    with repairing:
        repair(analysis, stated)
if escalating.open:
    with escalating:
        escalate(analysis, analysis.dataset.policies)
with headline:
    show.lead(calibration_explorer.headline(found))
