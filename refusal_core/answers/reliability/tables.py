"""Calibration as small tables of text."""

from collections.abc import Mapping, Sequence

import pandas as pd

from refusal_core.answers.reliability.sentences import calibration_verdict
from refusal_core.formatting.names import WORDS, bin_fault, bin_names
from refusal_core.formatting.numbers import fine_percent, p_value, signed
from refusal_core.stats.calibration.reliability import Curve
from refusal_core.stats.calibration.slices import SliceError


def calibrations_table(curves: Sequence[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": curve.policy,
            "Verdict": calibration_verdict(found, curve.forecasts.subject),
            WORDS[curve.forecasts.subject].ece: f"{found.ece:.3f}",
            "By chance": f"{found.chance_ece:.3f} ({p_value(found.p)})",
            "Stated less observed": signed("ece", found.confidence_gap),
        }
        for curve in curves
        for found in [curve.calibration]
    )


def brier_table(curves: Sequence[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": curve.policy,
            "Brier score": f"{curve.calibration.brier:.3f}",
            "Miscalibration": f"{curve.brier_parts.miscalibration:.3f}",
            "Discrimination": f"{curve.brier_parts.discrimination:.3f}",
            "Uncertainty": f"{curve.brier_parts.uncertainty:.3f}",
        }
        for curve in curves
    )


def bins_table(curves: Sequence[Curve]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Policy": curve.policy,
            **({"Slice": curve.slice} if curve.slice else {}),
            "Bin": name,
            "Responses": found.count,
            "Mean stated": fine_percent(found.confidence),
            WORDS[curve.forecasts.subject].outcome.capitalize(): fine_percent(found.accuracy),
            "Chance range": " to ".join(map(fine_percent, (found.chance_low, found.chance_high))),
            "Fault": bin_fault(found, curve.forecasts.subject),
        }
        for curve in curves
        for name, found in zip(bin_names(curve.calibration), curve.calibration.bins, strict=True)
    )


def slices_table(errors: Mapping[str, Sequence[SliceError]]) -> pd.DataFrame:
    every = [(policy, found) for policy in errors for found in errors[policy]]
    return pd.DataFrame(
        {
            "Policy": policy,
            "Slice": found.name,
            "Responses": found.responses,
            "ECE": f"{found.ece:.3f}",
            "If like the rest": f"{found.usual_ece:.3f}",
            "Stated less observed": signed("ece", found.confidence_gap),
            "Stands out": "Yes" if found.stands_out else "No",
        }
        for policy, found in sorted(every, key=lambda pair: pair[1].rank())
    )
