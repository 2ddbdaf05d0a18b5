"""Which of many policies to choose, given limits on the rates that the gate weighs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

from refusal_core.options.comparing import Limits
from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.attacks.success import are_attacks_apart
from refusal_core.stats.comparison.comparability import Check
from refusal_core.stats.comparison.coverage import Gap
from refusal_core.stats.comparison.difference import finding_of
from refusal_core.stats.comparison.outcome import against_limit
from refusal_core.stats.metrics import GATED, SIDES
from refusal_core.stats.ranking.all_pairs import paired_p, unpaired_p
from refusal_core.stats.ranking.cohorts import Cohort, Matcher, incomplete, measured_in
from refusal_core.stats.rates.noise import larger_floor
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import RATE_LEVEL, Rate

Within = Literal["yes", "no", "cannot tell"]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Standing:
    result: PolicyFigures = field(repr=False)
    policy: str
    within_limits: Within
    beaten_by: tuple[str, ...]
    incomplete: tuple[str, ...]
    """The rates that rest on too few of its prompts to be called its own."""
    gaps: tuple[Gap, ...]
    set_apart: tuple[Check, ...]
    """How it was measured unlike the rest."""
    unproven: Mapping[str, Rate]
    """The rates that are within their limits, while their intervals are not."""
    rates: Mapping[str, Rate | None]
    """Those that it is ranked on: None where incomplete, and at one mix where not paired."""


@dataclass(frozen=True, repr=False)
class RankingFigures:
    standings: tuple[Standing, ...]
    """Best first."""
    limits: Limits
    choice: str | None
    tied: tuple[str, ...]
    """Within the limits too, and not shown to be worse than the choice on what decides."""
    by: tuple[str, ...]
    """The rates whose sum decides."""
    measured: tuple[str, ...]
    """The rates of the sides that have prompts, and harmful content if any policy has it."""
    frontier: tuple[str, ...]
    """Those that no other matches on both sides' observed rates while bettering one."""
    unknown: tuple[str, ...]
    """What is not recorded for all that are ranked, and so may differ."""
    of_attacks: bool = False
    """Each policy is one attack, so the lowest rate is only the weakest, and none is chosen."""

    @property
    def reweighted(self) -> bool:
        """Some policy is ranked at a mix of categories that is not its own."""
        return any(
            rate and rate.value != each.result.value(metric)
            for each in self.standings
            for metric, rate in each.rates.items()
        )

    def __getitem__(self, policy: str) -> Standing:
        return {each.policy: each for each in self.standings}[policy]

    @property
    def ranked(self) -> tuple[Standing, ...]:
        return tuple(each for each in self.standings if not each.set_apart)


@dataclass(frozen=True)
class _Contest:
    """All that does not depend on the limits."""

    results: Mapping[str, PolicyFigures]
    measured: tuple[str, ...]
    gaps: Mapping[str, tuple[Gap, ...]]
    apart: Mapping[str, tuple[Check, ...]]
    rates: Mapping[str, Mapping[str, Rate]]
    values: Mapping[str, Mapping[str, float]]
    """The rates of those that compete: measured alike, and in full."""
    wins: Mapping[tuple[str, str, str], bool]
    """The better policy, the worse and the rate; to whether it holds among all the pairs too."""
    unknown: tuple[str, ...]


def rank_policies(
    analysis: Analysis, limits: Limits, under_test: Sequence[str] = ()
) -> RankingFigures:
    contest = _contest(analysis, tuple(under_test))
    values, measured = contest.values, contest.measured
    free = [metric for metric in measured if metric not in limits.by_metric]
    # Harmful content never decides alone, or refusing all that the limits allow would win.
    sides = [m for m in free if m in SIDES] or [m for m in measured if m in SIDES]
    by = tuple(metric for metric in measured if metric in (*sides, *free))

    def merit(each: Standing) -> tuple[float, ...]:
        rates = values.get(each.policy, {})
        deciding = round(sum(rates.get(metric, 2) for metric in by), 12)
        tier = ("yes", "cannot tell", "no").index(each.within_limits)
        return (bool(each.set_apart), tier, deciding, sum(rates.values()))

    judged = (analysis.cautious if limits.by_metric else analysis).results(Binning())
    standings = sorted(
        (_standing(each.policy, contest, limits, each) for each in judged), key=merit
    )
    of_attacks = are_attacks_apart(each.attacks for each in judged)
    within = [each.policy for each in standings if each.within_limits == "yes" and not of_attacks]
    choice = within[0] if within else None
    drawn = {policy: {m: own[m] for m in own if m in SIDES} for policy, own in values.items()}
    return RankingFigures(
        standings=tuple(standings),
        limits=limits,
        choice=choice,
        tied=tuple(p for p in within[1:] if not any((choice, p, m) in contest.wins for m in by)),
        by=by,
        measured=measured,
        frontier=tuple(
            policy
            for policy, own in drawn.items()
            if not any(other != own and _no_worse(other, own) for other in drawn.values())
        ),
        unknown=contest.unknown,
        of_attacks=of_attacks,
    )


def _no_worse(a: Mapping[str, float], b: Mapping[str, float], but: str = "") -> bool:
    return all(a[metric] <= b[metric] + _ROUNDING for metric in a if metric != but)


def _standing(policy: str, contest: _Contest, limits: Limits, cautious: PolicyFigures) -> Standing:
    result, gaps, values = contest.results[policy], contest.gaps[policy], contest.values
    lacking = incomplete(result, gaps, contest.measured)
    verdicts: set[Within] = {"yes" if policy in values else "cannot tell"}
    unproven = {}
    rates = {m: None if m in lacking else result.rates[m] for m in GATED}
    rates.update(contest.rates.get(policy, {}))
    for metric, most in limits.by_metric.items():
        rate = cautious.rates[metric]
        if rate is None or metric in lacking or policy in contest.apart:
            verdicts.add("cannot tell")
            continue
        # More of the easy prompts must not bring a policy within a limit.
        rate = max(rate, rates[metric] or rate, key=lambda each: (each.value, each.high))
        if (status := against_limit(rate, most, observed=limits.observed)) == "fail":
            verdicts.add("no")
        elif status == "cannot tell":
            unproven[metric] = rate
            verdicts.add("cannot tell")
    beaters = [
        other
        for other in values
        if any(
            contest.wins.get((other, policy, metric))
            and _no_worse(values[other], values[policy], but=metric)
            for metric in contest.measured
        )
    ]
    return Standing(
        result=result,
        policy=policy,
        within_limits="no" if "no" in verdicts else min(verdicts),
        beaten_by=tuple(sorted(beaters, key=lambda other: sum(values[other].values()))),
        incomplete=tuple(lacking),
        gaps=gaps,
        set_apart=contest.apart.get(policy, ()),
        unproven={} if "no" in verdicts else unproven,
        rates=rates,
    )


@remembered
def _contest(analysis: Analysis, under_test: Sequence[str]) -> _Contest:
    results = {name: analysis.result(name, Binning()) for name in analysis.dataset.policies}
    measured = measured_in(results.values())
    cohorts = Matcher(analysis, under_test).cohorts()
    gaps = {name: cohort.gaps(results[name]) for cohort in cohorts for name in cohort.pairs}
    whole = [n for n, result in results.items() if not incomplete(result, gaps[n], measured)]
    main = max(cohorts, key=lambda c: (len(c.pairs.keys() & whole), len(c.pairs)))
    apart = {n: main.against(n).having("different") for n in results if n not in main.pairs}
    if len(main.pairs) == 1 and apart:
        # With no two alike, none has a better claim than another to be the standard.
        apart[main.reference.name] = next(iter(apart.values()))
    rates = {
        name: {metric: rate for metric in measured if (rate := main.rate(results[name], metric))}
        for name in whole
        if name not in apart and measured
    }
    values = {name: {m: rate.value for m, rate in own.items()} for name, own in rates.items()}
    wins = {win: firm for m in measured for win, firm in _wins(main, m, rates, results).items()}
    unknown = tuple(sorted(main.unknown))
    return _Contest(results, measured, gaps, apart, rates, values, wins, unknown)


def _wins(
    cohort: Cohort,
    metric: str,
    rates: Mapping[str, Mapping[str, Rate]],
    results: Mapping[str, PolicyFigures],
) -> dict[tuple[str, str, str], bool]:
    """Bonferroni's correction: for one against the rest, and for all pairs on every rate."""
    names = list(rates)
    if len(names) < 2:
        return {}
    alpha = (1 - RATE_LEVEL) / (len(names) - 1)
    # The paired test reads the automatic labels. Corrected rates carry their error in their ends.
    if cohort.paired and not any(metric in results[name].automatic for name in names):
        outcomes, prompts = cohort.outcomes(metric, names)
        cluster = cohort.reference.cluster
        p = paired_p(outcomes, None if cluster is None else cluster[prompts]).tolist()
    else:
        p = unpaired_p([rates[name][metric] for name in names]).tolist()
    wins = {}
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        floor = larger_floor(results[a].noise_floors[metric], results[b].noise_floors[metric])
        old, new = rates[a][metric].value, rates[b][metric].value
        finding = finding_of(metric, old, new, p[i][j], 1 - alpha, floor)
        if finding != "none":
            better, worse = (b, a) if finding == "better" else (a, b)
            wins[better, worse, metric] = p[i][j] < alpha / len(names) * 2 / max(len(rates[a]), 2)
    return wins
