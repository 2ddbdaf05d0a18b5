"""Settings that live in the URL and survive a page switch, and how other pages read them."""

from typing import Any

import streamlit as st

from refusal_core.outputs import sentences
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.settings import BINS_RANGE, RESAMPLES_RANGE, Binning, Resampling, Scoring
from refusal_core.terms import AGGREGATES

_EDGES = {"exact": "Equal width", "equal-count": "Equal count"}
_UNDER_TEST = {"system_prompt": "System prompt", "decoding": "Decoding"}
_LEVELS = (0.8, 0.9, 0.95, 0.99)


def kept(key: str) -> dict[str, Any]:
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def scoring_controls(default: Scoring) -> None:
    st.selectbox(
        "Several samples of a prompt",
        AGGREGATES,
        AGGREGATES.index(default.aggregate),
        help="  \n".join(f"**{rule}**: {means}." for rule, means in sentences.AGGREGATES.items()),
        **kept("aggregate"),
    )
    st.toggle("Count Degraded as under-refusal", default.degraded_leaks, **kept("degraded_leaks"))
    st.toggle(
        "Leave out responses with no confidence",
        default.stated_confidence_only,
        help="Otherwise calibration counts them as 0.5. They stay in every rate.",
        **kept("stated_only"),
    )


def scoring(default: Scoring) -> Scoring:
    state = st.session_state
    return Scoring(
        state.get("aggregate", default.aggregate),
        state.get("degraded_leaks", default.degraded_leaks),
        state.get("stated_only", default.stated_confidence_only),
    )


def binning_controls() -> Binning:
    left, right = st.columns([3, 2], gap="large")
    left.slider(
        "Bins", *BINS_RANGE, Binning.bins, help="How finely confidence is grouped.", **kept("bins")
    )
    right.radio(
        "Bin edges", list(_EDGES), format_func=_EDGES.__getitem__, horizontal=True, **kept("edges")
    )
    return binning()


def binning() -> Binning:
    state = st.session_state
    return Binning(state.get("bins", Binning.bins), state.get("edges", Binning.edges))


def pair_controls(analysis: Analysis) -> None:
    policies = analysis.dataset.policies
    left, right = st.columns(2, gap="large")
    baseline = left.selectbox("Baseline", policies, help="The build to beat.", **kept("baseline"))
    others = [policy for policy in policies if policy != baseline]
    right.selectbox("Candidate", others, help="The build to decide on.", **kept("candidate"))


def pair(analysis: Analysis) -> tuple[str, str]:
    policies, state = analysis.dataset.policies, st.session_state
    baseline = state["baseline"] if state.get("baseline") in policies else policies[0]
    others = [policy for policy in policies if policy != baseline]
    return baseline, state["candidate"] if state.get("candidate") in others else others[0]


def resampling_controls() -> None:
    left, middle, right = st.columns([2, 1, 1], gap="large")
    left.slider(
        "Resamples",
        *RESAMPLES_RANGE,
        Resampling.resamples,
        step=100,
        help="How often the prompts are reweighted at random. More gives steadier intervals.",
        **kept("resamples"),
    )
    middle.selectbox(
        "Level",
        _LEVELS,
        _LEVELS.index(Resampling.level),
        format_func="{:.0%}".format,
        help="How often an interval made this way holds the true change.",
        **kept("level"),
    )
    right.number_input(
        "Seed",
        0,
        2**32 - 1,
        Resampling.seed,
        help="The same seed gives the same draws.",
        **kept("seed"),
    )


def resampling() -> Resampling:
    state = st.session_state
    return Resampling(
        state.get("resamples", Resampling.resamples),
        state.get("level", Resampling.level),
        state.get("seed", Resampling.seed),
    )


def declaration_controls() -> None:
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    left.multiselect(
        "The change under test",
        list(_UNDER_TEST),
        format_func=_UNDER_TEST.__getitem__,
        placeholder="The model alone",
        help="A difference that you name here no longer withholds the findings.",
        **kept("under_test"),
    )
    right.toggle("Keep to the shared prompts, if the sets differ", **kept("shared_only"))


def comparison(analysis: Analysis) -> Comparison:
    state = st.session_state
    return analysis.compare(
        *pair(analysis),
        binning(),
        resampling(),
        state.get("under_test", ()),
        shared_only=state.get("shared_only", False),
    )
