"""The Calibration page's second tab: the repair, before and after, and its parameters."""

from collections.abc import Mapping

import streamlit as st

from refusal_core.charts.calibration import before_and_after
from refusal_core.dashboard.widgets.shell import downloads, page, settings, show
from refusal_core.outputs import repairs
from refusal_core.outputs.as_json import dumps
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.forecasts import Subject, main_subject
from refusal_core.stats.calibration.reliability import Reliability, repair_in


def repair(analysis: Analysis, stated: Mapping[Subject, Reliability]) -> None:
    binning = settings.binning()
    curves = {
        policy: stated[subject].curve(policy)
        for policy in analysis.dataset.policies
        if (subject := main_subject(analysis.data(policy))) in stated
        and policy in stated[subject].forecasts
    }
    policies = sorted(curves, key=lambda policy: -curves[policy].calibration.ece)
    drawing, details = st.columns([4, 3], gap="medium")
    policy = policies[0]
    if len(policies) > 1:
        policy = details.selectbox(
            "Policy to repair",
            policies,
            format_func=show.short(policies),
            **settings.url_bound("repair"),
        )
    with drawing, st.spinner("Fitting"):
        found = repair_in(analysis, policy, binning)
    with details:
        show.text(repairs.recommendation(found))
    if not (chart := before_and_after(found, page.colours(analysis)[policy])):
        return
    with drawing:
        show.chart(chart, f"Repair of {policy}")
        show.caption(repairs.HELD_OUT, repairs.left_out(found))
    with details:
        show.table(repairs.trials_table(found), f"Repairs of {policy}")
        if found.chosen:
            st.download_button(
                "Download the parameters",
                dumps(repairs.repairs_of(analysis, binning, [found]).to_dict()),
                downloads.file_name(f"Repair of {policy}", "json"),
                "application/json",
                on_click="ignore",
                icon=":material/download:",
            )
    if found.chosen:
        st.code(repairs.code(found, found.chosen), "python", wrap_lines=True)
        if found.subject == "score":
            show.caption("A repaired score needs a new threshold.")
