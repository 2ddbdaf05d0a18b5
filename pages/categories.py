"""Where each policy fails."""

from functools import partial

import streamlit as st

from refusal_core.answers.blocks import warning
from refusal_core.answers.categories import Categories
from refusal_core.answers.compare.several import AgainstBaseline
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.responses import cell_rows
from refusal_core.charts.heatmap import CELL
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, filter_bar, page, session, settings, show
from refusal_core.errors import InputError

analysis = page.begin("Categories")
categories, policies = Categories(page.ask(Evaluation, analysis)), analysis.dataset.policies
if not categories.metrics:
    if filter_bar.offer_groups("These prompts have no categories. Group them by:"):
        st.stop()
    page.stop_with_hint(
        "These prompts have no categories. Add a category column, or say which one it is."
    )

headline = st.container()
with st.container(horizontal=True, vertical_alignment="center"):
    if changes := len(policies) > 1 and controls.draw("changes"):
        controls.policy(
            "baseline",
            policies,
            settings.pair(analysis)[0],
            label_visibility="collapsed",
            width=280,
        )
try:
    with st.spinner("Comparing"):
        if changes:
            categories = Categories(categories.evaluation, page.ask(AgainstBaseline, analysis))
except InputError as error:
    show.blocks(warning(error.cause, "Filter to fewer policies."))
with headline:
    show.blocks(*categories.opening())

for metric in categories.metrics:
    draw = partial(categories.heatmaps, metric)
    drawn = draw() if categories.against else session.remembered(metric, analysis, draw)
    st.subheader(show.literal(drawn.title), anchor=False, help=drawn.meaning)
    if not drawn.charts:
        show.caption("No slice has been scored for both the baseline and another policy.")
    for number, chart in enumerate(drawn.charts, 1):
        cell = show.chart(chart, f"{drawn.title} {number}", CELL)
        show.caption(drawn.key, "Click a cell to read its responses.")
        if cell and cell["Policy"] in policies:
            st.subheader(show.literal(f"{cell['Policy']}, {cell['Category']}"), anchor=False)
            responses.browse(
                cell_rows(analysis, cell["Policy"], drawn.side, cell["Category"]),
                f"cell-{metric}-{cell}",
            )
    if fold := show.fold("Which could be the weakest", f"ranking-{metric}"):
        with fold:
            sliced = [r.policy for r in categories.evaluation.figures if r.per_category[metric]]
            policy = st.selectbox("Policy", sliced, key=f"ranked-{metric}")
            show.blocks(*categories.could_be_weakest(policy, metric))
