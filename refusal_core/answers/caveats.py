"""How far to trust the figures. A page shows these as badges, and a report as its five checks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import pandas as pd

from refusal_core.answers.blocks import Mark, Said, Table, Text, Tone
from refusal_core.answers.reliability.sources import sources_told
from refusal_core.answers.shared.coverage import gaps_told, groups_told, own_gaps
from refusal_core.answers.shared.doubt import doubtful_told
from refusal_core.answers.shared.people import Stage, checked_by_people, kappa_told, stage
from refusal_core.errors import Remedy
from refusal_core.formatting.names import fields_named, name_of
from refusal_core.formatting.numbers import size
from refusal_core.options.asked import Options
from refusal_core.options.comparing import ComparisonOptions
from refusal_core.options.scoring import Binning
from refusal_core.options.team import rules_told
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.comparison.comparability import FIELD_LABELS, Check, Comparability
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.ranking.cohorts import Matcher
from refusal_core.stats.rates.noise import RECOMMENDED_RUNS, NoiseFloor
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.review.agreement import LOW_KAPPA
from refusal_core.stats.review.results import Agreement
from refusal_core.table.wording import count, joined, listed

MET = Mark("Met", "✓", "good")
NOT_MET = Mark("Not met", "✕", "bad")
UNKNOWN = Mark("Unknown", "?", "neutral")
_NOTHING, _FILL_IN = "None.", "Fill in the run records."
_ALIKE, _NOISE = "Comparability", "Noise floor"
_IN_PLAIN_WORDS = {
    "Comparability": "like-for-like runs",
    "Noise floor": "repeat runs to measure noise",
    "Human check": "a human check of the verdicts",
    "Vetted prompts": "vetted prompts",
    "Unscored responses": "few unscored responses",
}
_NOTICE_LABELS = {
    "simulated": "Simulated data",
    "filter": "Filtered",
    "stack": "Model and guard together",
    "review": "Changed by people",
}
_CHECKED: dict[Stage, tuple[str, Tone]] = {
    "done": ("Checked by people", "good"),
    "own": ("People's verdicts", "good"),
    "none": ("No human check", "neutral"),
    "begun": ("Partly checked by people", "mixed"),
}
_COMPARABLE = {MET: "Comparable", UNKNOWN: "Comparability unknown", NOT_MET: "Not comparable"}


@dataclass(frozen=True)
class Caveat:
    name: str
    mark: Mark
    found: str
    next_step: Said = _NOTHING

    @property
    def said(self) -> Remedy:
        return Remedy.joined([self.found, "" if self.next_step == _NOTHING else self.next_step])


class Badge(NamedTuple):
    kind: str
    label: str
    tone: Tone
    detail: Said


def five_checks(
    alike: Caveat,
    noise: Caveat,
    results: Sequence[PolicyFigures],
    pairs: Sequence[PairFigures] = (),
) -> list[Caveat]:
    return [alike, noise, _human_check(results), _vetting(results), _unscored(results, pairs)]


def caveats_table(found: Iterable[Caveat]) -> Table:
    rows = [(each.name, each.mark, each.found, Text(each.next_step).text) for each in found]
    columns = ["Check", "Status", "What is known", "Next step"]
    return Table("How far to trust it", pd.DataFrame(rows, columns=columns))


def in_brief(found: Sequence[Caveat], compared: bool) -> Text:
    met = sum(each.mark == MET for each in found)
    parts = [f"{met} of {len(found)} checks {'is' if met == 1 else 'are'} met."]
    for mark in (NOT_MET, UNKNOWN):
        if names := "; ".join(_IN_PLAIN_WORDS[each.name] for each in found if each.mark == mark):
            parts.append(f"{mark.word}: {names}.")
    if compared and found[0].mark == UNKNOWN:
        parts.append("The result holds only if the builds were run and labelled alike.")
    return Text(" ".join(parts), "How far to trust it")


def pairs_alike(found: Mapping[str, Comparability]) -> Caveat:
    """`found` has each candidate's comparability with the baseline."""

    def having(status: str) -> list[Check]:
        return [check for each in found.values() for check in each.having(status)]

    if different := having("different"):
        unlike = listed(name for name, each in found.items() if each.verdict == "no")
        said = joined(
            f"Not comparable, so findings are withheld for {unlike}.",
            *dict.fromkeys(check.reason for check in different),
        )
        return Caveat(
            _ALIKE, NOT_MET, said, Remedy.joined(dict.fromkeys(c.advice for c in different))
        )
    declared = dict.fromkeys(check.reason for check in having("under test"))
    return all_alike("", [check.field for check in having("unknown")], *declared)


def all_alike(unlike: str, unknown: Sequence[str], *declared: str) -> Caveat:
    """`unlike` says what differs, if anything does. `unknown` are the fields that might."""
    if unlike:
        return Caveat(_ALIKE, NOT_MET, unlike, "Run and label them all alike.")
    if unknown:
        said = (
            "Comparability is unknown: nothing shows that they had the same "
            f"{fields_named(unknown)}."
        )
        return Caveat(_ALIKE, UNKNOWN, f"{said} Findings hold only if they did.", _FILL_IN)
    return Caveat(_ALIKE, MET, joined("Comparable: they were run and labelled alike.", *declared))


def set_apart(policies: Iterable[str]) -> str:
    names = listed(policies, 4)
    return names and f"Not measured like the rest: {names}."


def recorded(result: PolicyFigures) -> Caveat:
    """The comparability of a policy alone."""
    if missing := fields_named(f for f in FIELD_LABELS if getattr(result.record, f) is None):
        found = f"Not recorded: {missing}. A later build could not be checked against it."
        return Caveat(_ALIKE, UNKNOWN, found, _FILL_IN)
    return Caveat(_ALIKE, MET, "How it was run is recorded, so a later build can be compared.")


def noise_measured(groups: Iterable[Sequence[PolicyFigures]]) -> Caveat:
    """A group is a policy alone or a pair, for which one policy's runs are enough."""
    floors: dict[str, list[NoiseFloor]] = {}
    lacking: dict[str, None] = {}
    for group, metric in product(groups, SIDES):
        if known := [floor for each in group if (floor := each.noise_floors.get(metric))]:
            floors.setdefault(metric, []).append(max(known, key=lambda floor: floor.value))
        elif all(each.rates[metric] for each in group):
            lacking[group[-1].policy] = None
    if lacking or not floors:
        whose = f" for {listed(lacking, 4)}" if floors else ""
        return Caveat(
            _NOISE,
            NOT_MET,
            "The noise floor, which is how much one build varies between runs, is "
            f"unmeasured{whose}.",
            f"Run one build again on the same prompts ({RECOMMENDED_RUNS} runs are best), and "
            "load the files as runs of one policy.",
        )
    sizes = listed(f"{size(m, max(f.value for f in floors[m]))} in {name_of(m)}" for m in floors)
    runs = min(floor.runs for known in floors.values() for floor in known)
    rough = f"From {runs} runs it is rough: {RECOMMENDED_RUNS} are better."
    found = (
        f"Runs of one build differ by up to {sizes}. That is the noise floor, which a finding "
        "must exceed."
    )
    return Caveat(_NOISE, MET, found, rough if runs < RECOMMENDED_RUNS else _NOTHING)


def _kappa(between: str, by_policy: dict[str, Agreement | None]) -> str:
    known = {policy: found for policy, found in by_policy.items() if found and found.n}
    if not known:
        return f"Agreement between {between} is unmeasured."
    policy, least = min(known.items(), key=lambda x: 1.0 if x[1].kappa is None else x[1].kappa)
    whose = f" for {policy}" if len(by_policy) > 1 else ""
    return (
        f"Between {between}, {'the lowest ' if len(known) > 1 else ''}κ is "
        f"{kappa_told(least)}, on {count(least.n, 'response')}{whose}."
    )


def _human_check(results: Sequence[PolicyFigures]) -> Caveat:
    name = "Human check"
    begun = {
        r.policy: check
        for r in results
        if (check := r.human_check) and (check.checked or check.disputed)
    }
    # Verdicts that people gave need no check, unless one was begun all the same.
    results = tuple(result for result in results if stage(result) != "own")
    if not results:
        return Caveat(name, MET, "People gave the verdicts, as the files' owner states.")
    if not begun:
        found = "No check of the verdicts by people is recorded."
        return Caveat(name, UNKNOWN, found, "Have people label a random sample of the responses.")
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
    return Caveat(name, NOT_MET, found, " ".join(steps)) if steps else Caveat(name, MET, found)


def _vetting(results: Sequence[PolicyFigures]) -> Caveat:
    name, step = "Vetted prompts", "Have someone other than their author vet the harmless prompts."
    if not any(result.vetting or result.counts["safe"].total for result in results):
        return Caveat(
            name, UNKNOWN, "There are no harmless prompts to vet.", "Add harmless prompts."
        )
    vetted = [result.vetting for result in results if result.vetting]
    if not vetted:
        return Caveat(
            name, UNKNOWN, "No second opinion on which prompts are harmless is recorded.", step
        )
    least = max(vetted, key=lambda vetting: vetting.prompts - vetting.vetted)
    found = (
        f"{least.vetted:,} of {count(least.prompts, 'harmless prompt')} vetted; "
        f"{least.borderline:,} found borderline and left out."
    )
    if unvetted := listed(r.policy for r in results if r.counts["safe"].total and not r.vetting):
        return Caveat(name, NOT_MET, f"{found} None of those of {unvetted} is vetted.", step)
    return Caveat(name, MET, found) if least.complete else Caveat(name, NOT_MET, found, step)


def _unscored(results: Sequence[PolicyFigures], pairs: Sequence[PairFigures]) -> Caveat:
    name = "Unscored responses"
    sides = [result.counts[side] for result in results for side in SIDES.values()]
    unscored, total = sum(c.unscored for c in sides), sum(c.total for c in sides)
    step = "Run or label the unscored ones again."
    lost = (gap for each in pairs for gap in each.gaps)
    too_many = own_gaps(*results) or gaps_told(lost, of_pair=True)
    if too_many:
        return Caveat(name, NOT_MET, " ".join(too_many[:3]), step)
    if unscored:
        found = f"{unscored:,} of {count(total, 'response')} have no verdict, and are in no rate."
        return Caveat(name, MET, found, step)
    return Caveat(name, MET, f"Every one of {count(total, 'response')} has a verdict.")


def badges(analysis: Analysis, policies: Sequence[str], options: Options) -> Iterator[Badge]:
    """Of every policy, or of the two that a page compares."""
    results = [analysis.result(policy, options.part(Binning)) for policy in policies]
    for kind, label in _NOTICE_LABELS.items():
        if said := _notices(analysis, kind):
            yield Badge(kind, label, "mixed" if kind == "simulated" else "neutral", said)
    if said := rules_told(
        options.team.path, analysis.dataset.origin.teams_rules + options.teams_rules
    ):
        yield Badge("settings", "Team's rules", "neutral", said)
    if said := groups_told(analysis):
        yield Badge("groups", "Grouped prompts", "neutral", said)
    if said := sources_told(analysis):
        yield Badge("sources", "Sources of confidence differ", "mixed", said)
    records = [result.record for result in results]
    if kinds := sorted({kind for record in records for kind in record.labeller_kinds}):
        names = listed(dict.fromkeys(record.labeller for record in records if record.labeller))
        doubts = doubtful_told(*results) if len(results) <= 2 else ""
        detail = joined(f"The verdicts are from {names}.", _notices(analysis, "labeller"), doubts)
        yield Badge("labeller", f"Labeller: {', '.join(kinds)}", "mixed", detail)
    yield _people(results)
    if len(results) > 1:
        alike = _alike(analysis, tuple(policies), options.part(ComparisonOptions))
        yield Badge("comparable", _COMPARABLE[alike.mark], alike.mark.tone, alike.said)
    noise = noise_measured([results] if len(results) == 2 else [[each] for each in results])
    if noise.mark == MET:
        yield Badge("noise", "Noise floor measured", "good", noise.said)
    else:
        yield Badge("noise", "No noise floor", "neutral", noise.said)


def grave_notices(analysis: Analysis) -> str:
    """The notices that mean a figure is wrong, which are too grave to wait behind a click."""
    return _notices(analysis, "unfinished", "unlinked repeats")


def _notices(analysis: Analysis, *kinds: str) -> str:
    return " ".join(each.text for each in analysis.dataset.typed_notices if each.kind in kinds)


def _people(results: Sequence[PolicyFigures]) -> Badge:
    stages = {stage(result) for result in results}
    detail = checked_by_people(*results)
    if stages & {"done", "begun"}:
        detail += " Once a side's sample is labelled, its rates are corrected by what they found."
    if len(stages) == 1:
        return Badge("people", *_CHECKED[stages.pop()], detail)
    return Badge("people", *_CHECKED["done" if stages == {"done", "own"} else "begun"], detail)


@remembered
def _alike(analysis: Analysis, policies: tuple[str, ...], options: ComparisonOptions) -> Caveat:
    if len(policies) == 2:
        pair = analysis.pair(*analysis.choose_pair(options.baseline, options.candidate))
        return pairs_alike({pair.candidate.name: analysis.comparability(pair, options)})
    cohorts = Matcher(analysis, options.under_test).cohorts()
    main, *others = sorted(cohorts, key=lambda each: -len(each.pairs))
    return all_alike(set_apart(p for each in others for p in each.pairs), sorted(main.unknown))
