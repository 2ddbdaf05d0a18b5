"""The sections of the Compare page."""

from collections.abc import Iterator
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from refusal_core.answers.asking import Analysis
from refusal_core.answers.blocks import Text, Tone
from refusal_core.answers.compare.answer import MOST_CATEGORIES_DRAWN, Comparison
from refusal_core.answers.responses import flipped_prompts, flips_table, prompt_rows
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import show
from refusal_core.formatting.names import column_label, name_of

_CHART_KEY = (
    "The bars are the changes that the data could support. Below them are the observed change and "
    "its interval, and the grey band is any noise floor. A clear change rules out zero and exceeds "
    "the floor."
)
_BADGES: dict[Tone, str] = {
    "good": ":blue-badge[:material/check: {}]",
    "bad": ":orange-badge[:material/warning: {}]",
    "mixed": ":violet-badge[:material/help: {}]",
    "neutral": ":gray-badge[{}]",
}


def _cells(across: int, gap: Any = "small") -> Iterator[DeltaGenerator]:
    while True:
        yield from st.columns(across, gap=gap)


def figures(comparison: Comparison, group: str) -> None:
    panels = comparison.panels(group)
    across = 2 if len(panels) == 4 else max(min(len(panels), 3), 2)
    for panel, column in zip(panels, _cells(across), strict=False):
        with column.container(border=True, height="stretch", gap="xsmall"):
            badge = _BADGES[panel.mark.tone].format(panel.mark.word)
            st.markdown(f"**{panel.label}** {badge}", help=f"{panel.meaning} {_CHART_KEY}")
            show.chart(panel.chart, f"Change in {panel.label}")
            show.text(panel.sentence)
    show.blocks(comparison.unmeasured(group))


def categories(comparison: Comparison) -> None:
    if not (charts := comparison.category_charts()):
        return
    st.header(
        show.literal(f"By {column_label(comparison.options.by)}"),
        help="The intervals are widened for testing them all at once, so that none stands out by "
        "luck. A filled diamond is a clear change, and the grey band is any noise floor.",
    )
    if any(
        len(found) > MOST_CATEGORIES_DRAWN for found in comparison.figures.per_category.values()
    ):
        show.caption(f"The worst {MOST_CATEGORIES_DRAWN} are drawn, and the tables have all.")
    for (metric, chart), column in zip(charts.items(), _cells(2, "large"), strict=False):
        with column:
            st.subheader(name_of(metric).capitalize(), anchor=False)
            show.chart(chart, f"Change in {name_of(metric)} by category")
    if fold := show.fold("The categories as tables", "category-tables"):
        with fold:
            for table in comparison.category_tables():
                show.blocks(Text(table.name), table)


def flips(analysis: Analysis, comparison: Comparison) -> None:
    if not comparison.figures.pairing.paired:
        return
    old, new = (result.policy for result in comparison.results)
    said, flipped = flipped_prompts(analysis, old, new)
    st.header("Prompts that flipped")
    show.caption(said, "" if flipped.empty else "Choose one to read both responses.")
    key = f"flips-{old}-{new}"
    if flipped.empty:
        responses.held_card(key)
        return
    chosen = flipped.iloc[responses.pick_prompt(flipped, flips_table, key, "Flipped prompts")]
    responses.side_by_side(
        prompt_rows(analysis, old, chosen["in_baseline"]),
        prompt_rows(analysis, new, chosen["in_candidate"]),
        folded=True,
    )
