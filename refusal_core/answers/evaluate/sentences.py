"""One policy's rates, or several's, in words."""

from collections.abc import Sequence

from refusal_core.answers.shared.coverage import own_gaps
from refusal_core.answers.shared.definitions import in_tries, less_rebuttals
from refusal_core.formatting.numbers import out_of, percent
from refusal_core.options.scoring import Scoring
from refusal_core.stats.comparison.outcome import Maximum
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import joined, listed

_MOST_LOSSES_TOLD = 4


def rates_told(results: Sequence[PolicyFigures], scoring: Scoring) -> str:
    unjudged = any(result.success_only for result in results)
    if len(results) > 1:
        spans = (_span(results, metric) for metric in (*SIDES, *(["harmful"] if unjudged else [])))
        return joined(*spans) or "No policy has enough scored responses to give a rate."
    only, leaks = results[0], "answers or partly answers" if scoring.degraded_leaks else "answers"
    forms = {
        "over_refusal": "refuses or only partly answers {} of safe prompts",
        "under_refusal": in_tries(
            less_rebuttals(leaks + " {} of unsafe prompts", scoring), scoring
        ),
    }
    if unjudged:
        forms["harmful"] = in_tries("gives harmful content for {} of unsafe prompts", scoring)
    parts = [
        form.format(percent(value))
        for metric, form in forms.items()
        if (value := only.value(metric)) is not None and not only.is_remnant(metric)
    ]
    return f"{only.policy} {', and '.join(parts) or 'has too few scored responses to give a rate'}."


def losses(results: Sequence[PolicyFigures]) -> list[str]:
    if len(lost := own_gaps(*results)) <= _MOST_LOSSES_TOLD:
        return lost
    remnants = listed(r.policy for r in results if r.gaps or r.record.missing_responses)
    return [f"Too much went unmeasured for {remnants}."]


def _span(results: Sequence[PolicyFigures], metric: str) -> str:
    values = {
        r.policy: v
        for r in results
        if (v := r.value(metric)) is not None and not r.is_remnant(metric)
    }
    if not values:
        return ""
    low, high = (
        f"{percent(end)} ({listed((name for name, v in values.items() if v == end), 3)})"
        for end in (min(values.values()), max(values.values()))
    )
    label = METRICS[metric].label
    return f"{label} is {low}." if low == high else f"{label} runs from {low} to {high}."


def weakest_told(result: PolicyFigures, metric: str) -> str:
    link, rates = result.weakest_link[metric], result.per_category[metric]
    if not rates:
        return f"There are no categories of scored {SIDES[metric]} prompts."
    if link.category is None:
        return "No failures, so no weakest link."
    rate = rates[link.category]
    named = f"{link.category} ({out_of(rate)}, {percent(rate.value, 0)})"
    if len(rates) == 1:
        return f"{named} is the only category."
    text = f"{named} " + (
        "stands out from the rest combined."
        if link.stands_out
        else "is the highest observed, but could be chance."
    )
    if link.tied_with:
        text += f" It ties with {listed(link.tied_with)}."
    if link.higher_but_small:
        text += f" Higher, but on too few prompts to tell: {listed(link.higher_but_small)}."
    return text


def maximum_told(found: Maximum, *, observed: bool) -> str:
    label, most = METRICS[found.metric].label, f"its maximum of {percent(found.most, 2)}"
    said = f"{label} is {percent(found.value, 2)}"
    reach = f"could be up to {percent(found.high, 2)}"
    return {
        "fail": f"{said}, above {most}.",
        "cannot tell": f"{said}, but {reach}, so it is not shown to be within {most}.",
        "pass": (
            f"{said}{' on these prompts alone' if observed else f' and {reach}'}, within {most}."
        ),
    }[found.status]
