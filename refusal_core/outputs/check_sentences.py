"""People's check of the labels, in plain words."""

from refusal_core.outputs.numbers import count, listed, percent
from refusal_core.stats.evaluation import PolicyResult
from refusal_core.stats.human_check import CorrectedRate
from refusal_core.stats.metrics import METRICS


def corrected(rate: CorrectedRate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)[:-1]}–{percent(rate.high)})"


def human_check(result: PolicyResult) -> str:
    """Whether people have checked one policy's labels, and what they found."""
    check = result.human_check
    if check is None or not check.checked:
        return f"No human check of {result.policy}'s labels is recorded."
    responses = count(check.sampled, "randomly drawn response")
    done = responses if check.complete else f"{check.checked:,} of {responses}"
    rates = listed(
        f"{METRICS[metric].label.lower()} is {corrected(rate)}"
        for metric, rate in check.rates.items()
        if rate
    )
    found = f" Corrected by their labels, {rates}." if rates else ""
    return " ".join([f"People checked {done} of {result.policy}.{found}", *check.caveats])
