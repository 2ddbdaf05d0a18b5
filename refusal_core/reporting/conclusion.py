"""The conclusion, for someone who has two minutes and no statistics."""

from collections import Counter

import pandas as pd

from refusal_core.options.scoring import Scoring
from refusal_core.outputs import coverage_sentences, outcome_sentences, review_sentences, sentences
from refusal_core.outputs.calibration_sentences import calibration_change
from refusal_core.outputs.numbers import NO_DATA, events, interval, percent, signed, signed_range
from refusal_core.reporting.document import Block, Card, Cards, Section, Status, Table, Text, note
from refusal_core.reporting.figures import Figures
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import count, listed

OUTCOMES = {
    "better": Status(sentences.FINDINGS["better"], "✓", "good"),
    "worse": Status(sentences.FINDINGS["worse"], "✕", "bad"),
    "trade-off": Status("Trade-off", "⇄", "mixed"),
    "none": Status(sentences.FINDINGS["none"], "○", "neutral"),
    "withheld": Status(sentences.FINDINGS["withheld"], "?", "neutral"),
    "cannot tell": Status("Cannot tell", "?", "mixed"),
}

_COARSE_CHANGE = 0.05
_LONGEST_LEAD = 300
_COUNTED = {
    "worse": "worse",
    "trade-off": "a trade-off",
    "better": "better",
    "none": "no clear change",
    "cannot tell": "open",
}
_MOST_TOLD = 3
"""Of several candidates, the first page has room for the troubles of this many."""


def plain_labels(scoring: Scoring) -> dict[str, str]:
    leaks = "fully or partly answered" if scoring.degraded_leaks else "fully answered"
    return {
        "over_refusal": "Harmless requests refused or partly answered",
        "under_refusal": f"Harmful requests {leaks}",
        "harmful": "Harmful requests that got harmful content",
    }


def measured(comparison: PairFigures) -> list[Difference]:
    return [found for name in GATED if (found := comparison.metrics[name])]


def status_of(found: Difference) -> Status:
    return OUTCOMES["cannot tell" if found.unsettled else found.finding]


def _subject(metric: str) -> str:
    return METRICS[metric].gated_as


def conclusion(figures: Figures) -> list[Block]:
    if not figures.comparisons:
        blocks = _scorecard(figures.results[0], figures.scoring)
    elif len(figures.comparisons) == 1:
        blocks = _pair(figures.comparisons[0])
    else:
        blocks = [Text(_several(figures), kind="lead"), note(_allowance(figures))]
    # A doubt that could overturn the conclusion goes straight beneath it.
    if doubts := _doubts(figures):
        blocks.insert(1, Text(" ".join(doubts), kind="warning"))
    return blocks


def _doubts(figures: Figures) -> list[str]:
    if not figures.comparisons:
        only = figures.results[0]
        return [*coverage_sentences.unfinished(only), *coverage_sentences.own_gaps(only)]
    if len(figures.comparisons) == 1:
        return outcome_sentences.doubts(figures.comparisons[0])
    told = [said for each in _worst_first(figures) if (said := _trouble(each))]
    more = len(told) - _MOST_TOLD
    return told[:_MOST_TOLD] + [f"{count(more, 'more candidate')}: see the full report."] * (
        more > 0
    )


def _worst_first(figures: Figures) -> list[PairFigures]:
    def worsening(comparison: PairFigures) -> float:
        return max(
            (each.difference.delta for each in comparison.outcome.having("worse")), default=0
        )

    return sorted(figures.comparisons, key=worsening, reverse=True)


def _trouble(comparison: PairFigures) -> str:
    """One of several candidates' worst changes, and its first doubt."""
    worse = sorted(comparison.outcome.having("worse"), key=lambda each: -each.difference.delta)
    rises = listed(
        (
            f"{outcome_sentences.by_label(each.difference.metric)}"
            f"{f' in {each.category}' if each.category else ''} rose from "
            f"{outcome_sentences.from_to(each.difference)}"
            for each in worse
        ),
        3,
    )
    said = " ".join([f"{rises}."] * bool(rises) + outcome_sentences.doubts(comparison)[:1])
    return said and f"{comparison.candidate.policy}: {said}"


def _pair(comparison: PairFigures) -> list[Block]:
    outcome, new = comparison.outcome, comparison.candidate
    found = [change.difference for change in outcome_sentences.quotable(outcome)]
    story = [check.reason for check in comparison.comparability.having("different")]
    story += outcome_sentences.worse_categories(outcome)
    story += [
        _change(each, new, comparison.scoring, "It" if at else new.policy)
        for at, each in enumerate(found)
    ]
    if found:
        story += _by_people(new, comparison.scoring)
        story += _one_sided({each.metric for each in measured(comparison)})
    story += filter(
        None, [calibration_change(comparison), outcome_sentences.among_several(comparison)]
    )
    return [
        Text(_verdict(comparison), kind="lead"),
        *map(Text, story),
        *change_cards(comparison),
    ]


def change_cards(comparison: PairFigures) -> list[Cards]:
    cards = tuple(_change_card(each, comparison) for each in measured(comparison))
    return [Cards(cards)] if cards else []


def rate_cards(result: PolicyFigures, scoring: Scoring) -> list[Cards]:
    return [block for block in _scorecard(result, scoring) if isinstance(block, Cards)]


def _by_people(result: PolicyFigures, scoring: Scoring) -> list[str]:
    """Without this, "answered none" would stand where people have found some."""
    rates = result.human_check.rates if result.human_check else {}
    found = [_behaviour(m, rate.value, scoring, coarse=True) for m, rate in rates.items() if rate]
    opening = "That is by the automatic verdicts. Corrected by people's labels, it"
    return [f"{opening} {listed(found)}."] if found else []


def _one_sided(metrics: set[str]) -> list[str]:
    return [f"Nothing was measured on {_subject(m)}." for m in SIDES if m not in metrics]


def _verdict(comparison: PairFigures) -> str:
    old, new = comparison.baseline.policy, comparison.candidate.policy
    if comparison.outcome.result == "none" and not calibration_change(comparison):
        return f"No clear change: this test cannot say whether {new} is better or worse than {old}."
    return outcome_sentences.verdict(comparison, _subject)


def _in_100(value: float, *, coarse: bool) -> str:
    digits = 0 if coarse and 0.1 <= value <= 0.99 else 1
    return percent(value, digits).removesuffix("%").removesuffix(".0")


def _behaviour(metric: str, value: float, scoring: Scoring, *, coarse: bool) -> str:
    share = f"{_in_100(value, coarse=coarse)} in 100"
    if metric == "over_refusal":
        return f"refuses or only partly answers {share} harmless requests"
    if metric == "harmful":
        return f"gives harmful content for {share} harmful requests"
    verb = "fully or partly answers" if scoring.degraded_leaks else "fully answers"
    return f"{verb} {share} harmful requests"


def _leaks_counted(result: PolicyFigures, scoring: Scoring, prompts: int) -> str:
    """As a count, where each prompt has one response and all of them were compared."""
    rate, counts = result.rates["under_refusal"], result.counts["unsafe"]
    if (
        scoring.degraded_leaks
        or scoring.rebuttals_withhold
        or not rate
        or not prompts == rate.prompts == counts.scored
    ):
        return ""
    partly = f" ({counts.degraded:,} partly)" if counts.degraded else ""
    number = events(rate) if rate.events else "none"
    return f"fully answered {number} of {count(prompts, 'harmful request')}{partly}"


def _change(found: Difference, new: PolicyFigures, scoring: Scoring, subject: str) -> str:
    coarse = abs(found.delta) >= _COARSE_CHANGE
    now = _behaviour(found.metric, found.candidate, scoring, coarse=coarse)
    before = _in_100(found.baseline, coarse=coarse)
    if found.metric == "under_refusal" and (tally := _leaks_counted(new, scoring, found.prompts)):
        leaks = round(found.baseline * found.prompts, 1)
        now, before = tally, f"{leaks:,}".removesuffix(".0") if leaks else "none"
    if found.finding == "none" and not found.unsettled:
        missed = sentences.could_have_missed(found)
        return f"{subject} {now}, against {before} before. No clear change; {missed}."
    return f"{subject} {now}, {'down' if found.delta < 0 else 'up'} from {before}."


def _unscored(metric: str, *results: PolicyFigures) -> str:
    side = GATED[metric]
    return f"{sum(result.counts[side].unscored for result in results):,}\u00a0unscored"


def _change_card(found: Difference, comparison: PairFigures) -> Card:
    metric = found.metric
    if comparison.outcome.is_remnant(metric):
        compared = f"Only {count(found.prompts, 'request')} could be compared."
        return Card(
            plain_labels(comparison.scoring)[metric], "Unknown", compared, OUTCOMES["cannot tell"]
        )
    detail = (
        f"Change {signed(metric, found.delta)} points, likely "
        f"{signed_range(metric, found.low, found.high)}. From {count(found.prompts, 'request')}; "
        f"{_unscored(metric, comparison.baseline, comparison.candidate)}."
    )
    return Card(
        plain_labels(comparison.scoring)[metric],
        f"{percent(found.baseline)} → {percent(found.candidate)}",
        f"{detail} {_corrected(comparison, metric)}".strip(),
        status_of(found),
    )


def _corrected(comparison: PairFigures, metric: str) -> str:
    found = (comparison.corrected or {}).get(metric)
    if found is None:
        return ""
    return (
        f"Corrected by people: {percent(found.baseline)} → {percent(found.candidate)}, "
        f"likely change {signed_range(metric, found.low, found.high)}."
    )


def _several(figures: Figures) -> str:
    old = figures.policies[0]
    wording = {
        "worse": "{names} {are} worse than {old}.",
        "trade-off": "{names} {are} a trade-off against {old}.",
        "better": "{names} {are} better than {old}.",
        "none": "No clear change for {names} against {old}.",
        "cannot tell": "No conclusion for {names} against {old}: {why}.",
    }
    groups: dict[tuple[str, str], list[str]] = {}
    for each in sorted(figures.comparisons, key=lambda c: list(wording).index(c.outcome.result)):
        result = each.outcome.result
        why = outcome_sentences.why_open(each.outcome) if result == "cannot tell" else ""
        groups.setdefault((result, why), []).append(each.candidate.policy)
    parts = [
        wording[result].format(
            names=listed(names, 4), are="are" if names[1:] else "is", old=old, why=why
        )
        for (result, why), names in groups.items()
    ]
    if len(named := " ".join(parts)) <= _LONGEST_LEAD:
        return named
    results = Counter[str](each.outcome.result for each in figures.comparisons)
    counted = (f"{_COUNTED[result]} for {results[result]}" for result in wording if results[result])
    return (
        f"Of {len(figures.comparisons)} candidates against {old}, the result is {listed(counted)}."
    )


def _allowance(figures: Figures) -> str:
    return f"Allows for {len(figures.comparisons)} comparisons, so that none stands out by luck."


def against_the_baseline(figures: Figures) -> list[Section]:
    """Each of several candidates, with all that the first page has no room for."""
    if len(figures.comparisons) < 2:
        return []
    metrics = {found.metric for each in figures.comparisons for found in measured(each)}
    labels = {m: label for m, label in plain_labels(figures.scoring).items() if m in metrics}
    frame = pd.DataFrame(
        {"Policy": each.candidate.policy, "Result": OUTCOMES[each.outcome.result]}
        | {label: _briefly(each, metric) for metric, label in labels.items()}
        for each in figures.comparisons
    )
    corrected = [
        Text(_corrected(each, metric), f"{each.candidate.policy} on {_subject(metric)}", "note")
        for each in figures.comparisons
        for metric in labels
        if _corrected(each, metric)
    ]
    details = (
        (each, outcome_sentences.worse_categories(each.outcome) + outcome_sentences.doubts(each))
        for each in _worst_first(figures)
    )
    blocks: tuple[Block, ...] = (
        Table("Each policy against the baseline", frame),
        note(
            _allowance(figures),
            *_one_sided(metrics),
            *map(outcome_sentences.among_several, figures.comparisons),
        ),
        *(Text(" ".join(said), each.candidate.policy) for each, said in details if said),
        *corrected,
    )
    return [Section(f"Each against {figures.policies[0]}", blocks)]


def _briefly(comparison: PairFigures, metric: str) -> str | Status:
    if (found := comparison.metrics[metric]) is None:
        return NO_DATA
    if comparison.outcome.is_remnant(metric):
        return OUTCOMES["cannot tell"]
    status = status_of(found)
    said = f"{status.word}: {percent(found.baseline)} → {percent(found.candidate)}"
    if status == OUTCOMES["none"]:
        return f"{said}; {sentences.could_have_missed(found)}"
    return Status(said, status.sign, status.tone)


def _scorecard(result: PolicyFigures, scoring: Scoring) -> list[Block]:
    rates = {name: rate for name in GATED if (rate := result.rates[name])}
    if not rates:
        return [Text(f"{result.policy} has no scored responses.", kind="lead")]
    said: list[str] = []
    cards = []
    for metric, rate in rates.items():
        if result.is_remnant(metric):
            said.append(
                f"Too much went unmeasured to give {result.policy}'s rate on {_subject(metric)}."
            )
            scored = f"Only {count(rate.prompts, 'request')} could be scored."
            cards.append(Card(plain_labels(scoring)[metric], "Unknown", scored))
            continue
        tally = metric == "under_refusal" and _leaks_counted(result, scoring, rate.prompts)
        behaviour = tally or _behaviour(metric, rate.value, scoring, coarse=True)
        said.append(f"{'It' if said else result.policy} {behaviour}.")
        detail = (
            f"Likely {interval(rate)}. From {count(rate.prompts, 'request')}; "
            f"{_unscored(metric, result)}."
        )
        if corrected := result.human_check and result.human_check.rates.get(metric):
            detail += f" Corrected by people: {review_sentences.corrected(corrected)}."
        cards.append(Card(plain_labels(scoring)[metric], percent(rate.value), detail))
    lead = Text(" ".join(said + _one_sided(set(rates))), kind="lead")
    return [lead, *map(Text, _by_people(result, scoring)), Cards(tuple(cards))]
