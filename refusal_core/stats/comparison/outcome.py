"""The outcome of a comparison, decided once. The gate, the pages and the reports only word it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from refusal_core.options.comparing import GateRules, Limits
from refusal_core.stats.calibration.binned import LEADING_FIGURES
from refusal_core.stats.comparison.coverage import Gap
from refusal_core.stats.comparison.difference import Difference, Finding, exceeds
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.review.results import CorrectedDifference

Status = Literal["pass", "fail", "cannot tell"]
Result = Literal["better", "worse", "trade-off", "above a limit", "none", "cannot tell"]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Obstacle:
    """Something unsound in the measurement itself, so that even a failure cannot be trusted."""

    kind: Literal["not comparable", "unfinished", "unmeasured", "few clusters", "nothing scored"]
    subject: str = ""
    """The policy that is unfinished, or else the figure."""


@dataclass(frozen=True)
class GatedDifference:
    difference: Difference
    category: str | None
    status: Status


@dataclass(frozen=True)
class Maximum:
    metric: str
    value: float
    most: float
    by_people: bool
    status: Status


@dataclass(frozen=True)
class PeoplesChange:
    """A change by people's labels, beside what the automatic labels found."""

    metric: str
    change: CorrectedDifference
    finding: Finding
    automatic: Finding
    status: Status


@dataclass(frozen=True)
class Outcome:
    rules: GateRules
    obstacles: tuple[Obstacle, ...]
    gaps: tuple[Gap, ...]
    totals: tuple[GatedDifference, ...]
    """Each gated figure that both policies have, unless they are not comparable."""
    categories: tuple[GatedDifference, ...]
    """Those that are worse, or may be: the worst first."""
    maximums: tuple[Maximum, ...]
    people: tuple[PeoplesChange, ...]
    too_small: tuple[str, ...]
    """Categories that could not fail, even if every prompt in them got worse."""

    @property
    def status(self) -> Status:
        if self.obstacles or self.gaps:
            return "cannot tell"
        groups = (self.totals, self.categories, self.maximums, self.people)
        return worst_status(check.status for group in groups for check in group)

    def having(self, finding: Finding) -> tuple[GatedDifference, ...]:
        changes = (*self.totals, *self.categories)
        return tuple(change for change in changes if change.difference.finding == finding)

    @property
    def result(self) -> Result:
        if self.status == "cannot tell":
            return "cannot tell"
        if self.having("worse"):
            return "trade-off" if self.having("better") else "worse"
        if self.status == "fail":
            return "above a limit"
        return "better" if self.having("better") else "none"


def worst_status(statuses: Iterable[Status]) -> Status:
    found = set(statuses)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "cannot tell"


def decide_outcome(comparison: PairFigures, rules: GateRules) -> Outcome:
    gated = [] if comparison.comparable == "no" else list(GATED)
    categories = [
        (name, found) for metric in gated for name, found in comparison.per_category[metric].items()
    ]
    worse = sorted(
        (each for each in categories if each[1].finding == "worse" or _stops(each[1], rules)),
        key=lambda each: -each[1].delta,
    )
    small = (name for name, found in categories if found.most_provable <= (rules.margin or 0))
    return Outcome(
        rules=rules,
        obstacles=tuple(_obstacles(comparison, rules)),
        gaps=comparison.gaps,
        totals=tuple(
            GatedDifference(found, None, _status(found, rules.margin))
            for metric in (*gated, *(LEADING_FIGURES if gated and rules.gate_calibration else ()))
            if (found := comparison.metrics[metric])
        ),
        categories=tuple(
            GatedDifference(
                found, name, _status(found, rules.margin) if _stops(found, rules) else "pass"
            )
            for name, found in worse
        ),
        maximums=tuple(maximums(comparison.candidate, rules)),
        people=tuple(_peoples_changes(comparison, rules)),
        too_small=() if rules.totals_only else tuple(dict.fromkeys(small)),
    )


def _status(found: Difference, margin: float | None) -> Status:
    if margin is None:
        return "fail" if found.finding == "worse" else "cannot tell" if found.unsettled else "pass"
    best, worst = found.worsening
    return "pass" if worst <= margin else "fail" if best > margin else "cannot tell"


def _stops(category: Difference, rules: GateRules) -> bool:
    """A category's interval is wide, so one that merely spans the margin stops nothing."""
    status = _status(category, rules.margin)
    return not rules.totals_only and (
        status != "pass" if rules.margin is None else status == "fail"
    )


def _obstacles(comparison: PairFigures, rules: GateRules) -> Iterator[Obstacle]:
    results = (comparison.baseline, comparison.candidate)
    if comparison.comparable == "no":
        yield Obstacle("not comparable")
    yield from (Obstacle("unfinished", r.policy) for r in results if r.record.missing_responses)
    if not any(comparison.metrics[metric] for metric in GATED):
        yield Obstacle("nothing scored")
    for metric, side in GATED.items():
        owed = rules.by_metric.get(metric) is not None or any(
            result.counts[side].total if metric in SIDES else result.rates[metric]
            for result in results
        )
        if owed and not comparison.metrics[metric]:
            yield Obstacle("unmeasured", metric)
    if rules.gate_calibration:
        yield from (Obstacle("unmeasured", m) for m in LEADING_FIGURES if not comparison.metrics[m])
    yield from (Obstacle("few clusters", metric) for metric in comparison.few_clusters)


def maximums(candidate: PolicyFigures, limits: Limits) -> Iterator[Maximum]:
    for metric, most in limits.by_metric.items():
        if (value := candidate.value(metric)) is not None:
            status: Status = "fail" if value > most + _ROUNDING else "pass"
            yield Maximum(metric, value, most, by_people=False, status=status)
        corrected = candidate.human_check and candidate.human_check.rates[metric]
        if corrected and corrected.value > most + _ROUNDING:
            yield Maximum(metric, corrected.value, most, by_people=True, status="cannot tell")


def _peoples_changes(comparison: PairFigures, rules: GateRules) -> Iterator[PeoplesChange]:
    """The automatic labels cannot pass a build that people's labels show to be worse."""
    for metric, change in (comparison.corrected or {}).items():
        # People may have labelled harmful content where nothing automatic did.
        found = comparison.metrics[metric]
        floor = found.floor if found else None
        finding: Finding = "none"
        if change.low > 0 and exceeds(change.delta, floor.of_baseline if floor else 0):
            finding = "worse"
        elif change.high < 0 and exceeds(change.delta, floor.value if floor else 0):
            finding = "better"
        stops = finding == "worse" if rules.margin is None else change.low > rules.margin
        automatic = found.finding if found and found.finding != "withheld" else "none"
        yield PeoplesChange(metric, change, finding, automatic, "cannot tell" if stops else "pass")
