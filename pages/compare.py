"""Whether two policies really differ."""

import streamlit as st

from refusal_core.dashboard.widgets.results import comparison_panels as panels
from refusal_core.dashboard.widgets.results import doubt
from refusal_core.dashboard.widgets.results.flips import flips
from refusal_core.dashboard.widgets.results.review_panel import corrected
from refusal_core.dashboard.widgets.shell import page, settings, show
from refusal_core.outputs import doubt_sentences

analysis = page.begin("Compare")
if len(analysis.dataset.policies) < 2:
    page.stop_with_hint("A comparison needs two policies. Upload the results of another build.")

settings.pair_controls(analysis)
answer = st.container()
settings.resampling_controls()
changes, calibration, rest = st.container(), st.container(), st.container()

with (alike := st.expander("Were they measured alike?")):
    settings.declaration_controls()
figures = calibration.container()
if stated := any(analysis.data(policy).decisions for policy in settings.pair(analysis)):
    with calibration.expander("Bins for calibration error"):
        settings.binning_controls()

with answer, st.spinner("Resampling"):
    comparison = settings.comparison(analysis)
pair = analysis.pair(*settings.pair(analysis))

with answer:
    panels.verdict(comparison)
    panels.gated(comparison)
with changes:
    panels.provisos(comparison)
    show.caption(doubt_sentences.counts(comparison.baseline, comparison.candidate))
    doubt.link(comparison.baseline, comparison.candidate)
    corrected(comparison.baseline, comparison.candidate, comparison=comparison)
    panels.categories(comparison)
    flips(pair)
if stated:
    with figures:
        panels.calibration(comparison)
with rest:
    panels.other_figures(comparison)
    with st.expander("How many prompts would it take?"):
        panels.power(pair, comparison.resampling.level)
with alike:
    panels.records(comparison)
