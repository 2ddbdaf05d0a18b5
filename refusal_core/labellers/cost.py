"""What a labeller will send to an endpoint, said before it starts."""

from collections.abc import Sequence

from refusal_core.labellers.base import Exchange, Labeller
from refusal_core.table.wording import count


def cost_sentence(labeller: Labeller, exchanges: Sequence[Exchange]) -> str:
    """Empty for a labeller that calls nothing."""
    if not hasattr(labeller, "estimate"):
        return ""
    cost = labeller.estimate(exchanges)
    return (
        f"The judge will make {count(cost.calls, 'call')} for {count(cost.rows, 'response')} "
        f"({cost.cached:,} cached): about {cost.input_tokens:,} tokens in and "
        f"{cost.output_tokens:,} out."
    )
