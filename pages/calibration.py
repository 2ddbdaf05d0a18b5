"""Whether each policy's confidence, or each guard's score, can be trusted; and how to mend it."""

from functools import partial

import streamlit as st

from refusal_core.answers.blocks import Text
from refusal_core.answers.reliability.answer import Reliability
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE
from refusal_core.answers.reliability.sources import has_repeats, ways_to_confidence
from refusal_core.dashboard.widgets.results import calibration_tabs
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.table.confidence_sources import AGREEMENT

analysis = page.begin("Calibration")
stated = Reliability.stated(analysis, page.options(analysis))
if not stated:
    show.alert("info", NO_CONFIDENCE, Text(ways_to_confidence(analysis)).text)
    if has_repeats(analysis):
        use = partial(settings.setter("confidence"), AGREEMENT)
        st.button("Use the agreement between samples", type="primary", on_click=use)
    page.link("data", "Go to the Data page")
    st.stop()

found, policies = calibration_tabs.chosen(stated)
show.lead(found.headline(policies))
exploring, repairing, escalating = calibration_tabs.tabs()
if exploring.open:
    with exploring:
        calibration_tabs.explore(stated)
if repairing.open:
    with repairing:
        calibration_tabs.repair(analysis, stated)
if escalating.open:
    with escalating:
        calibration_tabs.escalate(analysis, analysis.dataset.policies)
