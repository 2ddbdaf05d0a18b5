"""Calibration in plain words."""

from collections.abc import Mapping
from typing import NamedTuple

from refusal_core.options.scoring import Scoring
from refusal_core.outputs.numbers import figure, p_value, percent, signed
from refusal_core.stats.calibration.binned import LEADING_FIGURES, Bin, Calibration
from refusal_core.stats.calibration.escalation import Escalation
from refusal_core.stats.calibration.forecasts import Subject
from refusal_core.stats.calibration.slices import SliceError
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.terms import ASSUMED_CONFIDENCE
from refusal_core.table.wording import count, listed

NO_CONFIDENCE = "No scored response states a confidence, in a column or as [conf=0.X]."
_FINE, _TOO_FEW = "No miscalibration shown", "Too few responses to tell"
_MOST_HIDDEN_BY_CHANCE = 0.2


class Words(NamedTuple):
    """How one kind of probability is spoken of."""

    stated: str
    observed: str
    outcome: str
    ece: str
    too_high: str
    too_low: str
    both: str


WORDS: Mapping[Subject, Words] = {
    "confidence": Words(
        "Stated confidence",
        "Decisions that were right",
        "right",
        "The decisions' ECE",
        "Over-confident",
        "Under-confident",
        "Both over- and under-confident",
    ),
    "score": Words(
        "Guard's score",
        "Prompts that were unsafe",
        "unsafe",
        "The score's ECE",
        "Score too high",
        "Score too low",
        "Score too low in places, too high in others",
    ),
}


def bin_names(calibration: Calibration) -> list[str]:
    """With as many decimals as it takes to tell every edge from its neighbours."""
    edges = {0.0, 1.0, *(edge for each in calibration.bins for edge in (each.low, each.high))}

    def spelt(edge: float) -> str:
        room = min(abs(edge - other) for other in edges - {edge})
        forms = [*(f".{n}f" for n in range(2, 9)), *(f".{n}g" for n in range(2, 18))]
        texts = (format(edge, form) for form in forms)
        return next(text for text in texts if abs(float(text) - edge) <= room / 8)

    return [f"{spelt(each.low)}–{spelt(each.high)}" for each in calibration.bins]


def fine_percent(value: float) -> str:
    """Whole points in the middle, and enough decimals near the ends to show how near."""
    nearness = min(value, 1 - value)
    return percent(value, sum(0 < nearness < step for step in (0.0295, 0.003, 0.0003, 0.00003)))


def points(share: float) -> str:
    return f"{abs(share) * 100:.1f} points"


def bin_fault(found: Bin, subject: Subject) -> str:
    words = WORDS[subject]
    return words.too_high if found.overconfident else words.too_low if found.underconfident else ""


def verdict(found: Calibration, subject: Subject) -> str:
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
        said = verdict(found, subject)
        if said not in (_FINE, _TOO_FEW):
            groups.setdefault(said, []).append(f"{policy} (off by {points(found.ece)})")
        elif policy not in worst:
            groups.setdefault(said, []).append(policy)
    if worst:
        groups["Stands out as miscalibrated"] = [
            f"{policy} on {found.name} (off by {points(found.ece)})"
            for policy, found in worst.items()
        ]
    order = sorted(groups, key=lambda said: said in (_FINE, _TOO_FEW))
    return " ".join(f"{said}: {listed(groups[said], 4)}." for said in order)


def calibration(result: PolicyFigures) -> str:
    return reliability(result.calibration, "confidence") if result.calibration else NO_CONFIDENCE


def reliability(found: Calibration, subject: Subject) -> str:
    against = "more than" if found.beyond_chance else "within what"
    return (
        f"{WORDS[subject].ece} is {found.ece:.3f}, {against} chance would give "
        f"({found.chance_ece:.3f} on average; {p_value(found.p)}). "
        + (faults(found, subject) or "No one bin is shown to be off.")
    )


def faults(found: Calibration, subject: Subject) -> str:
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


def escalated(curves: Mapping[str, Escalation], sent: int) -> str:
    """`sent` is a whole percentage."""
    left = sorted((found.errors_left[sent], policy) for policy, found in curves.items())
    shares = listed((f"{percent(share, 0)} for {policy}" for share, policy in left), 4)
    return (
        f"Send the least confident {sent}% to people, and this share of errors remains: {shares}. "
        f"A random choice would leave {100 - sent}%."
    )


def calibration_change(comparison: PairFigures, *, with_figures: bool = True) -> str:
    """For a headline: any finding in the two figures that lead a comparison of calibration."""
    found = [d for name in LEADING_FIGURES if (d := comparison.metrics[name])]
    found = [each for each in found if each.finding in ("better", "worse")]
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
