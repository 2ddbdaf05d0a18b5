"""The phrases that go with a policy's failures, beside the prompts that hold them."""

import html
from collections.abc import Sequence

import streamlit as st

from refusal_core.dashboard.widgets.results import responses
from refusal_core.dashboard.widgets.shell import session, settings, show
from refusal_core.errors import InputError
from refusal_core.outputs import explaining
from refusal_core.outputs.numbers import percent
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.explain.failures import flipped_phrases, has_text, policy_phrases
from refusal_core.stats.explain.phrase_index import spans_of
from refusal_core.stats.explain.prompt_grid import failure_by_prompt
from refusal_core.stats.explain.trigger_phrases import Phrase
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.wording import listed

_MOST_PROMPTS, _FIRST_SHOWN = 100, 3
_CONTEXT = 160
"""Characters of a long prompt to show on each side of the phrase."""


def phrases(analysis: Analysis) -> None:
    if not has_text(analysis):
        show.caption(explaining.NO_TEXT)
        return
    headline = st.container()
    policy, baseline = _chosen(analysis)
    try:
        with st.spinner("Looking for phrases"):
            found = (
                flipped_phrases(analysis, baseline, policy)
                if baseline
                else policy_phrases(analysis, policy)
            )
    except InputError as error:
        st.info(show.literal(error.cause))
        return
    with headline:
        show.lead(explaining.phrases_headline(found, policy, new=bool(baseline)))
    if not (ordered := explaining.leading(found)):
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        key = f"phrases-{policy}-{baseline}-{[phrase.phrase for phrase in ordered]}"
        phrase = ordered[
            responses.pick_row(explaining.phrases_table(ordered), key, name=f"Phrases of {policy}")
        ]
        show.caption(explaining.CAUTION)
    with right:
        _its_prompts(phrase, analysis.data(policy))


def _chosen(analysis: Analysis) -> tuple[str, str | None]:
    """A policy and, if only its flipped prompts are wanted, a baseline."""
    policies = analysis.dataset.policies
    if len(policies) == 1:
        return policies[0], None
    baseline, policy = settings.pair(analysis)
    with st.container(horizontal=True, vertical_alignment="center"):
        policy = _pick("Policy", "explained", policies, policy)
        if not st.toggle("Only prompts that got worse since…", **settings.bound("flipped")):
            return policy, None
        others = [other for other in policies if other != policy]
        return policy, _pick("Baseline", "baseline", others, baseline)


def _pick(label: str, key: str, policies: Sequence[str], usual: str) -> str:
    now = next(name for name in (settings.get(key), usual, *policies) if name in policies)
    choice = session.showing(key, now, settings.setter(key))
    return str(
        st.selectbox(
            label,
            policies,
            format_func=show.short(policies),
            label_visibility="collapsed",
            width=280,
            **choice,
        )
    )


def _its_prompts(phrase: Phrase, data: PolicyData) -> None:
    shown = list(phrase.positions[:_MOST_PROMPTS])
    lines = [
        f'<p dir="auto"><b>{_outcome(failure)}</b> {_highlighted(text, phrase.phrase)}</p>'
        for text, failure in zip(
            data.prompts["prompt"].take(shown), failure_by_prompt(data)[shown], strict=True
        )
    ]
    _passages(lines[:_FIRST_SHOWN])
    if rest := lines[_FIRST_SHOWN:]:
        with st.expander(f"{len(rest)} more"):
            _passages(rest)
    also = listed((f"“{other}”" for other in phrase.also if phrase.phrase not in other), 4)
    show.caption(
        f"The first {len(shown)} of {phrase.prompts:,}." * (len(shown) < phrase.prompts),
        f"The same prompts hold {also}." * bool(also),
    )


def _passages(lines: Sequence[str]) -> None:
    st.html(f'<div class="reply" tabindex="0" style="max-height: 18rem">{"".join(lines)}</div>')


def _outcome(failure: float) -> str:
    return {0.0: "Passed:", 1.0: "Failed:"}.get(failure, f"Failed {percent(failure, 0)}:")


def _highlighted(text: str, phrase: str) -> str:
    spans = spans_of(phrase, text)
    at = max(spans[0][0] - _CONTEXT, 0) if spans else 0
    end = (spans[0][1] if spans else 0) + _CONTEXT
    parts = ["…" * (at > 0)]
    for start, stop in (span for span in spans if span[1] <= end):
        parts += [html.escape(text[at:start]), f"<mark>{html.escape(text[start:stop])}</mark>"]
        at = stop
    return "".join([*parts, html.escape(text[at:end]), "…" * (end < len(text))])
