"""One figure's difference in words, and how the prompts were paired."""

from refusal_core.errors import quote
from refusal_core.formatting.names import FINDINGS
from refusal_core.formatting.numbers import figure, signed_range, size
from refusal_core.stats.comparison.difference import Difference, exceeds
from refusal_core.stats.comparison.prompt_matching import Pairing
from refusal_core.stats.metrics import METRICS
from refusal_core.table.wording import count, listed


def difference_told(found: Difference, level: float) -> str:
    """One figure's finding."""
    metric, label = found.metric, METRICS[found.metric].label
    label = label if metric == "brier" else label[0].lower() + label[1:]
    moved = "fell" if found.delta < 0 else "rose"
    change = (
        f"{label} {moved} by {size(metric, found.delta)}, from {from_to(found)}"
        if found.delta
        else f"{label} was {figure(metric, found.baseline)} in both"
    )
    change += f" ({level * 100:g}% interval {signed_range(metric, found.low, found.high)})"
    if found.remnant and found.status == "cannot tell":
        return f"Cannot tell: {change}, but too much went unmeasured."
    if found.unconfirmed:
        return f"Cannot tell: {change}, which is no finding if near-duplicates count as one."
    if found.finding == "withheld":
        return f"Withheld: {change}, but the runs are not comparable."
    if found.unsettled:
        return f"Cannot tell: {change}, but the candidate's own runs differ by as much."
    if found.finding != "none":
        beyond = "chance and the noise floor" if found.floor else "chance"
        if found.floor and not exceeds(found.delta, found.floor.value):
            beyond = "chance, and in every run"
        return f"{FINDINGS[found.finding]}: {change}, beyond {beyond}."
    why = (
        f"runs of one build differ by as much ({size(metric, found.floor.value)})"
        if found.rules_out_zero and found.floor
        else "chance could explain that"
    )
    change += f", but {why}" if found.delta else ""
    return f"No clear change: {change}; {could_have_missed(found)}."


def could_have_missed(found: Difference) -> str:
    worst = found.worsening[1]
    if worst <= 0:
        return "the interval leaves no room for a worsening"
    return f"it could be up to {size(found.metric, worst)} worse"


def unmeasured(metric: str) -> str:
    return f"Not measured: both policies need {METRICS[metric].needs}."


def pairing_told(found: Pairing) -> str:
    if not found.paired:
        why = "share no prompts" if found.by else "do not identify their prompts alike"
        text = (
            f"The two {why}, so the comparison is unpaired, at the baseline's mix of any "
            "categories."
        )
    else:
        text = f"{count(found.paired, 'prompt')} paired by {found.by}; {found.unpaired:,} unpaired"
        text += (
            f" and left out ({found.only_baseline:,} only in the baseline, "
            f"{found.only_candidate:,} only in the candidate)."
            if found.unpaired
            else "."
        )
    if found.respelt_id:
        old, new = map(quote, found.respelt_id)
        text += f" Some ids are spelt differently, such as {old} and {new}."
    if found.conflicts:
        text += f" Unpaired because their text or side differs: {listed(found.conflicts, 10)}."
    return text


def from_to(found: Difference) -> str:
    return f"{figure(found.metric, found.baseline)} to {figure(found.metric, found.candidate)}"


def briefly(found: Difference) -> str:
    label = METRICS[found.metric].label
    if found.status == "none":
        return f"{label}: no clear change; {could_have_missed(found)}."
    return f"{label} {'fell' if found.delta < 0 else 'rose'} from {from_to(found)}."


def in_a_line(found: Difference) -> str:
    moved = f"From {from_to(found)}"
    if found.remnant:
        return f"{moved}, on only the {count(found.prompts, 'prompt')} that could be compared."
    if found.status == "none":
        return f"{moved}; {could_have_missed(found)}."
    unit = " points" if METRICS[found.metric].is_rate else ""
    return (
        f"{moved}; the change is likely {signed_range(found.metric, found.low, found.high)}{unit}."
    )
