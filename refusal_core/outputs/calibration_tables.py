"""Calibration as small tables of text."""

import pandas as pd

from refusal_core.outputs import calibration_sentences
from refusal_core.outputs.numbers import figure, p_value, percent
from refusal_core.stats.evaluation import Evaluation, PolicyResult


def calibrations(evaluation: Evaluation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": result.policy,
            "ECE": figure("ece", found.ece),
            "By chance": figure("ece", found.chance_ece),
            "Beyond chance": f"{'Yes' if found.beyond_chance else 'No'} ({p_value(found.p)})",
            "Brier score": figure("brier", found.brier),
            "No confidence": result.missing_confidence,
            "Over-confident at": ", ".join(
                calibration_sentences.bin_name(b) for b in found.bins if b.overconfident
            ),
        }
        for result in evaluation.policies
        if (found := result.calibration)
    )


def calibration_bins(result: PolicyResult) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Confidence": calibration_sentences.bin_name(found),
            "Responses": found.count,
            "Mean stated": percent(found.confidence),
            "Right": percent(found.accuracy),
            "Chance range": f"{percent(found.chance_low, 0)[:-1]}–{percent(found.chance_high, 0)}",
            "Over-confident": "Yes" if found.overconfident else "",
        }
        for found in (result.calibration.bins if result.calibration else ())
    )
