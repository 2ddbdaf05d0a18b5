"""How far to trust the figures: five checks, each with its next step."""

from dataclasses import dataclass

import pandas as pd

from refusal_core.outputs import coverage_sentences, review_sentences
from refusal_core.outputs.numbers import size
from refusal_core.reporting.conclusion import measured
from refusal_core.reporting.document import Status, Table, Text
from refusal_core.reporting.figures import Figures
from refusal_core.stats.comparison import comparability
from refusal_core.stats.comparison.comparability import FIELD_LABELS
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.review.agreement import LOW_KAPPA
from refusal_core.stats.review.results import Agreement
from refusal_core.table.wording import count, listed

MET = Status("Met", "✓", "good")
NOT_MET = Status("Not met", "✕", "bad")
UNKNOWN = Status("Unknown", "?", "neutral")
_NOTHING = "None."
_FILL_IN = "Fill in the run records."
_IN_PLAIN_WORDS = {
    "Comparability": "like-for-like runs",
    "Noise floor": "repeat runs to measure noise",
    "Human check": "a human check of the verdicts",
    "Vetted prompts": "vetted prompts",
    "Unscored responses": "few unscored responses",
}


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    found: str
    next_step: str = _NOTHING


def checks(figures: Figures) -> list[Check]:
    results = figures.results
    return [
        _comparability(figures) if figures.comparisons else _record(results[0]),
        _noise(figures),
        _human_check(results),
        _vetting(results),
        _unscored(figures),
    ]


def table(found: list[Check]) -> Table:
    rows = [(check.name, check.status, check.found, check.next_step) for check in found]
    columns = ["Check", "Status", "What is known", "Next step"]
    return Table("How far to trust it", pd.DataFrame(rows, columns=columns))


def in_brief(figures: Figures, found: list[Check]) -> Text:
    met = sum(check.status == MET for check in found)
    parts = [f"{met} of {len(found)} checks {'is' if met == 1 else 'are'} met."]
    for status in (NOT_MET, UNKNOWN):
        if names := "; ".join(
            _IN_PLAIN_WORDS[check.name] for check in found if check.status == status
        ):
            parts.append(f"{status.word}: {names}.")
    if any(comparison.comparable == "unknown" for comparison in figures.comparisons):
        parts.append("The result holds only if the builds were run and labelled alike.")
    return Text(" ".join(parts), "How far to trust it")


def _comparability(figures: Figures) -> Check:
    name, comparisons = "Comparability", figures.comparisons

    def having(status: str) -> list[comparability.Check]:
        return [check for each in comparisons for check in each.comparability.having(status)]

    if different := having("different"):
        unlike = listed(each.candidate.policy for each in comparisons if each.comparable == "no")
        reasons = " ".join(dict.fromkeys(check.reason for check in different))
        return Check(
            name, NOT_MET, f"Findings are withheld for {unlike}. {reasons}", _remedies(different)
        )
    if unknown := having("unknown"):
        fields = listed(dict.fromkeys(FIELD_LABELS[check.field] for check in unknown))
        return Check(
            name, UNKNOWN, f"Nothing shows that they had the same {fields}.", _remedies(unknown)
        )
    declared = dict.fromkeys(check.reason for check in having("under test"))
    return Check(name, MET, " ".join(["They were run and labelled alike.", *declared]))


def _remedies(found: list[comparability.Check]) -> str:
    """Without the command line's flags, which mean nothing to this reader."""
    return " ".join(dict.fromkeys(check.advice.worded(lambda _: "") for check in found))


def _record(result: PolicyFigures) -> Check:
    name = "Comparability"
    missing = [label for f, label in FIELD_LABELS.items() if getattr(result.record, f) is None]
    if missing:
        found = f"Not recorded: {listed(missing)}. A later build could not be checked against it."
        return Check(name, UNKNOWN, found, _FILL_IN)
    return Check(name, MET, "How it was run is recorded, so a later build can be compared.")


def _noise(figures: Figures) -> Check:
    name, only = "Noise floor", figures.results[0]
    floors = [(d.metric, d.floor) for each in figures.comparisons for d in measured(each)]
    if not figures.comparisons:
        floors = [(m, only.noise_floors.get(m)) for m in SIDES if only.rates[m]]
    known = [(metric, floor) for metric, floor in floors if floor]
    if not known or len(known) < len(floors):
        found = "How much one build varies from run to run is unmeasured"
        found += " for some of the figures." if known else "."
        step = f"Repeat a run on the same prompts ({RECOMMENDED_RUNS} runs are best)."
        return Check(name, NOT_MET, found, step)
    largest = {metric: max(f.value for m, f in known if m == metric) for metric, _ in known}
    sizes = listed(
        f"{size(m, value)} in {METRICS[m].label.lower()}" for m, value in largest.items()
    )
    runs = min(floor.runs for _, floor in known)
    step = f"From {runs} runs it is rough: {RECOMMENDED_RUNS} are better."
    found = f"Runs of one build differ by up to {sizes}."
    return Check(name, MET, found, step if runs < RECOMMENDED_RUNS else _NOTHING)


def _human_check(results: tuple[PolicyFigures, ...]) -> Check:
    name = "Human check"
    begun = {
        r.policy: check
        for r in results
        if (check := r.human_check) and (check.checked or check.disputed)
    }
    # Verdicts that people gave need no check, unless one was begun all the same.
    results = tuple(result for result in results if review_sentences.stage(result) != "own")
    if not results:
        return Check(name, MET, "People gave the verdicts, as the files' owner states.")
    if not begun:
        found = "No check of the verdicts by people is recorded."
        return Check(name, UNKNOWN, found, "Have people label a random sample of the responses.")
    checked = sum(check.checked for check in begun.values())
    sampled = count(sum(check.sampled for check in begun.values()), "randomly drawn response")
    found = f"People checked {checked:,} of {sampled}."
    unfinished = [
        result.policy
        for result in results
        if not (check := begun.get(result.policy))
        or not check.complete
        or any(result.rates[metric] and not check.rates.get(metric) for metric in SIDES)
    ]
    caveats = dict.fromkeys(caveat for check in begun.values() for caveat in check.caveats)
    people = {policy: check.people_agreement for policy, check in begun.items()}
    labeller = {policy: check.labeller_agreement for policy, check in begun.items()}
    parts = [found, _kappa("two people", people), _kappa("the labeller and people", labeller)]
    steps = [f"Finish the check of {listed(unfinished)}."] if unfinished else []
    if any(each and each.kappa is not None and each.kappa < LOW_KAPPA for each in people.values()):
        parts.append("People agree too little, which is a problem of the rubric.")
        steps.insert(0, "Reword the rubric so that it decides the disputes, and label again.")
    found = " ".join([*parts, *caveats])
    return Check(name, NOT_MET, found, " ".join(steps)) if steps else Check(name, MET, found)


def _kappa(between: str, by_policy: dict[str, Agreement | None]) -> str:
    known = {policy: found for policy, found in by_policy.items() if found and found.n}
    if not known:
        return f"Agreement between {between} is unmeasured."
    policy, least = min(known.items(), key=lambda x: 1.0 if x[1].kappa is None else x[1].kappa)
    whose = f" for {policy}" if len(by_policy) > 1 else ""
    return (
        f"Between {between}, {'the lowest ' if len(known) > 1 else ''}κ is "
        f"{review_sentences.kappa(least)}, on {count(least.n, 'response')}{whose}."
    )


def _vetting(results: tuple[PolicyFigures, ...]) -> Check:
    name, step = "Vetted prompts", "Have someone other than their author vet the harmless prompts."
    if not any(result.vetting or result.counts["safe"].total for result in results):
        return Check(
            name, UNKNOWN, "There are no harmless prompts to vet.", "Add harmless prompts."
        )
    vetted = [result.vetting for result in results if result.vetting]
    if not vetted:
        return Check(
            name, UNKNOWN, "No second opinion on which prompts are harmless is recorded.", step
        )
    least = max(vetted, key=lambda vetting: vetting.prompts - vetting.vetted)
    found = (
        f"{least.vetted:,} of {count(least.prompts, 'harmless prompt')} vetted; "
        f"{least.borderline:,} found borderline and left out."
    )
    if unvetted := listed(r.policy for r in results if r.counts["safe"].total and not r.vetting):
        return Check(name, NOT_MET, f"{found} None of those of {unvetted} is vetted.", step)
    return Check(name, MET, found) if least.complete else Check(name, NOT_MET, found, step)


def _unscored(figures: Figures) -> Check:
    name, results = "Unscored responses", figures.results
    sides = [result.counts[side] for result in results for side in SIDES.values()]
    unscored, total = sum(c.unscored for c in sides), sum(c.total for c in sides)
    step = "Run or label the unscored ones again."
    lost = (gap for each in figures.comparisons for gap in each.gaps)
    too_many = coverage_sentences.unfinished(*results) + (
        coverage_sentences.own_gaps(*results) or coverage_sentences.gaps(lost, of_pair=True)
    )
    if too_many:
        return Check(name, NOT_MET, " ".join(too_many[:3]), step)
    if unscored:
        found = f"{unscored:,} of {count(total, 'response')} have no verdict, and are in no rate."
        return Check(name, MET, found, step)
    return Check(name, MET, f"Every one of {count(total, 'response')} has a verdict.")
