"""`history`: when a rate changed, over a series of builds."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.blocks import MARKS, Block, Picture, Pictures, Table, note
from refusal_core.answers.caveats import MET, Caveat, all_alike, five_checks, noise_measured
from refusal_core.answers.shared.definitions import definitions, plain_terms
from refusal_core.errors import InputError, Option, Remedy
from refusal_core.formatting.names import (
    a_break,
    before_and_after,
    capitalised,
    fields_named,
    lasting_change,
    name_of,
    place_of,
)
from refusal_core.formatting.numbers import p_value, with_interval
from refusal_core.options.asked import Options
from refusal_core.options.comparing import Ordering
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Filter, Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.history.change_points import FEWEST_BUILDS
from refusal_core.stats.history.changes import LastingChange, OddBuild
from refusal_core.stats.history.series import HistoryFigures, is_series, trace_history
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.table.wording import count, joined, listed

CHART_KEY = "Bands are 95% intervals. A solid rule marks a change, and a dashed one a break."
NEWEST = "A change needs a few builds after it to show, so compare the newest build directly."
_MOST_NAMED, _MOST_CHANGES, _MOST_SLICES_TABLED = 3, 12, 2


class Turn(NamedTuple):
    """Two builds that are worth comparing, and why."""

    sentence: str
    before: str
    after: str


class History(Answer[HistoryFigures]):
    """`.builds` are in order, and `.changes` holds the findings."""

    takes = (Filter, Scoring, Ordering)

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
        return trace_history(analysis, options.order)

    @staticmethod
    def applies(analysis: Analysis, options: Options) -> bool:
        """Whether the policies are a series of builds, by their names or on the user's word."""
        return len(analysis.dataset.policies) > 2 and (bool(options.order) or is_series(analysis))

    @property
    def changes(self) -> tuple[LastingChange, ...]:
        return self.figures.changes

    @property
    def headline(self) -> str:
        history = self.figures
        newest = history.odd_newest
        alarm = (
            f" The newest build, {newest.build}, stands apart: {_odd(newest)}." if newest else ""
        )
        if history.changes:
            first, *others = history.changes
            more = (
                f" There {'are' if others[1:] else 'is'} {count(len(others), 'other change')}."
                if others
                else ""
            )
            undone = f" It was undone at {first.undone_at}." if first.undone_at else ""
            return f"{lasting_change(first)}{undone}{more}{alarm}"
        if history.unproven:
            return f"{_unproven(history.unproven[0])}{alarm}"
        if not history.tested:
            return (
                f"Too few builds to tell when anything changed: it takes {FEWEST_BUILDS} that were "
                "measured alike and in full. Compare two of them instead."
            )
        total, tested = len(history.builds), min(map(len, history.tested.values()))
        builds = count(total, "build") if tested == total else f"{tested} of {total} builds"
        on = ""
        if set(SIDES) - set(history.tested):
            on = f" in {listed(name_of(m) for m in history.tested)}"
        within = ", on either side of a break" if history.breaks else ""
        return f"{alarm} No lasting change{on} was found across {builds}{within}.".strip()

    @property
    def warnings(self) -> list[str]:
        """What the search for changes could not see, or could not call a change."""
        history = self.figures
        unsaid = history.unproven if history.changes else history.unproven[1:]
        said = [_unproven(each) for each in unsaid[:_MOST_NAMED]]
        if history.order.by is None and not history.order.is_series:
            said.append("No date or number orders these, so they are taken in the order given.")
        longest = max(map(len, history.tested.values()), default=0)
        if 0 < longest < 2 * FEWEST_BUILDS and not history.changes:
            said.append("With so few builds, a change near either end would be missed.")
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
        odd = [each for each in history.odd_builds if each != history.odd_newest]
        said += [f"{each.build} stands apart: {_odd(each)}." for each in odd[:_MOST_NAMED]]
        if rest := [each.build for each in odd[_MOST_NAMED:]]:
            said.append(f"Others that stand apart: {listed(rest, _MOST_NAMED)}.")
        return said

    @property
    def story(self) -> Sequence[str]:
        return [_when(change, undone=False) for change in self.changes[:1]]

    @property
    def ordering(self) -> str:
        order = self.figures.order
        span = f"{count(len(order.builds), 'build')}, from {order.builds[0]} to {order.builds[-1]}"
        if order.by is None:
            return f"{span}, in the order given."
        where = "their names" if order.column is None else f"the column {order.column}"
        return f"{span}, ordered by the {order.by} in {where}."

    def turns(self) -> list[Turn]:
        """Each change, and then the newest build."""
        turns = []
        for change in self.changes:
            said = f"{change.finding.capitalize()}: {lasting_change(change)} {_when(change)}"
            turns.append(Turn(said, change.last_before, change.first_build))
        return [*turns, Turn(NEWEST, *self.figures.builds[-2:])]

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
        said = note(self.ordering, NEWEST, self.caveats()[0].found, definitions(self.options))
        return [*self.every_change(), self.every_build(), said]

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
        changed_first = dict.fromkeys([*(change.metric for change in self.changes[:1]), *charts])
        small = (charts[metric].properties(width=290, height=190) for metric in changed_first)
        pictures = [Picture(str(each.title), each, str(each.description), 280) for each in small]
        key = note(plain_terms(self.options), CHART_KEY, NEWEST)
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
            "summary": self.headline,
            "builds": list(history.builds),
            "ordered_by": {"kind": history.order.by, "column": history.order.column},
            **picked(
                history, "changes", "unproven", "breaks", "odd_builds", "tested", "incomplete"
            ),
            "rates": {
                m: [rate and rate.value for rate in history.rates(m)] for m in history.metrics
            },
        }


@keywords(*History.takes)
def history(data: Data, **options: Any) -> History:
    """When each rate changed. `order` is a column of dates or numbers, if the names have none."""
    return answer(History, data, **options)


def _when(found: LastingChange, *, undone: bool = True) -> str:
    """Empty unless there is more to say than its first build."""
    said = []
    if found.earliest != found.latest:
        said.append(f"It could have entered from {found.earliest} to {found.latest}.")
    if found.settings:
        said.append(f"The {fields_named(found.settings)} changed in the same build.")
    if found.undone_at and undone:
        said.append(f"It was undone at {found.undone_at}.")
    return " ".join(said)


def _odd(found: OddBuild) -> str:
    usual, value = before_and_after(found.usual, found.value)
    return f"{place_of(found.metric, found.category)} is {value}, against a usual {usual}"


def _unproven(found: LastingChange) -> str:
    return f"{lasting_change(found)[:-1]}, but on too few independent prompts to be a finding."
