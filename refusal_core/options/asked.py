"""Every option of a question, as one value."""

from dataclasses import dataclass

from refusal_core.options.comparing import ComparisonOptions, GateRules, Ordering
from refusal_core.options.scoring import Filter, Scoring


@dataclass(frozen=True)
class Options(Ordering, GateRules, Scoring, Filter, ComparisonOptions):
    """Each question takes some of these groups, and finds the rest at their defaults."""
