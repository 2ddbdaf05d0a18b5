"""`compare`: whether a candidate really differs from a baseline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.attacks import exhibits
from refusal_core.answers.attacks.sentences import attacked, conversations_told, strongest_told
from refusal_core.answers.blocks import MARKS, Block, Cards, Mark, Said, Table, Text, note, warning
from refusal_core.answers.caveats import Caveat, five_checks, noise_measured, pairs_alike
from refusal_core.answers.compare.as_json import MEASURES, comparison_json
from refusal_core.answers.compare.checks import GateCheck, gate_checks
from refusal_core.answers.compare.plain_words import change_card, plain_story, plain_verdict
from refusal_core.answers.compare.sentences import briefly, in_a_line, pairing_told, unmeasured
from refusal_core.answers.compare.steps import steps_told
from refusal_core.answers.compare.tables import (
    categories_table,
    cross_check,
    differences_table,
    records_table,
)
from refusal_core.answers.compare.verdict import (
    action,
    advice,
    among_several,
    doubts,
    quotable,
    shown,
    verdict,
    worse_categories,
)
from refusal_core.answers.evaluate.answer import Evaluation, PolicyResult
from refusal_core.answers.reliability.sentences import calibration_change
from refusal_core.answers.shared.coverage import cluster_advice
from refusal_core.answers.shared.definitions import definitions, meaning
from refusal_core.answers.shared.doubt import doubtful_told
from refusal_core.answers.shared.people import after_comparison, corrected_by_people
from refusal_core.answers.shared.rates_picture import rates_picture
from refusal_core.errors import Remedy
from refusal_core.formatting.names import name_of
from refusal_core.formatting.numbers import exact_percent, figure, size
from refusal_core.options.asked import Options
from refusal_core.options.comparing import ComparisonOptions, GateRules
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.binned import LEADING_FIGURES
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.next_steps import NextStep, next_steps
from refusal_core.stats.comparison.outcome import Outcome, Status, decide_outcome
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import joined, listed

CALIBRATION = (*LEADING_FIGURES, "ece")
FIGURE_GROUPS = {
    "gated": tuple(GATED),
    "calibration": CALIBRATION,
    "other": tuple(metric for metric in METRICS if metric not in (*GATED, *CALIBRATION)),
}
MOST_CATEGORIES_DRAWN = 30
_ON_SHARED_PROMPTS = (
    "They use only prompts that both have scored, so differ from each build's own rates."
)


class Panel(NamedTuple):
    """One figure's change, drawn."""

    label: str
    meaning: str
    mark: Mark
    chart: draw.Chart
    sentence: str


class Comparison(Answer[PairFigures]):
    """Candidate − baseline. `.metrics[name]` is a `Difference`, or None if it is unmeasured."""

    takes = (Filter, Scoring, ComparisonOptions, GateRules)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> PairFigures:
        return analysis.compare(options)

    @cached_property
    def outcome(self) -> Outcome:
        """Decided once, for every surface."""
        return decide_outcome(self.figures, self.options.part(GateRules))

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def metrics(self) -> Mapping[str, Difference | None]:
        return self.figures.metrics

    @property
    def candidate(self) -> PolicyResult:
        return PolicyResult(self.figures.candidate, self.context)

    @property
    def baseline(self) -> PolicyResult:
        return PolicyResult(self.figures.baseline, self.context)

    @property
    def results(self) -> tuple[PolicyFigures, PolicyFigures]:
        return self.figures.baseline, self.figures.candidate

    def measured(self, metrics: Iterable[str] = METRICS) -> list[Difference]:
        return [found for metric in metrics if (found := self.metrics[metric])]

    @property
    def headline(self) -> str:
        """The verdict, and any finding on calibration, which by default decides nothing."""
        return joined(verdict(self.figures, self.outcome), calibration_change(self.figures))

    @property
    def alike(self) -> Caveat:
        return pairs_alike({self.figures.candidate.policy: self.figures.comparability})

    @property
    def warnings(self) -> Sequence[Said]:
        return [*self._against_it, self.way_out]

    @property
    def _against_it(self) -> list[Said]:
        unlike = [self.alike.said] if self.figures.comparable == "no" else []
        return [*unlike, *worse_categories(self.outcome), *doubts(self.figures, self.outcome)]

    @cached_property
    def next_steps(self) -> tuple[NextStep, ...]:
        """What would settle a "cannot tell"; otherwise empty."""
        return next_steps(self.figures, self.outcome)

    @property
    def way_out(self) -> Remedy:
        return steps_told(self.next_steps, self.options)

    @property
    def story(self) -> Sequence[str]:
        unknown = self.figures.comparable == "unknown"
        return [
            self.strongest_attack,
            *map(briefly, quotable(self.outcome)),
            among_several(self.figures, self.outcome),
            "This assumes that both were run and labelled alike." if unknown else "",
            after_comparison(self.figures),
        ]

    @property
    def strongest_attack(self) -> str:
        """On the candidate. Empty unless a red team has tried it."""
        return strongest_told(attacked([self.figures.candidate]))

    def decision(self) -> list[Block]:
        """Which build to ship, and why."""
        pair, outcome = self.figures, self.outcome
        why = verdict(pair, outcome), calibration_change(pair, with_figures=False)
        passes = "" if action(pair, outcome) else "The release gate passes."
        return [
            Text(joined(passes, advice(pair, outcome)), kind="lead"),
            Text(joined(*why)),
            warning(*self.warnings),
            Text(self.strongest_attack),
        ]

    @property
    def checks(self) -> tuple[GateCheck, ...]:
        return tuple(gate_checks(self.figures, self.outcome))

    @property
    def gate_status(self) -> Text:
        """The status that CI gets, under the rules that were set."""
        said = advice(self.figures, self.outcome) if self.status == "pass" else ""
        return Text(joined(self._under_its_rules, said), "Release gate")

    @property
    def what_next(self) -> Remedy:
        unjudged = "Set a limit on each rate, to learn whether it is good enough to ship."
        return Remedy.joined([action(self.figures, self.outcome) or unjudged, self.way_out])

    @property
    def _under_its_rules(self) -> str:
        rules = self.options
        limits = [
            f"{name_of(m)} at most {exact_percent(most)}" for m, most in rules.by_metric.items()
        ]
        if rules.margin is not None:
            limits.append(f"a margin of {size('over_refusal', rules.margin)}")
        under = f", with {listed(limits)}" if limits else ""
        return f"{self.status.capitalize()}{under}."

    @property
    def provisos(self) -> Text:
        """Those that a page's badges do not already give."""
        pair, outcome = self.figures, self.outcome
        people = after_comparison(pair) if any(each.automatic for each in self.results) else ""
        return note(among_several(pair, outcome), people)

    def cards(self) -> Cards:
        totals = (change_card(d, self.figures, self.options) for d in self.measured(GATED))
        return Cards((*exhibits.worst_card(self.outcome), *totals))

    def first_page(self) -> list[Block]:
        evidence = shown(self.figures, self.outcome) if self.status == "pass" else ""
        return [
            Text(plain_verdict(self.figures, self.outcome), kind="lead"),
            warning(*self._against_it),
            Text(self.strongest_attack),
            *map(Text, plain_story(self.figures, self.outcome, self.options)),
            Text(joined(self._under_its_rules, evidence), "Release gate"),
            self.cards(),
            *self._picture(),
        ]

    def _picture(self) -> Iterable[Block]:
        """The attacks' curves, where an attack decides or there is no safe side to draw."""
        decides = any(each.attack for each in self.outcome.categories)
        if (found := attacked(self.results)) and (decides or not self.metrics["over_refusal"]):
            return [exhibits.picture(found, self.figures.attacks, self.context.colours)]
        return rates_picture(self.results, [self.figures], self.context)

    def caveats(self) -> list[Caveat]:
        return five_checks(self.alike, noise_measured([self.results]), self.results, [self.figures])

    def changes(self, metrics: Iterable[str] = METRICS) -> list[Block]:
        old, new = self.results
        return [
            Table(f"{new.policy} minus {old.policy}", differences_table(self.measured(metrics))),
            note(
                "Changes in rates are in points: one point is 1 request in 100. Their ranges are "
                f"{self.figures.resampling.level * 100:g}% intervals. A finding is a change beyond "
                "both chance and any noise floor.",
                _ON_SHARED_PROMPTS if self._differs_from_own_rates() else "",
                pairing_told(self.figures.pairing),
            ),
        ]

    def _differs_from_own_rates(self) -> bool:
        return any(
            figure(found.metric, value) != figure(found.metric, result.value(found.metric))
            for found in self.measured(GATED)
            for value, result in zip((found.baseline, found.candidate), self.results, strict=True)
        )

    def by_people(self) -> tuple[Block, ...]:
        return corrected_by_people(self.results, self.figures)

    def counts(self) -> Table:
        return Evaluation(self.results, self.context).counts()

    @property
    def doubts(self) -> Text:
        return note(doubtful_told(*self.results), cluster_advice(self.context.near_duplicates))

    def details(self) -> Iterator[Block]:
        yield from (self.gate_status, *self.changes(), *self.by_people(), self.counts())
        yield from exhibits.changes_blocks(self.figures.attacks)
        yield note(*conversations_told(self.results))
        alike, noise, *_ = self.caveats()
        yield note("" if self.figures.comparable == "no" else alike.said, noise.said)
        yield note(definitions(self.options))
        yield self.doubts

    def records(self) -> list[Block]:
        alike, noise, *_ = self.caveats()
        table = Table("Run records", records_table(self.figures, self.options))
        return [Text(alike.said), note(pairing_told(self.figures.pairing), noise.said), table]

    def panels(self, group: str) -> list[Panel]:
        """`group` is a key of `FIGURE_GROUPS`."""
        return [
            Panel(
                METRICS[d.metric].label,
                meaning(d.metric, self.options),
                MARKS[d.status],
                draw.differences.distribution(d),
                in_a_line(d),
            )
            for d in self.measured(FIGURE_GROUPS[group])
        ]

    def unmeasured(self, group: str) -> Text:
        owed = (m for m in FIGURE_GROUPS[group] if m in (*SIDES, "ece") and not self.metrics[m])
        return note(*(f"{METRICS[metric].label}. {unmeasured(metric)}" for metric in owed))

    def every_test(self) -> list[Block]:
        return [
            *self.changes(),
            *(Text(cross_check(found), METRICS[found.metric].label) for found in self.measured()),
            note(
                "p is how often chance alone would give a change this large. The classic bootstrap "
                "is a cross-check only: it is too narrow when failures are rare. ECE's interval is "
                "widened on purpose, because chance inflates every ECE."
            ),
            self.counts(),
        ]

    def category_charts(self) -> dict[str, draw.Chart]:
        """By figure. The worst categories come first, and not all of a great many are drawn."""

        def worst(found: Mapping[str, Difference]) -> dict[str, Difference]:
            order = sorted(found, key=lambda c: (found[c].finding != "worse", -found[c].delta))
            return {name: found[name] for name in order[:MOST_CATEGORIES_DRAWN]}

        return {
            m: draw.differences.forest(worst(found))
            for m, found in self.figures.per_category.items()
            if found
        }

    def category_tables(self) -> list[Table]:
        sliced = (metric for metric, found in self.figures.per_category.items() if found)
        return [
            Table(f"{METRICS[m].label} by category", categories_table(self.figures, m))
            for m in sliced
        ]

    def charts(self) -> dict[str, draw.Chart]:
        totals = {found.metric: draw.differences.distribution(found) for found in self.measured()}
        return totals | {f"{m}_by_category": chart for m, chart in self.category_charts().items()}

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure that both policies have."""
        names = ["metric", *MEASURES, "finding", "status", "prompts"]
        return pd.DataFrame([picked(found, *names) for found in self.measured()], columns=names)

    def own_json(self) -> Json:
        return {
            "summary": self.summary,
            "outcome": self.outcome.result,
            "status": self.status,
            **picked(self, "next_steps"),
        } | comparison_json(self.figures, self.options)

    def to_dict(self) -> Json:
        document = super().to_dict()
        return document | {"settings": document["settings"] | vars(self.figures.resampling)}


@keywords(*Comparison.takes)
def compare(
    data: Data, baseline: str | None = None, candidate: str | None = None, **options: Any
) -> Comparison:
    """Candidate − baseline for each figure, with its interval and whether it is a finding.

    Of two files of one policy each, the first is the default baseline.
    """
    return answer(Comparison, data, baseline=baseline, candidate=candidate, **options)
