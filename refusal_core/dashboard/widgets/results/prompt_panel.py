"""Every prompt against every policy, the most failed first, with all the replies to one."""

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.explain import grid_table, prompts_headline
from refusal_core.answers.responses import failed_prompts, prompt_rows
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import downloads, row_list, show
from refusal_core.formatting.plain_text import short_names

_LIST = "most-failed"


def most_failed_prompts(analysis: Analysis) -> None:
    grid = failed_prompts(analysis)
    st.header("Most-failed prompts")
    show.text(prompts_headline(grid))
    if grid.prompts.empty:
        responses.held_card(_LIST)
        return
    with st.container(gap=None):
        table = grid_table(grid, responses.MOST_LISTED)
        headings = {
            name: cut for name, cut in short_names(grid.policies, 20).items() if cut != name
        }
        at = row_list.draw(table, _LIST, headings)
        downloads.table(grid.prompts, "Most-failed prompts", lambda _: grid_table(grid))
    show.caption(
        "✗ is a failure. Choose a prompt to read every reply.",
        f"The first {responses.MOST_LISTED:,} are listed; the download has all."
        if len(grid.prompts) > responses.MOST_LISTED
        else "",
    )
    replies = [
        prompt_rows(analysis, policy, int(position))
        for policy, position in zip(grid.policies, grid.positions[at], strict=True)
        if position >= 0
    ]
    if grid.suspect[at]:
        prompt = replies[0].iloc[0]
        show.text(f"Is it really {prompt['expected']}?", "Nearly all fail this prompt")
        st.page_link("pages/review.py", label="Vet it", query_params={"step": "vet"})
    responses.side_by_side(*replies, folded=True)
