"""What would settle whether one policy is within its limits."""

from collections.abc import Iterator

from refusal_core.options.comparing import Limits
from refusal_core.stats.comparison.next_steps import NextStep, largest, unrecorded, within_a_limit
from refusal_core.stats.comparison.outcome import maximums
from refusal_core.stats.metrics import GATED
from refusal_core.stats.rates.policy_figures import PolicyFigures


def scorecard_steps(result: PolicyFigures, limits: Limits) -> tuple[NextStep, ...]:
    return largest([*_mending(result, limits)] or _more_evidence(result, limits))


def _mending(result: PolicyFigures, limits: Limits) -> Iterator[NextStep]:
    if missing := result.record.missing_responses:
        yield NextStep("prompts", None, None, missing, "lost")
    for gap in result.gaps:
        yield NextStep("prompts", GATED[gap.metric], gap.category, gap.lost, "lost")
    for metric in limits.by_metric:
        if not (result.rates[metric] or result.is_remnant(metric)):
            yield unrecorded(metric, result)


def _more_evidence(result: PolicyFigures, limits: Limits) -> Iterator[NextStep]:
    for each in maximums(result, limits):
        if each.status == "cannot tell" and (rate := result.rates[each.metric]):
            doubt = result.label_errors.get(each.metric)
            yield from within_a_limit(rate, doubt, each.metric, each.most)
