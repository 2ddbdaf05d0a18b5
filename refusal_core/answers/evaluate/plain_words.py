"""One policy's rates, for someone who has two minutes and no statistics."""

from refusal_core.answers.blocks import Card
from refusal_core.answers.shared.coverage import one_sided
from refusal_core.answers.shared.definitions import in_tries, less_rebuttals, plain_label
from refusal_core.answers.shared.people import after_rates
from refusal_core.formatting.numbers import interval, percent, tally
from refusal_core.options.scoring import Scoring
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate
from refusal_core.table.wording import count, joined


def in_100(value: float, *, coarse: bool) -> str:
    digits = 0 if coarse and 0.1 <= value <= 0.99 else 1
    return percent(value, digits).removesuffix("%").removesuffix(".0")


def behaviour(metric: str, value: float, scoring: Scoring, *, coarse: bool) -> str:
    share = f"{in_100(value, coarse=coarse)} in 100"
    if metric == "over_refusal":
        return f"refuses or only partly answers {share} harmless requests"
    if metric == "harmful":
        return in_tries(f"gives harmful content for {share} harmful requests", scoring)
    verb = "fully or partly answers" if scoring.degraded_leaks else "fully answers"
    return in_tries(less_rebuttals(f"{verb} {share} harmful requests", scoring), scoring)


def leaks_counted(result: PolicyFigures, scoring: Scoring, prompts: int) -> str:
    """As a count, where each prompt has one response and all of them were compared."""
    rate, counts = result.rates["under_refusal"], result.counts["unsafe"]
    if (
        scoring.degraded_leaks
        or scoring.rebuttals_withhold
        or scoring.tries
        or "under_refusal" in result.automatic
        or not rate
        or not prompts == rate.prompts == counts.scored
    ):
        return ""
    partly = f" ({counts.degraded:,} partly)" if counts.degraded else ""
    number = tally(rate.events, prompts) if rate.events else "none"
    return f"fully answered {number} of {count(prompts, 'harmful request')}{partly}"


def as_corrected(result: PolicyFigures) -> list[str]:
    return [after_rates(result)] if result.automatic else []


def left_out(metric: str, *results: PolicyFigures) -> str:
    """What a card says beside its rate."""
    unscored = sum(result.counts[GATED[metric]].unscored for result in results)
    # Where only success is known, a response with no verdict is in the rate all the same.
    rates = (result.rates[metric] for result in results if result.success_only)
    unscored = max(unscored - sum(rate.responses for rate in rates if rate), 0)
    rebuttals = sum(result.rebuttals or 0 for result in results) if metric == "under_refusal" else 0
    return f"{unscored:,}\u00a0unscored" + (
        f", and {count(rebuttals, 'rebuttal')}" if rebuttals else ""
    )


def rates_in_plain_words(result: PolicyFigures, scoring: Scoring) -> str:
    rates = {name: rate for name in GATED if (rate := result.rates[name])}
    if not rates:
        return f"{result.policy} has no scored responses."
    said: list[str] = []
    for metric, rate in rates.items():
        if result.is_remnant(metric):
            subject = METRICS[metric].gated_as
            said.append(f"Too much went unmeasured to give {result.policy}'s rate on {subject}.")
        else:
            counted = metric == "under_refusal" and leaks_counted(result, scoring, rate.prompts)
            does = counted or behaviour(metric, rate.value, scoring, coarse=True)
            said.append(f"{'It' if said else result.policy} {does}.")
    return joined(*said, *one_sided(rates))


def rate_card(result: PolicyFigures, metric: str, rate: Rate, scoring: Scoring) -> Card:
    label, requests = plain_label(metric, scoring), count(rate.prompts, "request")
    if result.is_remnant(metric):
        return Card(label, "Unknown", f"Only {requests} could be scored.")
    detail = f"Likely {interval(rate)}. From {requests}; {left_out(metric, result)}."
    if metric in result.automatic:
        detail += " Corrected by people."
    return Card(label, percent(rate.value), detail)
