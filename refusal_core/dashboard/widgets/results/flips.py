"""The prompts whose outcome changed between two policies."""

import streamlit as st

from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import show
from refusal_core.outputs import tables
from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.row_search import prompt_rows
from refusal_core.table.wording import count


def flips(pair: PolicyPair) -> None:
    if not pair.pairing.paired:
        return
    st.header("Prompts that flipped")
    flipped = pair.flips
    worse = int((flipped["change"] > 0).sum())
    show.caption(
        f"The candidate did worse on {count(worse, 'prompt')}",
        f"and better on {len(flipped) - worse:,}.",
        "" if flipped.empty else "Choose one to read both responses.",
    )
    key = f"flips-{pair.baseline.name}-{pair.candidate.name}"
    if flipped.empty:
        responses.held_card(key)
        return
    chosen = flipped.iloc[responses.pick_prompt(flipped, tables.flips, key, "Flipped prompts")]
    old = prompt_rows(pair.baseline, chosen["in_baseline"])
    new = prompt_rows(pair.candidate, chosen["in_candidate"])
    responses.side_by_side(old, new, folded=True)
