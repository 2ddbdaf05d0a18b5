"""Where each policy's confidence came from, and how to get some where there is none."""

from refusal_core.errors import Option, Remedy
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.table.confidence_sources import AGREEMENT, source_name
from refusal_core.table.wording import joined, listed


@remembered
def sources_told(analysis: Analysis) -> str:
    """Empty where there is at most one source."""
    found = {p: analysis.data(p).confidence for p in analysis.dataset.policies}
    mixed = [
        f"{policy} mixes {listed(map(source_name, each.sources))}, so it counts as having none."
        for policy, each in found.items()
        if len(each.sources) > 1
    ]
    if mixed:
        mixed.append("Keep to one value of confidence_source.")
    by_source: dict[str, list[str]] = {}
    for policy, each in found.items():
        if each.source:
            by_source.setdefault(each.source, []).append(policy)
    if len(by_source) < 2:
        return joined(*mixed)
    whose = "; ".join(f"{source_name(s)} for {listed(ps, 3)}" for s, ps in by_source.items())
    return joined(f"Calibration is not compared between sources of confidence: {whose}.", *mixed)


def has_repeats(analysis: Analysis) -> bool:
    return any(analysis.data(policy).agreement.sources for policy in analysis.dataset.policies)


def ways_to_confidence(analysis: Analysis) -> Remedy:
    """Which sources would work on this data."""
    by_samples = Remedy("Agreement between samples needs several responses to each prompt.")
    if has_repeats(analysis):
        by_samples = Remedy.aside(
            "This data has repeated samples, so their agreement can stand in for confidence",
            Option("confidence", AGREEMENT),
        )
    return Remedy.joined(
        [
            sources_told(analysis),
            by_samples,
            Remedy.aside(
                "A new run can ask the model for a probability in a follow-up turn",
                Option("ask-confidence"),
            ),
            Remedy.aside(
                "If its server gives log-probabilities, the run can read one from those",
                Option("confidence", "logprob"),
            ),
            "A file can also bring a confidence column, or a guard's score as p_unsafe.",
        ]
    )
