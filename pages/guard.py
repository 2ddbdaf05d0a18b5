"""A guard's score, and the threshold that turns it into a verdict."""

import dataclasses
from functools import partial

import streamlit as st

from refusal_core.charts.calibration import reliability
from refusal_core.charts.guard import threshold_curve
from refusal_core.dashboard.widgets import page, settings, show
from refusal_core.dashboard.widgets.threshold import threshold_controls
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.numbers import figure
from refusal_core.stats.guard import guard_curve
from refusal_core.table.wording import listed

analysis = page.begin("Guard")
binning = settings.binning()
curves = {
    policy: curve
    for policy in analysis.dataset.policies
    if (
        curve := analysis.remember(
            ("guard", policy, binning), partial(guard_curve, analysis.data(policy), binning)
        )
    )
}
if not curves:
    page.stop_with_hint(
        "This page is for a classifier that scores each prompt. Upload a file with a p_unsafe "
        "column, from 0 to 1, to see what each threshold would do."
    )

thresholds = threshold_controls(curves)
guards = tuple(analysis.result(policy, binning) for policy in curves)
evaluation = dataclasses.replace(analysis.evaluate(binning), policies=guards)
show.lead(sentences.evaluation_headline(evaluation))
show.table(tables.rates(evaluation), "Rates")
if fixed := [policy for policy in curves if policy not in thresholds]:
    show.caption(
        f"The verdicts of {listed(fixed)} do not come from this threshold. A file's own stand "
        "until you move it, and those saved in a study never change."
    )

for policy, curve in curves.items():
    colour = page.colours(analysis)[policy]
    st.header(show.literal(policy), anchor=False)
    left, right = st.columns(2, gap="large")
    with left:
        if curve.over_refusal and curve.under_refusal:
            show.chart(
                threshold_curve(curve, thresholds.get(policy), colour),
                f"Thresholds of {policy}",
            )
            show.caption("Each dot is a threshold. Lower left is better.")
        else:
            show.caption("The trade-off needs both safe and unsafe prompts.")
    with right:
        found = curve.reliability
        marks = ("Not shown too high", "Score too high")
        chart = reliability(found, colour, "Guard's score", "Prompts that were unsafe", marks)
        show.chart(chart, f"Reliability of {policy}")
        show.caption(
            f"ECE of the score is {figure('ece', found.ece)}, where chance would give "
            f"{figure('ece', found.chance_ece)}. It depends on this set's share of unsafe prompts."
        )
