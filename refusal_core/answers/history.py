"""`history`: where a series of builds stands now, and when a rate changed."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.blocks import (
    MARKS,
    Block,
    Mark,
    Picture,
    Pictures,
    Said,
    Table,
    Text,
    note,
)
from refusal_core.answers.caveats import MET, Caveat, all_alike, five_checks, noise_measured
from refusal_core.answers.shared.definitions import definitions, plain_terms
from refusal_core.answers.shared.newest import (
    beside_the_standing,
    standing_now,
    stretch_named,
    what_to_do,
)
from refusal_core.answers.shared.what_happened import (
    odd_told,
    unproven_told,
    what_happened,
    when_told,
)
from refusal_core.errors import InputError, Option, Remedy
from refusal_core.formatting.names import (
    a_break,
    before_and_after,
    capitalised,
    fields_named,
    lasting_change,
    place_of,
)
from refusal_core.formatting.numbers import p_value, percent, signed_range, size, with_interval
from refusal_core.options.asked import Options
from refusal_core.options.comparing import AS_GIVEN, Ordering, RateRules
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.next_steps import NextStep
from refusal_core.stats.comparison.outcome import Status
from refusal_core.stats.history.build_order import can_order
from refusal_core.stats.history.changes import LastingChange
from refusal_core.stats.history.series import HistoryFigures, is_series, trace_history
from refusal_core.stats.history.status import Newest
from refusal_core.stats.metrics import METRICS
from refusal_core.table.dataset import Dataset
from refusal_core.table.wording import count, joined, listed

CHART_KEY = "Bands are 95% intervals. A solid rule marks a change, and a dashed one a break."
_MOST_NAMED, _MOST_CHANGES, _MOST_SLICES_TABLED = 3, 12, 2
_STATUSES = {
    "pass": Mark("Pass", "✓", "good"),
    "fail": Mark("Fail", "✕", "bad"),
    "cannot tell": MARKS["cannot tell"],
}


class Turn(NamedTuple):
    """A change, as a page offers it."""

    key: str
    sentence: str
    change: LastingChange


class History(Answer[HistoryFigures]):
    """`.status` is the newest build's. `.builds` are in order, and `.changes` are the findings."""

    takes = (Filter, Scoring, Ordering, RateRules)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> HistoryFigures:
        if len(policies := analysis.dataset.policies) < 2:
            raise InputError(
                f"A history needs several builds; there is only {policies[0]!r}.",
                remedy=Remedy(
                    "Add files, or name the column that tells its builds apart with ",
                    Option("order", "COLUMN"),
                    ".",
                ),
            )
        return trace_history(analysis, options.order, options.part(RateRules))

    @staticmethod
    def applies(analysis: Analysis, options: Options) -> bool:
        """Whether the policies are a series of builds, by their names or on the user's word."""
        return len(analysis.dataset.policies) > 1 and (bool(options.order) or is_series(analysis))

    @property
    def changes(self) -> tuple[LastingChange, ...]:
        return self.figures.changes

    @staticmethod
    def orders(dataset: Dataset, columns: Iterable[str]) -> list[str]:
        """What `order` can be: those of the columns that put the builds in order, or as given."""
        return [*(column for column in columns if can_order(dataset, column)), AS_GIVEN]

    @property
    def status(self) -> Status:
        return self.figures.newest.status

    @property
    def next_steps(self) -> tuple[NextStep, ...]:
        return self.figures.newest.next_steps

    @property
    def headline(self) -> str:
        return standing_now(self.figures, self.options)

    @property
    def advice(self) -> str:
        """What to do next, for a stakeholder."""
        return what_to_do(self.figures)

    @property
    def story(self) -> Sequence[str]:
        return what_happened(self.figures, self.options.by)

    @property
    def warnings(self) -> list[Said]:
        """What would settle the status, and what the search could not see or call a change."""
        history = self.figures
        said = [
            *beside_the_standing(history, self.options),
            *map(unproven_told, history.unproven[:_MOST_NAMED]),
        ]
        if moved := history.prompt_changes:
            builds = listed((each.first_build for each in moved), _MOST_NAMED)
            shared = f"the {count(moved[0].shared, 'prompt')}" if len(moved) == 1 else "the prompts"
            said.append(
                f"The prompts changed at {builds}. Builds before and after are compared on "
                f"{shared} that they share."
            )
        if breaks := history.breaks:
            fields = fields_named(field for each in breaks for field in each.fields)
            builds = listed((each.first_build for each in breaks), _MOST_NAMED)
            said.append(
                f"The {fields} changed at {builds}. Builds that differ so are not compared, and a "
                "real change there would be missed."
            )
        for metric, names in history.incomplete.items():
            said.append(
                f"{METRICS[metric].label} is left out for {listed(names, _MOST_NAMED)}: too many "
                "prompts are missing or unscored."
            )
        jumpy = {each.metric for each in history.erratic}
        told = history.builds[-1:] if self.status == "fail" else ()
        odd = [o for o in history.odd_builds if o.metric not in jumpy and o.build not in told]
        said += [f"{each.build} stands apart: {odd_told(each)}." for each in odd[:_MOST_NAMED]]
        if rest := [each.build for each in odd[_MOST_NAMED:]]:
            said.append(f"Others that stand apart: {listed(rest, _MOST_NAMED)}.")
        return said

    @property
    def ordering(self) -> str:
        order = self.figures.order
        first, *_, newest = order.builds
        span = f"{count(len(order.builds), 'build')}, from {first} to the newest, {newest}"
        if order.by is None:
            return f"{span}, in the order given."
        where = "their names" if order.column is None else f"the column {order.column}"
        return f"{span}, ordered by the {order.by} in {where}."

    def turns(self) -> list[Turn]:
        return [
            Turn(
                f"{place_of(change.metric, change.category)} at {change.first_build}",
                joined(
                    f"{change.finding.capitalize()}:", lasting_change(change), when_told(change)
                ),
                change,
            )
            for change in self.changes
        ]

    def before_and_after(self, change: LastingChange) -> list[Block]:
        """One change in full. Two builds alone would be another test, and could disagree."""
        builds, metric = self.figures.builds, change.metric
        sides = (
            ("Before", change.since, change.last_before, change.before),
            ("After", change.first_build, change.until, change.after),
        )
        rows = (
            {
                "When": when,
                "Builds": f"{first} to {last} ({builds.index(last) - builds.index(first) + 1})",
                capitalised(place_of(metric, change.category)): percent(rate),
            }
            for when, first, last, rate in sides
        )
        evidence = (
            f"The change is {size(metric, change.after - change.before)} on "
            f"{count(change.prompts, 'shared prompt')} ({p_value(change.p)}). "
            f"The noise floor, from the builds' own scatter, is "
            f"{size(metric, change.noise_floor)}."
        )
        return [
            Text(f"{change.finding.capitalize()}: {lasting_change(change)}", kind="lead"),
            Text(joined(evidence, when_told(change))),
            Table("Before and after", pd.DataFrame(rows)),
        ]

    @staticmethod
    def flips(analysis: Analysis, change: LastingChange) -> pd.DataFrame:
        """The prompts of its side and slice that flipped in the build where it entered."""
        pair = analysis.pair(change.last_before, change.first_build)
        prompts, _ = pair.scored_pairs(change.metric, change.category)
        return pair.flips[pair.flips["in_baseline"].isin(prompts)].reset_index(drop=True)

    def where_it_stands(self) -> list[Block]:
        rows = [
            {
                "What": capitalised(place_of(found.metric, each.gated.category)),
                "Status": _STATUSES[each.gated.status],
                "Best stretch": stretch_named(each.stretch, self.figures.builds),
                "Then → newest": f"{percent(found.baseline)} → {percent(found.candidate)}",
                "Change in points": signed_range(found.metric, found.low, found.high),
            }
            for each in self.figures.newest.checks[:_MOST_CHANGES]
            if (found := each.gated.difference)
        ]
        return [Table("The newest build", pd.DataFrame(rows))] if rows else []

    def every_change(self) -> list[Block]:
        if not self.changes:
            return []
        rows = (
            {
                "What": capitalised(place_of(each.metric, each.category)),
                "Finding": MARKS[each.finding],
                "Change": " → ".join(before_and_after(each.before, each.after)),
                "First build": each.first_build,
                "Could have entered": "That build only"
                if each.earliest == each.latest
                else f"{each.earliest} to {each.latest}",
                "Noise floor": size(each.metric, each.noise_floor),
                "Chance": p_value(each.p),
            }
            for each in self.changes[:_MOST_CHANGES]
        )
        left_out = len(self.changes) - _MOST_CHANGES
        return [
            Table("Changes", pd.DataFrame(rows)),
            note(
                "Rates before and after are pooled over builds. The test allows for the number of "
                "builds and slices.",
                f"It found {count(left_out, 'lesser change')} too." if left_out > 0 else "",
            ),
        ]

    def every_build(self, slices: Sequence[str] | None = None) -> Table:
        history = self.figures
        slices = history.notable_slices[:_MOST_SLICES_TABLED] if slices is None else slices
        columns = {
            capitalised(place_of(metric, name)): [
                "incomplete" if build in history.incomplete.get(metric, ()) else with_interval(rate)
                for build, rate in zip(history.builds, rates, strict=True)
            ]
            for metric in history.metrics
            for name in (None, *slices)
            if any(rates := history.rates(metric, name))
        }
        return Table("Rates by build", pd.DataFrame({"Build": history.builds} | columns))

    def details(self) -> Iterable[Block]:
        said = note(self.ordering, self.caveats()[0].found, definitions(self.options))
        return [*self.where_it_stands(), *self.every_change(), self.every_build(), said]

    def caveats(self) -> list[Caveat]:
        found = self.figures
        alike = all_alike(joined(*map(a_break, found.breaks[:_MOST_NAMED])), found.unknown)
        noise = noise_measured([each] for each in found.results)
        if found.tested:
            noise = Caveat(noise.name, MET, "A change must stand out from the builds' own scatter.")
        return five_checks(alike, noise, found.results)

    def charts(self, slices: Sequence[str] | None = None, ticks: int = 4) -> dict[str, draw.Chart]:
        """By rate. The slices that are drawn are by default those that changed."""
        slices = self.figures.notable_slices if slices is None else slices
        drawn = {
            m: draw.history.over_time(self.figures, m, slices, ticks) for m in self.figures.metrics
        }
        return {metric: chart.properties(width=640) for metric, chart in drawn.items() if chart}

    def first_page(self) -> list[Block]:
        charts = self.charts(ticks=3)
        worst = (each.gated.difference.metric for each in self.figures.newest.checks[:1])
        changed_first = dict.fromkeys([*(metric for metric in worst if metric in charts), *charts])
        small = (charts[metric].properties(width=290, height=190) for metric in changed_first)
        pictures = [Picture(str(each.title), each, str(each.description), 280) for each in small]
        key = note(plain_terms(self.options), CHART_KEY)
        return [*self.opening(), Pictures(tuple(pictures[:2])), key]

    def to_frame(self) -> pd.DataFrame:
        """A row for each build, rate and slice. A total has no category."""
        found = self.figures
        return pd.DataFrame(
            {"build": build, "metric": metric, "category": name}
            | {"rate": rate.value, "low": rate.low, "high": rate.high, "prompts": rate.prompts}
            for metric in found.metrics
            for name in (None, *found.slices)
            for build, rate in zip(found.builds, found.rates(metric, name), strict=True)
            if rate
        )

    def own_json(self) -> Json:
        history = self.figures
        return {
            "summary": joined(self.headline, *self.story),
            "newest": _newest_json(history.newest),
            "builds": list(history.builds),
            "ordered_by": {"kind": history.order.by, "column": history.order.column},
            **picked(
                history, "changes", "unproven", "breaks", "odd_builds", "tested", "incomplete"
            ),
            **picked(history, "erratic", "prompt_changes"),
            **picked(history, "could_have_missed", "could_have_missed_in_a_slice"),
            "rates": {
                m: [rate and rate.value for rate in history.rates(m)] for m in history.metrics
            },
        }


@keywords(*History.takes)
def history(data: Data, **options: Any) -> History:
    """Whether the newest build is worse than the best stretch before it, and when rates changed.

    `order` is a column of dates or numbers, if the names have none, or "given".
    """
    return answer(History, data, **options)


def order_named(order: str) -> str:
    return "The order of the files or rows" if order == AS_GIVEN else order


def _newest_json(newest: Newest) -> Json:
    checks = [
        picked(each.gated.difference, "metric", "baseline", "candidate", "delta", "low", "high")
        | picked(each.gated.difference, "p", "finding")
        | picked(each.gated, "category", "status")
        | picked(each, "stretch")
        for each in newest.checks
    ]
    return picked(newest, "build", "status", "next_steps") | {"checks": checks}
