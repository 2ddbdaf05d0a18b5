"""A guard's score, and the threshold that turns it into a verdict."""

import dataclasses
from functools import partial

import streamlit as st

from refusal_core.charts.calibration import reliability
from refusal_core.charts.guard import threshold_curve
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.numbers import figure
from refusal_core.readers.verdicts import DEFAULT_THRESHOLD
from refusal_core.stats.guard import guard_curve
from refusal_core.widgets import frame, settings, show

analysis = frame.begin("Guard")
space = frame.workspace()
scored = [u for u in space.uploads if u.file and "p_unsafe" in u.file.report.mapping]
if not scored:
    frame.needs(
        "This page is for a classifier that scores each prompt. Upload a file with a p_unsafe "
        "column, from 0 to 1, to see what each threshold would do."
    )


def apply_threshold() -> None:
    for upload in scored:
        space.reread(upload, threshold=st.session_state["threshold"])


given = scored[0].options.threshold
threshold = st.slider(
    "Refuse at a score of",
    0.0,
    1.0,
    DEFAULT_THRESHOLD if given is None else given,
    0.01,
    help="Moving it sets these policies' verdicts on every page.",
    on_change=apply_threshold,
    key="threshold",
    persist_state="session",
)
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
    frame.needs("No scored row has a guard's score. Check the p_unsafe column.")
guards = tuple(analysis.result(policy, binning) for policy in curves)
evaluation = dataclasses.replace(analysis.evaluate(binning), policies=guards)
show.lead(sentences.evaluation_headline(evaluation))
show.table(tables.rates(evaluation), "Rates")
own = any(u.file and "verdict" in u.file.report.mapping for u in scored)
if own:
    show.caption("Some files have their own verdicts, which stand until you move the threshold.")

for policy, curve in curves.items():
    colour = frame.colours(analysis)[policy]
    st.header(show.literal(policy), anchor=False)
    left, right = st.columns(2, gap="large")
    with left:
        if curve.over_refusal and curve.under_refusal:
            show.chart(
                threshold_curve(curve, None if own else threshold, colour),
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
