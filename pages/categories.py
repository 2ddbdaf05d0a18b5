"""Where each policy fails."""

import streamlit as st

from refusal_core.charts.heatmap import CELL, heatmaps
from refusal_core.dashboard.widgets import page, responses, settings, show
from refusal_core.outputs import sentences, tables
from refusal_core.stats.browsing import cell_rows
from refusal_core.stats.metrics import METRICS, SIDES

analysis = page.begin("Categories")
results = analysis.evaluate(settings.binning()).policies
if not any(result.per_category[metric] for result in results for metric in SIDES):
    page.stop_with_hint(
        "These prompts have no categories. Add a category column, or say which one it is."
    )

show.caption(
    "Each cell gives the rate, then failed prompts out of those scored. The outline marks a "
    "policy's weakest link: ★ if it stands out from the rest, ☆ if it could be chance. "
    "Click a cell to list its responses.",
    "A prompt that failed in only some of its responses counts in part."
    if any(result.runs > 1 or result.has_samples for result in results)
    else "",
)
for metric, side in SIDES.items():
    label = METRICS[metric].label
    st.header(label)
    show.caption(sentences.meaning(metric, analysis.scoring))
    charts = heatmaps(results, metric, clickable=True)
    if not charts:
        show.text(f"There are no scored {side} prompts with a category.")
        continue
    for number, chart in enumerate(charts, 1):
        cell = show.clickable_chart(chart, f"{label} by category {number}", CELL)
        if cell and cell["Policy"] in analysis.dataset.policies:
            st.subheader(show.literal(f"{cell['Policy']}, {cell['Category']}"), anchor=False)
            rows = cell_rows(analysis.data(cell["Policy"]), side, cell["Category"])
            responses.browse(rows, f"cell-{metric}-{cell}")
    show.table(tables.weakest_links(results, metric), f"Weakest links for {label.lower()}")
    ranking = st.expander(
        "Which categories could be the weakest", key=f"ranking-{metric}", on_change="rerun"
    )
    if ranking.open:
        with ranking:
            result = st.selectbox(
                "Policy", results, format_func=lambda r: r.policy, key=f"ranked-{metric}"
            )
            show.table(tables.suspects(result, metric), f"{label} of {result.policy} by category")
            show.caption(
                "Some category always comes first, even when all are equal, so the chance of "
                "being worst is a ranking and not a finding."
            )
