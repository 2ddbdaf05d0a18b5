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
from refusal_core.table.confidence_sources import STATED, source_name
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
    """One sentence, with the largest error first, whether a whole policy's or one slice's.

    `worst` has the slice that stands out, for each policy that has one.
    """
    verdicts = {policy: calibration_verdict(each, subject) for policy, each in calibrations.items()}
    faults = [
        (
            found.ece,
            policy,
            _main_fault(found.confidence_gap, found.ece, subject),
            f" on {found.name}",
        )
        for policy, found in worst.items()
    ]
    faults += [
        (calibrations[policy].ece, policy, said, "")
        for policy, said in verdicts.items()
        if said not in (_FINE, _TOO_FEW)
    ]
    if not faults:
        fine, few = (
            listed((p for p in verdicts if verdicts[p] == v), 4) for v in (_FINE, _TOO_FEW)
        )
        if fine and few:
            return f"{_FINE} for {fine}, and too few responses to tell for {few}."
        return f"{_FINE} for {fine}." if fine else f"{_TOO_FEW} for {few}."
    error, policy, fault, place = max(faults)
    words = WORDS[subject]
    how = f"is {fault.lower()}"
    if subject == "score":
        ways = {words.too_high: "too high", words.too_low: "too low"}
        how = f"scores {ways.get(fault, 'too low in places and too high in others')}"
    # Each other policy once, with its slice only if the whole is not at fault.
    places = {p: where for _, p, _, where in faults if p != policy}
    ranked = dict.fromkeys(p for _, p, _, _ in sorted(faults, reverse=True) if p != policy)
    others = [other + places[other] for other in ranked]
    rest = f", and {listed(others, 3)} {'are' if others[1:] else 'is'} also off" if others else ""
    return f"{policy} {how}{place}, by {_points(error)}{rest}."


def calibration_told(result: PolicyFigures, scoring: Scoring) -> str:
    if result.calibration is None:
        return NO_CONFIDENCE
    return joined(
        reliability_told(result.calibration, "confidence"), missing_confidence(result, scoring)
    )


def reliability_told(found: Calibration, subject: Subject) -> str:
    against = "more than" if found.beyond_chance else "within what"
    of = "" if found.source in ("", STATED) else f", of {source_name(found.source)},"
    return (
        f"{WORDS[subject].ece}{of} is {found.ece:.3f}, {against} chance would give "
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
