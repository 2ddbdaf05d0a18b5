"""Whether each policy's stated confidence can be trusted."""

import itertools

import streamlit as st

from refusal_core.charts.calibration import reliability, reliability_grid
from refusal_core.dashboard.widgets import page, settings, show
from refusal_core.outputs import calibration_sentences, calibration_tables, tables
from refusal_core.outputs.numbers import figure
from refusal_core.stats.metrics import METRICS
from refusal_core.table.wording import listed

MOST_CARDS = 4
BY_CHANCE = "By chance, a perfectly calibrated policy would average this ECE on as many responses."

analysis = page.begin("Calibration")
if not any(analysis.data(policy).decisions for policy in analysis.dataset.policies):
    page.stop_with_hint(
        f"{calibration_sentences.NO_CONFIDENCE} To see calibration, add a confidence column: "
        f"{tables.CONFIDENCE_MEANING}, from 0 to 1."
    )

headline = st.container()
evaluation = analysis.evaluate(settings.binning_controls())
with headline:
    show.lead(calibration_sentences.calibration_headline(evaluation))
show.caption(
    "Each point is a bin of responses, labelled with their count. A policy whose confidence can be "
    "trusted lies on the dashed line, give or take the grey band of chance; below it is "
    "over-confidence."
)

measured = [(result, result.calibration) for result in evaluation.policies if result.calibration]
cards = measured if len(measured) <= MOST_CARDS else []
if not cards:
    curves = {result.policy: calibration for result, calibration in measured}
    show.chart(reliability_grid(curves, page.colours(analysis)), "Reliability")
    show.table(calibration_tables.calibrations(evaluation), "Calibration")
    show.caption(
        f"ECE: {METRICS['ece'].meaning}",
        BY_CHANCE,
        f"Brier score: {METRICS['brier'].meaning}",
        "Up to one calibrated policy in twenty has a bin flagged by luck alone.",
    )
columns = itertools.chain.from_iterable(st.columns(2) for _ in itertools.count())
for (result, calibration), column in zip(cards, columns, strict=False):
    with column.container(border=True, height="stretch"):
        st.subheader(show.literal(result.policy), anchor=False)
        ece, chance, brier = st.columns(3)
        ece.metric("ECE", figure("ece", calibration.ece), help=METRICS["ece"].meaning)
        chance.metric("By chance", figure("ece", calibration.chance_ece), help=BY_CHANCE)
        brier.metric(
            "Brier score", figure("brier", calibration.brier), help=METRICS["brier"].meaning
        )
        colour = page.colours(analysis)[result.policy]
        show.chart(reliability(calibration, colour), f"Reliability of {result.policy}")
        show.text(calibration_sentences.calibration(result))
        show.caption(calibration_sentences.missing_confidence(result, evaluation.scoring))
        with st.expander("The bins"):
            show.table(calibration_tables.calibration_bins(result), f"Bins of {result.policy}")

if any(result.missing_confidence for result, _ in measured):
    show.caption("Responses with no confidence can be left out under Scoring, in the sidebar.")
if silent := [result.policy for result in evaluation.policies if not result.calibration]:
    show.caption(f"No confidence was stated by {listed(silent)}, so there is no curve or ECE.")
