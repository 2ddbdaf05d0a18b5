"""A comparison, for someone who has two minutes and no statistics."""

from refusal_core.answers.blocks import MARKS, Card
from refusal_core.answers.compare.sentences import could_have_missed
from refusal_core.answers.compare.verdict import among_several, quotable, verdict
from refusal_core.answers.evaluate.plain_words import (
    behaviour,
    in_100,
    leaks_counted,
    left_out,
)
from refusal_core.answers.reliability.sentences import calibration_change
from refusal_core.answers.shared.coverage import one_sided
from refusal_core.answers.shared.definitions import plain_label
from refusal_core.answers.shared.people import after_comparison
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import percent, signed, signed_range, tally
from refusal_core.options.scoring import Scoring
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.outcome import Outcome
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import count

_COARSE_CHANGE = 0.05


def plain_verdict(pair: PairFigures, outcome: Outcome) -> str:
    return verdict(pair, outcome, lambda metric: METRICS[metric].gated_as or name_of(metric))


def plain_story(pair: PairFigures, outcome: Outcome, scoring: Scoring) -> list[str]:
    new, found = pair.candidate, quotable(outcome)
    story = [_change(d, new, scoring, "It" if at else new.policy) for at, d in enumerate(found)]
    if found:
        story += one_sided([m for m in GATED if pair.metrics[m]])
        story += [after_comparison(pair)] if pair.corrected else []
    return [*story, calibration_change(pair), among_several(pair, outcome)]


def _change(found: Difference, new: PolicyFigures, scoring: Scoring, subject: str) -> str:
    coarse = abs(found.delta) >= _COARSE_CHANGE
    now = behaviour(found.metric, found.candidate, scoring, coarse=coarse)
    before = in_100(found.baseline, coarse=coarse)
    own_rate = found.candidate == new.value(found.metric)
    if (
        found.metric == "under_refusal"
        and own_rate
        and (counted := leaks_counted(new, scoring, found.prompts))
    ):
        leaks = found.baseline * found.prompts
        now, before = counted, tally(leaks, found.prompts) if leaks else "none"
    if found.status == "none":
        missed = could_have_missed(found)
        return f"{subject} {now}, against {before} before. No clear change; {missed}."
    return f"{subject} {now}, {'down' if found.delta < 0 else 'up'} from {before}."


def change_card(found: Difference, comparison: PairFigures, scoring: Scoring) -> Card:
    metric = found.metric
    if found.remnant:
        compared = f"Only {count(found.prompts, 'request')} could be compared."
        return Card(plain_label(metric, scoring), "Unknown", compared, MARKS[found.status])
    detail = (
        f"Change {signed(metric, found.delta)} points, likely "
        f"{signed_range(metric, found.low, found.high)}. From {count(found.prompts, 'request')}; "
        f"{left_out(metric, comparison.baseline, comparison.candidate)}."
    )
    return Card(
        plain_label(metric, scoring),
        f"{percent(found.baseline)} → {percent(found.candidate)}",
        f"{detail} {whose_labels(comparison, metric)}".strip(),
        MARKS[found.status],
    )


def whose_labels(comparison: PairFigures, metric: str) -> str:
    return "Corrected by people." if metric in comparison.corrected else ""
