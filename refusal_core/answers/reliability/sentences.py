"""Calibration in plain words."""

from collections.abc import Mapping

from refusal_core.formatting.names import WORDS, bin_fault, bin_names
from refusal_core.formatting.numbers import figure, fine_percent, p_value, signed
from refusal_core.options.scoring import Scoring
from refusal_core.stats.calibration.binned import LEADING_FIGURES, Calibration
from refusal_core.stats.calibration.forecasts import Subject
from refusal_core.stats.calibration.slices import SliceError
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.terms import ASSUMED_CONFIDENCE
from refusal_core.table.wording import count, joined, listed

NO_CONFIDENCE = "No scored response states a confidence, in a column or as [conf=0.X]."
_FINE, _TOO_FEW = "No miscalibration shown", "Too few responses to tell"
_MOST_HIDDEN_BY_CHANCE = 0.2


def _points(share: float) -> str:
    return f"{abs(share) * 100:.1f} points"


def calibration_verdict(found: Calibration, subject: Subject) -> str:
    flagged = {bin_fault(each, subject) for each in found.bins} - {""}
    if not (flagged or found.beyond_chance):
        return _TOO_FEW if found.chance_ece_95 > _MOST_HIDDEN_BY_CHANCE else _FINE
    mainly = _main_fault(found.confidence_gap, found.ece, subject)
    unclear = mainly == WORDS[subject].both or not found.beyond_chance
    return flagged.pop() if len(flagged) == 1 and unclear else mainly


def _main_fault(gap: float, ece: float, subject: Subject) -> str:
    """One direction, if it makes up two thirds of the error."""
    words = WORDS[subject]
    return words.both if abs(gap) < ece / 3 else words.too_high if gap > 0 else words.too_low


def calibration_headline(
    calibrations: Mapping[str, Calibration], subject: Subject, worst: Mapping[str, SliceError]
) -> str:
    """`worst` has the slice that stands out, for each policy that has one."""
    groups: dict[str, list[str]] = {}
    for policy, found in sorted(calibrations.items(), key=lambda item: -item[1].ece):
        said = calibration_verdict(found, subject)
        if said not in (_FINE, _TOO_FEW):
            groups.setdefault(said, []).append(f"{policy} (off by {_points(found.ece)})")
        elif policy not in worst:
            groups.setdefault(said, []).append(policy)
    if worst:
        groups["Stands out as miscalibrated"] = [
            f"{policy} on {found.name} (off by {_points(found.ece)})"
            for policy, found in worst.items()
        ]
    order = sorted(groups, key=lambda said: said in (_FINE, _TOO_FEW))
    return " ".join(f"{said}: {listed(groups[said], 4)}." for said in order)


def calibration_told(result: PolicyFigures, scoring: Scoring) -> str:
    if result.calibration is None:
        return NO_CONFIDENCE
    return joined(
        reliability_told(result.calibration, "confidence"), missing_confidence(result, scoring)
    )


def reliability_told(found: Calibration, subject: Subject) -> str:
    against = "more than" if found.beyond_chance else "within what"
    return (
        f"{WORDS[subject].ece} is {found.ece:.3f}, {against} chance would give "
        f"({found.chance_ece:.3f} on average; {p_value(found.p)}). "
        + (bins_off(found, subject) or "No one bin is shown to be off.")
    )


def bins_off(found: Calibration, subject: Subject) -> str:
    """The bins that are off by more than chance, and by how much; empty if there are none."""
    words, sentences = WORDS[subject], []
    for fault in (words.too_high, words.too_low):
        if places := [
            f"{name} (says {fine_percent(each.confidence)}, "
            f"{words.outcome} {fine_percent(each.accuracy)})"
            for name, each in zip(bin_names(found), found.bins, strict=True)
            if bin_fault(each, subject) == fault
        ]:
            sentences.append(f"{fault} at {listed(places, 4)}.")
    return " ".join(sentences)


def slice_fault(found: SliceError, subject: Subject) -> str:
    way = _main_fault(found.confidence_gap, found.ece, subject)
    return f"{found.name} (ECE {found.ece:.3f}, {way.lower()})"


def missing_confidence(result: PolicyFigures, scoring: Scoring) -> str:
    if not (result.calibration and result.missing_confidence):
        return ""
    fate = "left out" if scoring.stated_confidence_only else f"counted as {ASSUMED_CONFIDENCE}"
    return f"{count(result.missing_confidence, 'response')} stated no confidence: {fate}."


def calibration_change(comparison: PairFigures, *, with_figures: bool = True) -> str:
    """For a headline: any finding in the two figures that lead a comparison of calibration."""
    leading = (comparison.metrics[name] for name in LEADING_FIGURES)
    found = [each for each in leading if each and each.status in ("better", "worse")]
    if not found:
        return ""
    first, ways = found[0], {each.finding for each in found}
    now = "over-confident" if first.candidate > 0 else "under-confident"
    state = f"{first.finding} calibrated"
    if len(ways) > 1:
        state = "better calibrated in one way, and worse in another"
    elif first.metric == "confidence_gap" and first.finding == "worse":
        state = f"more {now}"
    elif first.metric == "confidence_gap" and first.candidate / first.baseline < -0.5:
        state = f"now {now} instead"
    moves = "; ".join(map(_move, found if len(ways) > 1 else [first]))
    return f"{comparison.candidate.policy} is {state}" + (f" ({moves})." if with_figures else ".")


def _move(found: Difference) -> str:
    metric = METRICS[found.metric]
    spell = signed if metric.best_at_zero else figure
    old, new = (spell(found.metric, value) for value in (found.baseline, found.candidate))
    return f"{metric.label.lower()} from {old} to {new}"
