"""Settings that live in the URL and survive a page switch, and how other pages read them."""

from collections.abc import Container, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from refusal_core.dashboard.workspace import LAUNCH
from refusal_core.outputs import sentences
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.parameters import (
    BINS_RANGE,
    RESAMPLES_RANGE,
    Binning,
    ComparisonOptions,
    Resampling,
    Scoring,
)
from refusal_core.table.terms import AGGREGATES

_EDGES = {"exact": "Equal width", "equal-count": "Equal count"}
_UNDER_TEST = {"system_prompt": "System prompt", "decoding": "Decoding"}
_LEVELS = (0.8, 0.9, 0.95, 0.99)


def _shared() -> dict[str, tuple[Any, Container[Any]]]:
    """For each setting that several pages use: its default, and what a link may set it to."""
    return {
        "aggregate": (LAUNCH.scoring.aggregate, AGGREGATES),
        "degraded_leaks": (LAUNCH.scoring.degraded_leaks, (False, True)),
        "stated_only": (LAUNCH.scoring.stated_confidence_only, (False, True)),
        "bins": (Binning.bins, range(BINS_RANGE[0], BINS_RANGE[1] + 1)),
        "edges": (Binning.edges, tuple(_EDGES)),
        "resamples": (Resampling.resamples, range(RESAMPLES_RANGE[0], RESAMPLES_RANGE[1] + 1)),
        "level": (Resampling.level, _LEVELS),
        "seed": (Resampling.seed, range(2**32)),
        "under_test": ([], tuple(_UNDER_TEST)),
        "shared_only": (False, (True,)),
        "one_candidate": (False, (True,)),
    }


def url_bound(key: str) -> dict[str, Any]:
    """For a widget that only one place draws."""
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def carry(policies: Sequence[str]) -> None:
    """Keep the shared settings in the session and in the URL, whichever page is open.

    Streamlit's own binding drops a setting from the URL of a page that does not draw it, and
    resets it for a moment between two pages that both do.
    """
    state, settings = st.session_state, _shared()
    if len(policies) > 1:
        settings["baseline"] = (policies[0], policies)
        baseline = _settled("baseline", *settings["baseline"])
        others = [policy for policy in policies if policy != baseline]
        settings["candidate"] = (others[0], others)
    for key, (default, allowed) in settings.items():
        # Assigning a widget's value to itself is what keeps it while the widget is not drawn.
        value = state[key] = _settled(key, default, allowed)
        texts = [] if value == default else value if isinstance(value, list) else [str(value)]
        if texts != st.query_params.get_all(key):
            if texts:
                st.query_params[key] = texts
            else:
                del st.query_params[key]


def _settled(key: str, default: Any, allowed: Container[Any]) -> Any:
    """The session's value; at first, the link's. The default, in place of one not allowed."""
    linked = st.query_params.get_all(key)
    if isinstance(default, list):
        return [each for each in st.session_state.get(key, linked) if each in allowed]
    value = st.session_state.get(key, default)
    if key not in st.session_state and linked:
        with suppress(ValidationError):
            value = TypeAdapter(type(default)).validate_python(linked[-1])
    return value if value in allowed else default


def scoring_controls() -> None:
    st.selectbox(
        "Several samples of a prompt",
        AGGREGATES,
        help="  \n".join(f"**{rule}**: {means}." for rule, means in sentences.AGGREGATES.items()),
        key="aggregate",
    )
    st.toggle("Count Degraded as under-refusal", key="degraded_leaks")
    st.toggle(
        "Leave out responses with no confidence",
        help="Otherwise calibration counts them as 0.5. They stay in every rate.",
        key="stated_only",
    )


def scoring() -> Scoring:
    return Scoring(*_chosen("aggregate", "degraded_leaks", "stated_only"))


def _chosen(*keys: str) -> list[Any]:
    return [st.session_state.get(key, _shared()[key][0]) for key in keys]


def binning_controls() -> Binning:
    left, right = st.columns([3, 2], gap="large")
    left.slider("Bins", *BINS_RANGE, help="How finely confidence is grouped.", key="bins")
    right.radio(
        "Bin edges", list(_EDGES), format_func=_EDGES.__getitem__, horizontal=True, key="edges"
    )
    return binning()


def binning() -> Binning:
    return Binning(*_chosen("bins", "edges"))


def pair_controls(analysis: Analysis) -> None:
    policies = analysis.dataset.policies
    left, right = st.columns(2, gap="large")
    baseline = left.selectbox("Baseline", policies, help="The build to beat.", key="baseline")
    others = [policy for policy in policies if policy != baseline]
    right.selectbox("Candidate", others, help="The build to decide on.", key="candidate")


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
        step=100,
        help="How often the prompts are reweighted at random. More gives steadier intervals.",
        key="resamples",
    )
    middle.selectbox(
        "Level",
        _LEVELS,
        format_func="{:.0%}".format,
        help="How often an interval made this way holds the true change.",
        key="level",
    )
    right.number_input(
        "Seed",
        0,
        2**32 - 1,
        help="The same seed gives the same draws.",
        key="seed",
    )


def resampling() -> Resampling:
    return Resampling(*_chosen("resamples", "level", "seed"))


def declaration_controls() -> None:
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    left.multiselect(
        "The change under test",
        list(_UNDER_TEST),
        format_func=_UNDER_TEST.__getitem__,
        placeholder="The model alone",
        help="A difference that you name here no longer withholds the findings.",
        key="under_test",
    )
    right.toggle("Keep to the shared prompts, if the sets differ", key="shared_only")


def comparison_options(analysis: Analysis) -> ComparisonOptions:
    baseline, candidate = pair(analysis) if len(analysis.dataset.policies) > 1 else (None, None)
    under_test, shared_only = _chosen("under_test", "shared_only")
    return ComparisonOptions(
        baseline, candidate, binning(), resampling(), tuple(under_test), shared_only
    )


def comparison(analysis: Analysis) -> Comparison:
    return analysis.compare(comparison_options(analysis))
