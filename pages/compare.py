"""Whether two policies really differ."""

import streamlit as st

from refusal_core.answers.blocks import Text, warning
from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.stability import prompts_to_detect
from refusal_core.dashboard.widgets.results import comparison_panels as panels
from refusal_core.dashboard.widgets.results import doubt
from refusal_core.dashboard.widgets.shell import controls, page, settings, show

analysis = page.begin("Compare")
if len(analysis.dataset.policies) < 2:
    page.stop_with_hint("A comparison needs two policies. Upload the results of another build.")

controls.pair(analysis)
answer = st.container()
controls.resampling()
with st.expander("Release rules"), st.container(horizontal=True):
    controls.limits()
changes, calibration, rest = st.container(), st.container(), st.container()
with (alike := st.expander("Were they measured alike?")):
    controls.under_test()

with answer, st.spinner("Resampling"):
    comparison = page.ask(Comparison, analysis)

with answer:
    show.blocks(Text(comparison.headline, kind="lead"), warning(*comparison.warnings))
    panels.figures(comparison, "gated")
    show.blocks(comparison.gate_status)
with changes:
    show.blocks(comparison.provisos, comparison.doubts)
    doubt.link(Evaluation(comparison.results, comparison.context))
    show.section("Corrected by people", comparison.corrected())
    panels.categories(comparison)
    panels.flips(analysis, comparison)
if any(result.calibration for result in comparison.results):
    with calibration:
        st.header("Calibration")
        panels.figures(comparison, "calibration")
        with st.expander("Bins for calibration error"):
            controls.binning()
with rest:
    if fold := show.fold("The other figures, and every test", "other-figures"):
        with fold:
            panels.figures(comparison, "other")
            show.blocks(*comparison.every_test())
    with st.expander("How many prompts would it take?"):
        label = "To detect a change of this many points"
        points = st.number_input(
            label, 0.1, 50.0, 5.0, 0.5, "%.1f", width=300, **settings.url_bound("detect")
        )
        show.blocks(*prompts_to_detect(analysis, comparison.options, points / 100))
with alike:
    show.blocks(*comparison.records())
    if comparison.figures.comparable != "yes":
        page.link("data", "Fill in the records, or label both alike, on the Data page")
