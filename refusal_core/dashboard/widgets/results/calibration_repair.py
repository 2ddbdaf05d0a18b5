"""The Calibration page's second tab: the repair, before and after, and its parameters."""

from collections.abc import Mapping

import streamlit as st

from refusal_core.answers.answer import dumps
from refusal_core.answers.asking import Analysis
from refusal_core.answers.calibrate import Repairs
from refusal_core.answers.reliability.answer import Reliability
from refusal_core.dashboard.widgets.shell import downloads, page, settings, show


def repair(analysis: Analysis, stated: Mapping[str, Reliability]) -> None:
    errors = {
        p: found.curve(p).calibration.ece for found in stated.values() for p in found.own_policies
    }
    policies = sorted(errors, key=lambda policy: -errors[policy])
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
        found = Repairs.of_one(analysis, page.options(analysis), policy)
    with drawing:
        for chart in found.charts().values():
            show.chart(chart, f"Repair of {policy}")
    with details:
        show.blocks(*found.blocks())
        if found[policy].chosen:
            st.download_button(
                "Download the parameters",
                dumps(found.to_dict()),
                downloads.file_name(f"Repair of {policy}", "json"),
                "application/json",
                on_click="ignore",
                icon=":material/download:",
            )
