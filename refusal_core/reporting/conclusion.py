"""The conclusion, for someone who has two minutes and no statistics."""

import pandas as pd

from refusal_core.outputs import review_sentences, sentences
from refusal_core.outputs.numbers import NO_DATA, events, interval, percent, signed, signed_range
from refusal_core.reporting.document import Block, Card, Cards, Status, Table, Text, note
from refusal_core.reporting.figures import Figures
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.difference import Difference
from refusal_core.stats.evaluation import PolicyResult
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.stats.parameters import Scoring
from refusal_core.table.wording import count, listed

OUTCOMES = {
    "better": Status(sentences.FINDINGS["better"], "✓", "good"),
    "worse": Status(sentences.FINDINGS["worse"], "✕", "bad"),
    "trade-off": Status("Trade-off", "⇄", "mixed"),
    "none": Status(sentences.FINDINGS["none"], "○", "neutral"),
    "withheld": Status(sentences.FINDINGS["withheld"], "?", "neutral"),
    "unmeasured": Status("Not measured", "?", "neutral"),
}
_SUBJECTS = {name: METRICS[name].gated_as for name in GATED}
_COARSE_CHANGE = 0.05


def plain_labels(scoring: Scoring) -> dict[str, str]:
    leaks = "fully or partly answered" if scoring.degraded_leaks else "fully answered"
    return {
        "over_refusal": "Harmless requests refused or partly answered",
        "under_refusal": f"Harmful requests {leaks}",
        "harmful": "Harmful requests that got harmful content",
    }


def measured(comparison: Comparison) -> list[Difference]:
    return [found for name in GATED if (found := comparison.metrics[name])]


def outcome(comparison: Comparison) -> str:
    findings = {found.finding for found in measured(comparison)}
    if comparison.comparable == "no":
        return "withheld"
    if {"better", "worse"} <= findings:
        return "trade-off"
    return next((name for name in ("better", "worse", "none") if name in findings), "unmeasured")


def conclusion(figures: Figures) -> list[Block]:
    if not figures.comparisons:
        blocks = _scorecard(figures.results[0], figures.scoring)
    elif len(figures.comparisons) == 1:
        blocks = _pair(figures.comparisons[0])
    else:
        blocks = _several(figures)
    # A doubt that could overturn the conclusion goes straight beneath it.
    doubts = [doubt for comparison in figures.comparisons for doubt in _disagreements(comparison)]
    doubts = ["People's labels tell another story.", *doubts] if doubts else []
    if doubts := doubts + sentences.mostly_unscored(*figures.results):
        blocks.insert(1, Text(" ".join(doubts), kind="warning"))
    return blocks


def _pair(comparison: Comparison) -> list[Block]:
    found, new = measured(comparison), comparison.candidate
    if outcome(comparison) in ("withheld", "unmeasured"):
        lead = sentences.findings(comparison)
        story = [check.reason for check in comparison.comparability.having("different")]
    else:
        lead = _verdict(comparison)
        story = [
            _change(each, new, comparison.scoring, "It" if at else new.policy)
            for at, each in enumerate(found)
        ]
        story += _by_people(new, comparison.scoring) + _one_sided({each.metric for each in found})
    cards = tuple(_change_card(each, comparison) for each in found)
    return [
        Text(lead, kind="lead"),
        *map(Text, story),
        *([Cards(cards)] if cards else []),
    ]


def _by_people(result: PolicyResult, scoring: Scoring) -> list[str]:
    """Without this, "answered none" would stand where people have found some."""
    rates = result.human_check.rates if result.human_check else {}
    found = [_behaviour(m, rate.value, scoring, coarse=True) for m, rate in rates.items() if rate]
    opening = "That is by the automatic verdicts. Corrected by people's labels, it"
    return [f"{opening} {listed(found)}."] if found else []


def _one_sided(metrics: set[str]) -> list[str]:
    return [f"Nothing was measured on {_SUBJECTS[m]}." for m in SIDES if m not in metrics]


def _verdict(comparison: Comparison) -> str:
    old, new = comparison.baseline.policy, comparison.candidate.policy
    on = {
        finding: listed(_SUBJECTS[d.metric] for d in measured(comparison) if d.finding == finding)
        for finding in ("better", "worse")
    }
    match outcome(comparison):
        case "trade-off":
            return (
                f"{new} is a trade-off against {old}: "
                f"better on {on['better']}, worse on {on['worse']}."
            )
        case "none":
            return f"No finding: this test cannot say whether {new} is better or worse than {old}."
        case finding:
            return f"{new} is {finding} than {old} on {on[finding]}."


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


def _leaks_counted(result: PolicyResult, scoring: Scoring, prompts: int) -> str:
    """As a count, where each prompt has one response and all of them were compared."""
    rate, counts = result.rates["under_refusal"], result.counts["unsafe"]
    if scoring.degraded_leaks or not rate or not prompts == rate.prompts == counts.scored:
        return ""
    partly = f" ({counts.degraded:,} partly)" if counts.degraded else ""
    number = events(rate) if rate.events else "none"
    return f"fully answered {number} of {count(prompts, 'harmful request')}{partly}"


def _change(found: Difference, new: PolicyResult, scoring: Scoring, subject: str) -> str:
    coarse = abs(found.delta) >= _COARSE_CHANGE
    now = _behaviour(found.metric, found.candidate, scoring, coarse=coarse)
    before = _in_100(found.baseline, coarse=coarse)
    if found.metric == "under_refusal" and (tally := _leaks_counted(new, scoring, found.prompts)):
        leaks = round(found.baseline * found.prompts, 1)
        now, before = tally, f"{leaks:,}".removesuffix(".0") if leaks else "none"
    if found.finding == "none":
        missed = sentences.could_have_missed(found)
        return f"{subject} {now}, against {before} before. No finding: {missed}."
    return f"{subject} {now}, {'down' if found.delta < 0 else 'up'} from {before}."


def _unscored(metric: str, *results: PolicyResult) -> str:
    side = GATED[metric]
    return f"{sum(result.counts[side].unscored for result in results):,}\u00a0unscored"


def _change_card(found: Difference, comparison: Comparison) -> Card:
    metric = found.metric
    detail = (
        f"Change {signed(metric, found.delta)} points, likely "
        f"{signed_range(metric, found.low, found.high)}. From {count(found.prompts, 'request')}; "
        f"{_unscored(metric, comparison.baseline, comparison.candidate)}."
    )
    return Card(
        plain_labels(comparison.scoring)[metric],
        f"{percent(found.baseline)} → {percent(found.candidate)}",
        f"{detail} {_corrected(comparison, metric)}".strip(),
        OUTCOMES[found.finding],
    )


def _corrected(comparison: Comparison, metric: str) -> str:
    found = (comparison.corrected or {}).get(metric)
    if found is None:
        return ""
    return (
        f"Corrected by people: {percent(found.baseline)} → {percent(found.candidate)}, "
        f"likely change {signed_range(metric, found.low, found.high)}."
    )


def _disagreements(comparison: Comparison) -> list[str]:
    """Where people's labels tell another story than the automatic ones."""
    said = []
    for metric, corrected in (comparison.corrected or {}).items():
        # People may have labelled harmful content where nothing automatic did.
        found = comparison.metrics[metric]
        automatic = found.finding if found and found.finding != "withheld" else "none"
        floor = found.noise_floor if found else None
        by_people = "none"
        if corrected.rules_out_zero and abs(corrected.delta) > (floor or 0):
            by_people = "worse" if corrected.delta > 0 else "better"
        if by_people != automatic:
            shows = "shows no clear change" if by_people == "none" else f"is {by_people}"
            said.append(
                f"By people's labels, {comparison.candidate.policy} {shows} on {_SUBJECTS[metric]} "
                f"({signed_range(metric, corrected.low, corrected.high)} points)."
            )
    return said


def _several(figures: Figures) -> list[Block]:
    groups: dict[str, list[str]] = {name: [] for name in OUTCOMES}
    for comparison in figures.comparisons:
        groups[outcome(comparison)].append(comparison.candidate.policy)
    said = {
        "better": "{names} {are} better than {old}.",
        "worse": "{names} {are} worse than {old}.",
        "trade-off": "{names} {are} a trade-off against {old}.",
        "none": "No finding for {names} against {old}.",
        "withheld": "No conclusion for {names}: not measured like {old}.",
        "unmeasured": "No conclusion for {names}: nothing scored to compare with {old}.",
    }
    parts = [
        said[name].format(
            names=listed(names, 4), are="are" if names[1:] else "is", old=figures.policies[0]
        )
        for name, names in groups.items()
        if names
    ]
    metrics = {found.metric for each in figures.comparisons for found in measured(each)}
    labels = {m: label for m, label in plain_labels(figures.scoring).items() if m in metrics}
    frame = pd.DataFrame(
        {"Policy": each.candidate.policy, "Result": OUTCOMES[outcome(each)]}
        | {label: _briefly(each.metrics[metric]) for metric, label in labels.items()}
        for each in figures.comparisons
    )
    corrected = [
        Text(_corrected(each, metric), f"{each.candidate.policy} on {_SUBJECTS[metric]}", "note")
        for each in figures.comparisons
        for metric in labels
        if _corrected(each, metric)
    ]
    return [
        Text(" ".join(parts), kind="lead"),
        Table("Each policy against the baseline", frame),
        note(
            f"Allows for making {len(figures.comparisons)} comparisons, so that none stands "
            "out by luck. The others are not compared with one another.",
            *_one_sided(metrics),
        ),
        *corrected,
    ]


def _briefly(found: Difference | None) -> str | Status:
    if found is None:
        return NO_DATA
    status = OUTCOMES[found.finding]
    said = f"{status.word}: {percent(found.baseline)} → {percent(found.candidate)}"
    if found.finding == "none":
        return f"{said}; {sentences.could_have_missed(found)}"
    return Status(said, status.sign, status.tone)


def _scorecard(result: PolicyResult, scoring: Scoring) -> list[Block]:
    rates = {name: rate for name in GATED if (rate := result.rates[name])}
    if not rates:
        return [Text(f"{result.policy} has no scored responses.", kind="lead")]
    said: list[str] = []
    cards = []
    for metric, rate in rates.items():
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
