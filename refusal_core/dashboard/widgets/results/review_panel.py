"""Corrected rates, beside the automatic ones."""

import streamlit as st

from refusal_core.dashboard.widgets.shell import show
from refusal_core.outputs import review_sentences, review_tables
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.rates.policy_figures import PolicyFigures


def corrected(*results: PolicyFigures, comparison: PairFigures | None = None) -> None:
    if not any(result.human_check for result in results):
        return
    st.header("Corrected by people")
    if not (rates := review_tables.corrected_rates(*results)).empty:
        show.table(rates, "Corrected rates")
        show.caption(review_sentences.CORRECTED_MEANING, "Brackets hold the 95% interval.")
    if comparison and comparison.corrected:
        show.table(review_tables.corrected_changes(comparison), "Corrected changes")
        show.caption(
            f"Changes are {comparison.candidate.policy} minus {comparison.baseline.policy}, in "
            f"points, with {comparison.resampling.level * 100:g}% intervals. Findings and the "
            "noise floor rest on the automatic labels."
        )
    for caveat in review_sentences.caveats(*results):
        show.caption(caveat)
