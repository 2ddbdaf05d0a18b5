"""A guard's score, and the threshold that turns it into a verdict."""

import dataclasses
from functools import partial

import streamlit as st

from refusal_core.charts.calibration import reliability
from refusal_core.charts.guard import threshold_curve
from refusal_core.dashboard.widgets import page, settings, show
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.numbers import figure
from refusal_core.readers.verdicts import DEFAULT_THRESHOLD
from refusal_core.stats.guard import guard_curve
from refusal_core.table.wording import listed

analysis = page.begin("Guard")
space, binning = page.workspace(), settings.binning()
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

threshold = st.session_state["threshold"] = (
    DEFAULT_THRESHOLD if space.threshold is None else space.threshold
)
st.slider(
    "Refuse at a score of",
    0.0,
    1.0,
    step=0.01,
    help="Moving it sets the verdicts of every uploaded guard, on every page.",
    on_change=lambda: space.set_threshold(st.session_state["threshold"]),
    key="threshold",
    disabled=not any(upload.has_scores for upload in space.uploads),
)
by_threshold = {
    policy
    for policy in curves
    for upload in space.uploads
    if upload.file and upload.shown_as(policy) and upload.has_scores
    if "verdict" not in upload.file.report.mapping and not upload.labelling.labeller
}
guards = tuple(analysis.result(policy, binning) for policy in curves)
evaluation = dataclasses.replace(analysis.evaluate(binning), policies=guards)
show.lead(sentences.evaluation_headline(evaluation))
show.table(tables.rates(evaluation), "Rates")
if fixed := [policy for policy in curves if policy not in by_threshold]:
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
                threshold_curve(curve, threshold if policy in by_threshold else None, colour),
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
