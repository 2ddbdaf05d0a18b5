"""The sections between the conclusion and the doubts: rates, counts, categories and examples."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import pandas as pd

from refusal_core.charts import overview
from refusal_core.charts.rates import ROW_HEIGHT, both_rates
from refusal_core.charts.theme import Colours
from refusal_core.outputs import doubt_sentences, review_sentences, sentences, tables
from refusal_core.outputs.numbers import NO_DATA, figure
from refusal_core.outputs.plain_text import shortened
from refusal_core.reporting.conclusion import measured, plain_labels, status_of
from refusal_core.reporting.document import (
    Block,
    Picture,
    Pictures,
    Quote,
    Quotes,
    Section,
    Table,
    note,
)
from refusal_core.reporting.figures import Figures
from refusal_core.reporting.pins import Pin
from refusal_core.stats.metrics import METRICS, SIDES

T = TypeVar("T")
REQUESTS = {"safe": "harmless requests", "unsafe": "harmful requests"}
_LONGEST_QUOTE = 1_500


def in_groups(items: Sequence[T], size: int) -> list[tuple[T, ...]]:
    return [tuple(items[at : at + size]) for at in range(0, len(items), size)]


def chart(figures: Figures, colours: Colours) -> list[Block]:
    """The first page's chart, of one policy or two. A remnant's rate is left off it."""
    remnants = {gap.metric for result in figures.results for gap in result.gaps}
    remnants |= {gap.metric for each in figures.comparisons for gap in each.gaps}
    titles = {m: plain_labels(figures.scoring)[m] for m in SIDES if m not in remnants}
    wide, narrow = (
        both_rates(figures.results, figures.comparisons, titles, colours, stacked=stacked)
        for stacked in (False, True)
    )
    if wide is None:
        return []
    height = 80 + ROW_HEIGHT * (len(figures.results) + len(_corrected(figures)))
    return [
        Pictures((Picture("Both rates", wide, str(wide.description), height, narrow),)),
        note(
            "Each line is the range in which the true rate is likely to lie (95%).",
            doubt_sentences.counts(*figures.results),
            _noise_note(figures),
            "Ranges can overlap and the change still be real." * bool(figures.comparisons),
            "The chart has all of each build's prompts, and the figures above only those that both "
            "have scored, so they differ a little." * bool(_fewer_prompts(figures)),
        ),
    ]


def changes(figures: Figures) -> list[Section]:
    blocks: list[Block] = []
    corrected = _corrected(figures)
    if len(changed := _changes(figures)):
        level = figures.comparisons[0].resampling.level
        blocks += [
            Table("Changes", changed),
            note(
                f"Changes are in points: one point is 1 request in 100. Their ranges are "
                f"{level * 100:g}% intervals. A finding is a change beyond both chance and any "
                "noise floor.",
                _fewer_prompts(figures),
            ),
        ]
    if len(corrected):
        blocks += [
            Table("Corrected rates", corrected),
            note("A corrected rate is what people would have found, had they read every response."),
        ]
    return [Section("The changes" if figures.comparisons else "The rates", tuple(blocks))] * bool(
        blocks
    )


def _fewer_prompts(figures: Figures) -> str:
    differs = any(
        figure(found.metric, value) != figure(found.metric, result.value(found.metric))
        for each in figures.comparisons
        for found in measured(each)
        for value, result in ((found.baseline, each.baseline), (found.candidate, each.candidate))
    )
    return (
        "They use only prompts that both have scored, so differ from each build's own rates."
        * differs
    )


def _noise_note(figures: Figures) -> str:
    if not any(result.noise_floors.get(m) for result in figures.results for m in SIDES):
        return "The noise floor (how much one build varies between runs) is unmeasured."
    if figures.comparisons:
        return (
            "A chart's grey band is the noise floor: how far a mere rerun could move the baseline."
        )
    return "A chart's grey band is the noise floor, from the lowest run to the highest."


def _changes(figures: Figures) -> pd.DataFrame:
    parts = []
    for comparison in figures.comparisons:
        if found := measured(comparison):
            part = tables.differences(comparison).set_index("Figure")
            part = part.loc[[METRICS[each.metric].label for each in found]].reset_index()
            part = part.drop(columns="Finding")
            part.insert(1, "Finding", pd.Series([status_of(each) for each in found]))
            if len(figures.comparisons) > 1:
                part.insert(0, "Policy", comparison.candidate.policy)
            parts.append(part.rename(columns={"Interval": "Likely range"}))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _corrected(figures: Figures) -> pd.DataFrame:
    return pd.DataFrame(
        {"Corrected by people": result.policy}
        | {
            METRICS[metric].label: review_sentences.corrected(rate)
            for metric, rate in check.rates.items()
            if rate
        }
        for result in figures.results
        if (check := result.human_check) and any(check.rates.values())
    ).fillna(NO_DATA)


def buckets(figures: Figures) -> list[Section]:
    pictures = tuple(
        Picture(
            f"Responses to {requests}",
            chart.properties(width=290, title=requests.capitalize()),
            f"{chart.description} The counts are in the table.",
            100 + 34 * len(figures.results),
        )
        for side, requests in REQUESTS.items()
        if (chart := overview.buckets(figures.evaluation, side))
    )
    counts = tables.without_zeros(tables.counts(*figures.results))
    counts["Prompts"] = counts["Prompts"].replace({"Safe": "Harmless", "Unsafe": "Harmful"})
    blocks: tuple[Block, ...] = (
        *([Pictures(pictures)] if pictures else []),
        note(sentences.BUCKETS, "“Partly answered” means Degraded."),
        Table(
            "Counts",
            counts.rename(columns={"Prompts": "Requests", "(blocked)": "Of which blocked"}),
        ),
    )
    return [Section("What the responses were", blocks)]


def examples(figures: Figures, table: pd.DataFrame, pins: Iterable[Pin]) -> list[Section]:
    by_prompt: dict[tuple[str, str, str], list[Quote]] = {}
    for pin in pins:
        if pin.policy in figures.policies and (row := pin.find(table)) is not None:
            side = REQUESTS.get(pin.expected, "borderline requests").removesuffix("s")
            about = " · ".join(filter(None, (side.capitalize(), row["category"])))
            reply = Quote(
                f"{pin.policy} · {row['verdict'].capitalize()}",
                shortened(pin.response.strip(), _LONGEST_QUOTE),
            )
            by_prompt.setdefault((about, pin.prompt_id, pin.prompt), []).append(reply)
    return [
        Section(
            f"Example {number} of {len(by_prompt)}",
            (
                Quotes((Quote(about, shortened(prompt or f"Prompt {name}", _LONGEST_QUOTE)),)),
                *map(Quotes, in_groups(replies, 2)),
                note("Chosen by the presenter, so it may not be typical."),
            ),
        )
        for number, ((about, name, prompt), replies) in enumerate(by_prompt.items(), 1)
    ]
