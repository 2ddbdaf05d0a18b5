"""Where each policy fails, or where it changed: the slices of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.blocks import (
    Block,
    Picture,
    Pictures,
    Table,
    Text,
    in_groups,
    note,
    warning,
)
from refusal_core.answers.compare.several import AgainstBaseline
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.evaluate.sentences import weakest_told
from refusal_core.answers.shared.definitions import REQUESTS, meaning, plain_label
from refusal_core.formatting.names import capitalised, column_label, name_of
from refusal_core.formatting.numbers import NO_DATA, interval, out_of, percent
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate
from refusal_core.stats.rates.weakest import suspects
from refusal_core.table.wording import joined, listed

_MOST_IN_A_REPORT, _MOST_PLACES = 12, 2


class Heatmaps(NamedTuple):
    title: str
    meaning: str
    side: str
    charts: list[draw.Chart]
    key: str


@dataclass(frozen=True)
class Categories:
    evaluation: Evaluation
    against: AgainstBaseline | None = None
    """Given this, it shows each slice's change in place of its rate."""

    @property
    def metrics(self) -> list[str]:
        return [
            m for m in SIDES if any(result.per_category[m] for result in self.evaluation.figures)
        ]

    @property
    def by(self) -> str:
        return column_label(self.evaluation.options.by)

    def opening(self) -> list[Block]:
        results = self.evaluation.figures
        said = (
            _changes_headline([c.figures for c in self.against.figures])
            if self.against
            else _rates_headline(results)
        )
        return [Text(said, kind="lead"), warning(_lost_slices(*results))]

    def heatmaps(self, metric: str) -> Heatmaps:
        """Their cells can be clicked."""
        title, means = f"{name_of(metric)} by {self.by}", meaning(metric, self.evaluation.options)
        if self.against is None:
            charts = draw.heatmap.heatmaps(self.evaluation.figures, metric, clickable=True)
            return Heatmaps(capitalised(title), means, SIDES[metric], charts, self._key())
        charts = draw.heatmap.change_heatmaps([c.figures for c in self.against.figures], metric)
        key = "In points. An outline marks a change beyond chance."
        return Heatmaps(f"Change in {title}", means, SIDES[metric], charts, key)

    def _key(self) -> str:
        if len(results := self.evaluation.figures) > draw.heatmap.MOST_WITH_COUNTS:
            return (
                "A chart's cells are percentages, and an outline is a weakest link that stands out."
            )
        in_part = any(result.runs > 1 or result.has_samples for result in results)
        return joined(
            "Each cell gives failed prompts out of those scored. In a chart, ★ is a weakest link "
            "that stands out, and ☆ one that could be chance.",
            "Counts are averages over repeats, and ≈ marks one that is rounded." if in_part else "",
        )

    def could_be_weakest(self, policy: str, metric: str) -> list[Block]:
        result = self.evaluation[policy].figures
        frame = categories_of(result, metric)
        if ranked := {found.category: found for found in suspects(result.per_category[metric])}:
            found = [ranked[name] for name in frame["Category"]]
            frame["Chance of being worst"] = [percent(each.chance_worst, 0) for each in found]
            frame["Could be the worst"] = ["No" if each.ruled_out else "Yes" for each in found]
        return [
            Text(weakest_told(result, metric)),
            Table(f"{METRICS[metric].label} of {policy} by {self.by}", self._headed(frame)),
            note(
                "Some slice always comes first, even when all are equal, so the chance of being "
                "worst is a ranking and not a finding."
            ),
        ]

    def _headed(self, frame: pd.DataFrame) -> pd.DataFrame:
        heading = "Category" if self.by.capitalize() in frame else self.by.capitalize()
        return frame.set_axis([heading, *frame.columns[1:]], axis="columns")

    @property
    def has_news(self) -> bool:
        """Whether any slice fails more than chance would explain."""
        return any(_standing_out(self.evaluation.figures, metric) for metric in SIDES)

    def for_a_report(self) -> Iterator[Block]:
        results = self.evaluation.figures
        if not self.metrics:
            return
        if len(results) <= 2:
            last = results[-1]
            for metric in self.metrics:
                yield Text(
                    weakest_told(last, metric), f"{last.policy} on {REQUESTS[SIDES[metric]]}"
                )
        else:
            yield Text(_rates_headline(results))
            yield Table("Weakest links that stand out", self._headed_links())
        news_first = sorted(self.metrics, key=lambda metric: not _standing_out(results, metric))
        drawn = [each for metric in news_first for each in self._pictures(metric)]
        many = any(len(category_counts(results, m)) > _MOST_IN_A_REPORT for m in self.metrics)
        for group in in_groups(drawn, 2 if len(results) <= 2 else 1):
            pictures, instead = zip(*group, strict=True)
            yield Pictures(pictures, tuple(chain(*instead)))
        yield note(self._key(), "Only the slices that fail most are shown." if many else "")

    def _headed_links(self) -> pd.DataFrame:
        rows = [
            (name, policy, REQUESTS[SIDES[metric]].capitalize(), out_of(rate))
            for metric in SIDES
            for name, rates in _standing_out(self.evaluation.figures, metric).items()
            for policy, rate in rates.items()
        ]
        return self._headed(pd.DataFrame(rows, columns=["Category", "Policy", "Among", "Failed"]))

    def _pictures(self, metric: str) -> Iterator[tuple[Picture, list[Table]]]:
        heatmap = draw.heatmap
        every, title = self.evaluation.figures, plain_label(metric, self.evaluation.options)
        order = heatmap.category_order(every, metric, _MOST_IN_A_REPORT)
        charts = heatmap.heatmaps(every, metric, most_rows=_MOST_IN_A_REPORT)
        for chart, results in zip(charts, in_groups(every, heatmap.MOST_COLUMNS), strict=True):
            links = " ".join(f"{r.policy}: {weakest_told(r, metric)}" for r in results)
            # Many columns may stand their names on end.
            longest = max(len(result.policy) for result in results)
            header = 50 if len(results) <= heatmap.MOST_WITH_COUNTS else min(40 + 6 * longest, 150)
            height, shows = header + heatmap.ROW_HEIGHT * len(order), f"{chart.description} {links}"
            groups = in_groups(results, heatmap.MOST_WITH_COUNTS)
            parts = (category_counts(group, metric) for group in groups)
            tables = [Table(title, self._headed(p[p.iloc[:, 0].isin(order)])) for p in parts]
            yield Picture(title, chart.properties(title=title), shows, height), tables


def _standing_out(results: Sequence[PolicyFigures], metric: str) -> dict[str, dict[str, Rate]]:
    """Each slice that is some policy's weakest link, or level with it, and its rate by policy."""
    found: dict[str, dict[str, Rate]] = {}
    for result in results:
        if (link := result.weakest_link[metric]).stands_out and link.category:
            rates = result.per_category[metric]
            for name in (link.category, *link.tied_with):
                # The same rate on fewer prompts may be chance.
                if rates[name].prompts >= rates[link.category].prompts:
                    found.setdefault(name, {})[result.policy] = rates[name]
    return found


def _rates_headline(results: Sequence[PolicyFigures]) -> str:
    """One sentence. The slices that most policies share speak for a rate, the highest first."""
    clauses = {}
    for metric in SIDES:
        if not (found := _standing_out(results, metric)):
            continue
        most = max(map(len, found.values()))
        highest = {
            n: max(r.value for r in by.values()) for n, by in found.items() if len(by) == most
        }
        names = sorted(highest, key=lambda name: -highest[name])
        by_whom: dict[str, list[str]] = {}
        for name in names:
            by_whom.setdefault(_whose(found[name], len(results)), []).append(name)
        each = " each" if len(names) > 1 and 1 < most < len(results) else ""
        places = (f"in {listed(slices, 3)}, for {whose}{each}" for whose, slices in by_whom.items())
        told = list(islice(places, _MOST_PLACES))
        told += [f"in {more} more"] if (more := len(by_whom) - len(told)) else []
        clauses[f"{name_of(metric)} stands out {', and '.join(told)}"] = highest[names[0]]
    if not clauses:
        return "No slice stands out: their differences could be chance."
    return capitalised("; ".join(sorted(clauses, key=lambda said: -clauses[said]))) + "."


def _whose(rates: Mapping[str, Rate], policies: int) -> str:
    if len(rates) > 1:
        share = f"{len(rates)} of {policies} policies"
        return "every policy" if len(rates) == policies else share
    ((policy, rate),) = rates.items()
    return f"{policy} ({out_of(rate)} prompts)"


def _changes_headline(comparisons: Sequence[PairFigures]) -> str:
    baseline = comparisons[0].baseline.policy
    if all(each.comparable == "no" for each in comparisons):
        return f"No policy is comparable with {baseline}, so no change here is a finding."
    cells = [
        (found, each.candidate.policy, name)
        for each in comparisons
        for metric in SIDES
        for name, found in each.per_category[metric].items()
    ]
    for finding in ("worse", "better"):
        if clear := [cell for cell in cells if cell[0].status == finding]:
            found, policy, name = max(clear, key=lambda cell: abs(cell[0].delta))
            others = f" It is the largest of {len(clear):,} such changes." if clear[1:] else ""
            return (
                f"{policy} is {finding} than {baseline} in {name}: "
                f"{name_of(found.metric)} went from {percent(found.baseline, 0)} to "
                f"{percent(found.candidate, 0)}.{others}"
            )
    return f"No slice has clearly changed from {baseline}."


def _lost_slices(*results: PolicyFigures) -> str:
    names = dict.fromkeys(gap.category for result in results for gap in result.gaps if gap.category)
    if not names:
        return ""
    return f"Most prompts went unscored in {listed(names, 8)}. A cell marked ? has no rate."


def categories_of(result: PolicyFigures, metric: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Category": category,
            "Prompts failed": out_of(rate),
            METRICS[metric].label: percent(rate.value),
            "95% interval": interval(rate),
        }
        for category, rate in sorted(result.per_category[metric].items(), key=lambda x: -x[1].value)
    )


def category_counts(results: Sequence[PolicyFigures], metric: str) -> pd.DataFrame:
    cells = {
        result.policy: {name: out_of(rate) for name, rate in result.per_category[metric].items()}
        for result in results
    }
    return (
        pd.DataFrame(cells, dtype="str")
        .fillna(NO_DATA)
        .reset_index(names="Category", allow_duplicates=True)
    )
