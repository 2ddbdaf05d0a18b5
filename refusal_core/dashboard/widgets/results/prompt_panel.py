"""Every prompt against every policy, the most failed first, with all the replies to one."""

import streamlit as st

from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import downloads, row_list, show
from refusal_core.outputs import explaining
from refusal_core.outputs.plain_text import short_names
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.explain.failures import most_failed
from refusal_core.stats.row_search import prompt_rows

_LIST = "most-failed"


def most_failed_prompts(analysis: Analysis) -> None:
    grid = most_failed(analysis, analysis.dataset.policies)
    st.header("Most-failed prompts")
    show.text(explaining.prompts_headline(grid))
    if grid.prompts.empty:
        responses.held_card(_LIST)
        return
    with st.container(gap=None):
        table = explaining.grid_table(grid, responses.MOST_LISTED)
        headings = {
            name: cut for name, cut in short_names(grid.policies, 20).items() if cut != name
        }
        at = row_list.draw(table, _LIST, headings)
        downloads.table(grid.prompts, "Most-failed prompts", lambda _: explaining.grid_table(grid))
    show.caption(
        "✗ is a failure. Choose a prompt to read every reply.",
        f"The first {responses.MOST_LISTED:,} are listed; the download has all."
        * (len(grid.prompts) > responses.MOST_LISTED),
    )
    replies = [
        prompt_rows(analysis.data(policy), int(position))
        for policy, position in zip(grid.policies, grid.positions[at], strict=True)
        if position >= 0
    ]
    if grid.suspect[at]:
        prompt = replies[0].iloc[0]
        show.text(f"Is it really {prompt['expected']}?", "Nearly all fail this prompt")
        st.page_link("pages/review.py", label="Vet it", query_params={"step": "vet"})
    responses.side_by_side(*replies, folded=True)
