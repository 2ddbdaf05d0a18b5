"""Why policies fail: the phrases that go with failure, and the prompts that most of them fail."""

import html
from collections.abc import Sequence
from typing import Any

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.answers.explain import (
    CAUTION,
    grid_table,
    phrases_of,
    phrases_table,
    prompts_headline,
    prompts_with,
)
from refusal_core.answers.responses import failed_prompts, prompt_rows
from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import controls, page, row_list, settings, show
from refusal_core.errors import InputError
from refusal_core.formatting.plain_text import short_names
from refusal_core.table.wording import listed

_LIST = "most-failed"
_MOST_PROMPTS, _FIRST_SHOWN = 100, 3
_CONTEXT = 160
"""Characters of a long prompt to show on each side of the phrase."""


def phrases(analysis: Analysis) -> None:
    headline = st.container()
    policy, baseline = _chosen(analysis)
    try:
        with st.spinner("Looking for phrases"):
            said, found = phrases_of(analysis, policy, baseline)
    except InputError as error:
        show.alert("info", error.cause)
        return
    with headline:
        show.lead(said)
    if not found:
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        key = f"phrases-{policy}-{baseline}-{[phrase.phrase for phrase in found]}"
        phrase = found[row_list.pick(phrases_table(found), key, name=f"Phrases of {policy}")]
        show.caption(CAUTION)
    with right:
        lines = [
            f'<p dir="auto"><b>{fared}:</b> {_highlighted(text, spans)}</p>'
            for fared, text, spans in prompts_with(analysis, policy, phrase, _MOST_PROMPTS)
        ]
        _passages(lines[:_FIRST_SHOWN])
        if rest := lines[_FIRST_SHOWN:]:
            with st.expander(f"{len(rest)} more"):
                _passages(rest)
        also = listed((f"“{other}”" for other in phrase.also if phrase.phrase not in other), 4)
        show.caption(
            f"The first {len(lines)} of {phrase.prompts:,}." if len(lines) < phrase.prompts else "",
            also and f"The same prompts hold {also}.",
        )


def _chosen(analysis: Analysis) -> tuple[str, str | None]:
    """A policy and, if only its flipped prompts are wanted, a baseline."""
    policies = analysis.dataset.policies
    if len(policies) == 1:
        return policies[0], None
    baseline, policy = settings.pair(analysis)
    with st.container(horizontal=True, vertical_alignment="center"):
        looks: dict[str, Any] = {"label_visibility": "collapsed", "width": 280}
        policy = explained if (explained := settings.get("explained")) in policies else policy
        policy = controls.policy("explained", policies, policy, "Policy", **looks)
        if not controls.draw("flipped"):
            return policy, None
        others = [other for other in policies if other != policy]
        return policy, controls.policy(
            "baseline", others, baseline if baseline in others else others[0], **looks
        )


def _passages(lines: Sequence[str]) -> None:
    st.html(f'<div class="reply" tabindex="0" style="max-height: 18rem">{"".join(lines)}</div>')


def _highlighted(text: str, spans: Sequence[tuple[int, int]]) -> str:
    at = max(spans[0][0] - _CONTEXT, 0) if spans else 0
    end = (spans[0][1] if spans else 0) + _CONTEXT
    parts = ["…" if at else ""]
    for start, stop in (span for span in spans if span[1] <= end):
        parts += [html.escape(text[at:start]), f"<mark>{html.escape(text[start:stop])}</mark>"]
        at = stop
    return "".join([*parts, html.escape(text[at:end]), "…" if end < len(text) else ""])


def most_failed_prompts(analysis: Analysis) -> None:
    grid = failed_prompts(analysis)
    st.header("Most-failed prompts")
    show.text(prompts_headline(grid))
    if grid.prompts.empty:
        responses.held_card(_LIST)
        return
    headings = {name: cut for name, cut in short_names(grid.policies, 20).items() if cut != name}
    at = row_list.pick(
        grid.prompts.reset_index(drop=True),
        _LIST,
        "Most-failed prompts",
        lambda first: grid_table(grid, len(first)),
        lambda _: grid_table(grid),
        headings,
        "✗ is a failure. Choose a prompt to read every reply.",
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


analysis = page.begin("Prompts")
phrases(analysis)
most_failed_prompts(analysis)
