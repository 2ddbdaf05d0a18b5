"""Calibration in plain words."""

from refusal_core.outputs.numbers import p_value, percent
from refusal_core.stats.calibration import Bin
from refusal_core.stats.evaluation import Evaluation, PolicyResult
from refusal_core.stats.parameters import Scoring
from refusal_core.table.terms import ASSUMED_CONFIDENCE
from refusal_core.table.wording import count, listed

NO_CONFIDENCE = "No scored response states a confidence, in a column or as [conf=0.X]."


def bin_name(found: Bin) -> str:
    return f"{found.low:.2f}–{found.high:.2f}"


def calibration_headline(evaluation: Evaluation) -> str:
    groups: dict[str, list[str]] = {}
    for result in evaluation.policies:
        if found := result.calibration:
            if any(each.overconfident for each in found.bins):
                verdict = "Over-confident"
            elif found.beyond_chance:
                verdict = "Confidence and accuracy differ by more than chance"
            else:
                verdict = "No miscalibration shown"
            groups.setdefault(verdict, []).append(result.policy)
    return " ".join(
        f"{verdict}: {listed(groups[verdict])}." for verdict in sorted(groups, reverse=True)
    )


def calibration(result: PolicyResult) -> str:
    found = result.calibration
    if found is None:
        return NO_CONFIDENCE
    verdict = "more than" if found.beyond_chance else "within what"
    text = (
        f"ECE is {found.ece:.3f}, {verdict} chance would give ({found.chance_ece:.3f} on "
        f"average; {p_value(found.p)})."
    )
    flagged = [
        f"{bin_name(b)} (says {percent(b.confidence, 0)}, right {percent(b.accuracy, 0)})"
        for b in found.bins
        if b.overconfident
    ]
    return f"{text} " + (
        f"Over-confident at {listed(flagged)}."
        if flagged
        else "No bin is shown to be over-confident."
    )


def missing_confidence(result: PolicyResult, scoring: Scoring) -> str:
    if not (result.calibration and result.missing_confidence):
        return ""
    fate = "left out" if scoring.stated_confidence_only else f"counted as {ASSUMED_CONFIDENCE}"
    return f"{count(result.missing_confidence, 'response')} stated no confidence: {fate}."
