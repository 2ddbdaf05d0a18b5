"""The report's section on where each policy fails."""

import dataclasses
from collections.abc import Iterable
from itertools import chain

import pandas as pd

from refusal_core.charts.heatmap import (
    MOST_COLUMNS,
    MOST_WITH_COUNTS,
    ROW_HEIGHT,
    category_order,
    heatmaps,
)
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.slicing import column_label
from refusal_core.reporting.conclusion import plain_labels
from refusal_core.reporting.document import (
    Block,
    Picture,
    Pictures,
    Section,
    Table,
    Text,
    note,
)
from refusal_core.reporting.evidence import (
    REQUESTS,
    in_groups,
)
from refusal_core.reporting.figures import Figures
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures

_MOST_CATEGORIES = 12


def weakest(figures: Figures) -> list[Section]:
    results = figures.results
    metrics = [metric for metric in SIDES if any(r.per_category[metric] for r in results)]
    if not metrics:
        return []
    drawn = [pair for metric in metrics for pair in _heatmaps(figures, metric)]
    blocks: list[Block]
    if len(results) <= 2:
        last = results[-1]
        blocks = [
            Text(sentences.weakest(last, m), f"{last.policy} on {REQUESTS[SIDES[m]]}")
            for m in metrics
        ]
    else:
        links = {
            REQUESTS[SIDES[m]].capitalize(): [sentences.weakest(r, m) for r in results]
            for m in metrics
        }
        blocks = [Table("Weakest links", pd.DataFrame({"Policy": figures.policies} | links))]
    key = note(
        "Each cell gives failed prompts out of those scored. In a chart, ★ is a weakest link that "
        "stands out, and ☆ one that could be chance."
        if len(results) <= MOST_WITH_COUNTS
        else "A chart's cells are percentages, and an outline is a weakest link that stands out.",
        "A prompt that failed in only some of its responses counts in part."
        * any(result.runs > 1 or result.has_samples for result in results),
        "Only the slices that fail most are shown."
        * any(len(category_order(results, m)) > _MOST_CATEGORIES for m in metrics),
    )
    for group in in_groups(drawn, 2 if len(results) <= 2 else 1):
        pictures, instead = zip(*group, strict=True)
        blocks += [Pictures(pictures, tuple(chain(*instead))), key]
    by = column_label(figures.scoring.by)
    return [Section("The weakest link" + f", by {by}" * (by != "category"), tuple(blocks))]


def _heatmaps(figures: Figures, metric: str) -> Iterable[tuple[Picture, list[Table]]]:
    title = plain_labels(figures.scoring)[metric]
    order = category_order(figures.results, metric, _MOST_CATEGORIES)
    charts = heatmaps(figures.results, metric, most_rows=_MOST_CATEGORIES)
    for chart, results in zip(charts, in_groups(figures.results, MOST_COLUMNS), strict=True):
        links = " ".join(f"{r.policy}: {sentences.weakest(r, metric)}" for r in results)
        height = (50 if len(results) <= MOST_WITH_COUNTS else 150) + ROW_HEIGHT * len(order)
        parts = in_groups(results, MOST_WITH_COUNTS)
        yield (
            Picture(title, chart.properties(title=title), f"{chart.description} {links}", height),
            [Table(title, _counts(figures, part, metric, order)) for part in parts],
        )


def _counts(
    figures: Figures, results: tuple[PolicyFigures, ...], metric: str, shown: list[str]
) -> pd.DataFrame:
    part = dataclasses.replace(figures.evaluation, policies=results)
    counts = tables.category_counts(part, metric)
    counts.columns = pd.Index([column_label(figures.scoring.by).capitalize(), *counts.columns[1:]])
    return counts[counts.iloc[:, 0].isin(shown)]
