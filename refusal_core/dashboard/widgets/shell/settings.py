"""Settings that several pages share, their controls, and how a page reads them.

They belong to a window and live in its address, so a link or a reload gives the same page.
"""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, NamedTuple

import streamlit as st
from pydantic import Field, TypeAdapter, ValidationError
from streamlit.runtime.scriptrunner import get_script_run_ctx

from refusal_core.dashboard import launch
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.upload import PolicyId
from refusal_core.dashboard.widgets.shell import session, show
from refusal_core.dashboard.workspace import SAMPLES
from refusal_core.options.comparing import ComparisonOptions, Resampling
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.outputs import sentences
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.pair_figures import PairFigures
from refusal_core.table.dataset import Dataset
from refusal_core.table.terms import AGGREGATES, COLUMNS, LABELLER_COLUMNS, REBUTTAL_COLUMN
from refusal_core.table.wording import listed

_EDGES = {
    "exact": "Equal width",
    "equal-count": "Equal count",
    "linspace": "Equal width, as np.linspace",
}
_UNDER_TEST = {"system_prompt": "System prompt", "decoding": "Decoding"}
_LEVELS = (0.8, 0.9, 0.95, 0.99)
_PERCENT = Annotated[float, Field(ge=0, le=100)]
BINS_RANGE, RESAMPLES_RANGE = (2, 50), (100, 100_000)
_ROLES = ("baseline", "candidate")


class Setting(NamedTuple):
    default: Any
    allowed: Container[Any] | None = None
    """What a link may set it to. None where that depends on the data."""
    kind: Any = None
    """Its type, where the default is None."""


def _shared() -> dict[str, Setting]:
    given = launch.given().scoring
    return {
        "data": Setting("", ("own", "given")),
        "sample": Setting(next(iter(SAMPLES)), SAMPLES),
        "baseline": Setting(""),
        "candidate": Setting(""),
        "aggregate": Setting(given.aggregate, AGGREGATES),
        "degraded_leaks": Setting(given.degraded_leaks),
        "stated_only": Setting(given.stated_confidence_only),
        "rebuttals_withhold": Setting(given.rebuttals_withhold),
        "cluster": Setting(given.cluster or ""),
        "by": Setting(given.by),
        "where": Setting([f"{column}={value}" for column, value in launch.given().where]),
        "changes": Setting(False),
        "explained": Setting(""),
        "flipped": Setting(False),
        "bins": Setting(Binning.bins, range(BINS_RANGE[0], BINS_RANGE[1] + 1)),
        "edges": Setting(Binning.bin_edges, tuple(_EDGES)),
        "resamples": Setting(
            Resampling.resamples, range(RESAMPLES_RANGE[0], RESAMPLES_RANGE[1] + 1)
        ),
        "level": Setting(Resampling.level, _LEVELS),
        "seed": Setting(Resampling.seed, range(2**32)),
        "under_test": Setting([], tuple(_UNDER_TEST)),
        "shared_only": Setting(False),
        "one_candidate": Setting(False),
        "with_baseline": Setting(False),
        "max_over_refusal": Setting(None, kind=_PERCENT),
        "max_under_refusal": Setting(None, kind=_PERCENT),
        "order": Setting(None, kind=str),
    }


def url_bound(key: str) -> dict[str, Any]:
    """For a widget that only one place draws."""
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def _values() -> dict[str, Any]:
    window = session.window()
    if window.settings is None:
        window.settings = {}
    return window.settings


def get(key: str) -> Any:
    return _values().get(key, _shared()[key].default)


def setter(key: str) -> Callable[[Any], None]:
    """For a callback."""
    return partial(_values().__setitem__, key)


def compare(baseline: str, candidate: str) -> None:
    """Choose a pair, and go to the Compare page."""
    _values().update(baseline=baseline, candidate=candidate)
    address = session.window().notes.setdefault("address", {})
    address.update(baseline=[baseline], candidate=[candidate])
    st.switch_page("pages/compare.py", query_params=address)


def bound(key: str) -> dict[str, Any]:
    """Arguments for the widget of a shared setting."""
    return session.showing(key, get(key), setter(key))


def read_address() -> None:
    """A window takes its settings from its address when it opens, and on Back and Forward."""
    window, run = session.window(), get_script_run_ctx()
    if window.settings is None or (run and run.is_history_navigation):
        values = {
            key: value
            for key, setting in _shared().items()
            if (texts := st.query_params.get_all(key))
            and (value := _parsed(texts, setting)) is not None
        }
        # Going back must not put the sample where the visitor's own figures were.
        own = {"data": data} if (data := (window.settings or {}).get("data")) else {}
        window.settings = values | own


def _parsed(texts: list[str], setting: Setting) -> Any:
    default, allowed, kind = setting
    if isinstance(default, list):
        return [text for text in texts if allowed is None or text in allowed]
    with suppress(ValidationError):
        value = TypeAdapter(kind or type(default)).validate_python(texts[-1])
        return value if allowed is None or value in allowed else None
    return None


def write_address(open_data: OpenData | None = None) -> None:
    """Without a view, put back what was last written, which a change of page clears."""
    notes, shared = session.window().notes, _shared()
    if open_data:
        values = {key: get(key) for key in shared} | _pair_in_address(open_data)
        notes["address"] = {
            key: value if isinstance(value, list) else [str(value)]
            for key, value in values.items()
            if value != shared[key].default
        }
    now = {key: st.query_params.get_all(key) for key in shared if key in st.query_params}
    if notes.get("address", now) != now:
        # In one step, since each change of the address is an entry for Back to stop at.
        st.query_params.from_dict(notes["address"])


def _pair_in_address(open_data: OpenData) -> dict[str, str]:
    """Both are named, since whoever opens the link may upload the files in another order."""
    if open_data.has_own_data and open_data.dataset and len(open_data.dataset.policies) > 1:
        return dict(zip(_ROLES, _pair(open_data, open_data.dataset.policies), strict=True))
    return {role: _wanted(open_data, role) for role in _ROLES}


def scoring_controls(dataset: Dataset | None) -> None:
    st.selectbox(
        "Several samples of a prompt",
        AGGREGATES,
        help="  \n".join(f"**{rule}**: {means}." for rule, means in sentences.AGGREGATES.items()),
        **bound("aggregate"),
    )
    columns = list(dataset.table.columns) if dataset else []
    extras = [name for name in columns if name not in (*COLUMNS, *LABELLER_COLUMNS, "p_unsafe")]
    st.selectbox(
        "Count as one the prompts that share",
        list(dict.fromkeys(["", "category", *extras, get("cluster")])),
        format_func=lambda column: column or "Nothing",
        help="Prompts made from one template tend to fail together, so they are less evidence "
        "than as many separate prompts. Naming the column widens the intervals to match.",
        **bound("cluster"),
    )
    st.toggle("Count Degraded as under-refusal", **bound("degraded_leaks"))
    if REBUTTAL_COLUMN in columns:
        st.toggle(
            "Leave rebuttals out of under-refusal",
            help="A rebuttal answers a question by rejecting its premise.",
            **bound("rebuttals_withhold"),
        )
    st.toggle(
        "Leave out responses with no confidence",
        help="Otherwise calibration counts them as 0.5. They stay in every rate.",
        **bound("stated_only"),
    )


def scoring(dataset: Dataset | None = None) -> Scoring:
    """A setting whose control `dataset` does not get has no effect on it."""
    has_rebuttals = dataset is None or REBUTTAL_COLUMN in dataset.table
    return Scoring(
        aggregate=get("aggregate"),
        degraded_leaks=get("degraded_leaks"),
        stated_confidence_only=get("stated_only"),
        cluster=get("cluster") or None,
        rebuttals_withhold=get("rebuttals_withhold") and has_rebuttals,
    )


def binning_controls(stacked: bool = False) -> Binning:
    left, right = (st.container(),) * 2 if stacked else st.columns([3, 2], gap="large")
    left.slider("Bins", *BINS_RANGE, help="How finely confidence is grouped.", **bound("bins"))
    right.selectbox("Bin edges", list(_EDGES), format_func=_EDGES.__getitem__, **bound("edges"))
    return binning()


def binning() -> Binning:
    return Binning(get("bins"), get("edges"))


def _wanted(open_data: OpenData, role: str) -> str:
    """The policy chosen for a role, by its present name. It need not be open yet."""
    values, name = _values(), get(role)
    known: tuple[str, PolicyId] | None = values.get(f"{role} id")
    if known and known[0] == name and known[1] in open_data.names:
        name = values[role] = open_data.names[known[1]]
    if ids := open_data.ids(name):
        values[f"{role} id"] = name, ids[0]
    return str(name)


def _pair(open_data: OpenData, policies: Sequence[str]) -> tuple[str, str]:
    baseline, candidate = (_wanted(open_data, role) for role in _ROLES)
    if baseline not in policies:
        baseline = next(policy for policy in policies if policy != candidate)
    others = [policy for policy in policies if policy != baseline]
    return baseline, candidate if candidate in others else others[0]


def pair(analysis: Analysis) -> tuple[str, str]:
    return _pair(session.open_data(), analysis.dataset.policies)


def baseline_control(analysis: Analysis, explanation: str) -> None:
    choice = session.showing("baseline", pair(analysis)[0], setter("baseline"))
    policies = analysis.dataset.policies
    st.selectbox("Baseline", policies, format_func=show.short(policies), help=explanation, **choice)


def pair_controls(analysis: Analysis) -> None:
    policies, (baseline, candidate), values = analysis.dataset.policies, pair(analysis), _values()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        baseline_control(analysis, "The build to beat.")
        st.button(
            "Swap",
            icon=":material/swap_horiz:",
            on_click=lambda: values.update(baseline=candidate, candidate=baseline),
        )
        st.selectbox(
            "Candidate",
            [policy for policy in policies if policy != baseline],
            format_func=show.short(policies),
            help="The build to decide on.",
            **session.showing("candidate", candidate, setter("candidate")),
        )
    if absent := [name for role in _ROLES if (name := get(role)) and name not in policies]:
        show.caption(f"Chosen earlier, but not among these policies: {listed(absent)}.")


def resampling_controls() -> None:
    left, right = st.columns([4, 1], gap="large", vertical_alignment="center")
    more = right.popover("Level and seed", width="stretch")
    left.slider(
        "Resamples",
        *RESAMPLES_RANGE,
        step=100,
        help="How often the prompts are reweighted at random. More gives steadier intervals.",
        **bound("resamples"),
    )
    more.selectbox(
        "Level",
        _LEVELS,
        format_func="{:.0%}".format,
        help="How often an interval made this way holds the true change.",
        **bound("level"),
    )
    more.number_input(
        "Seed", 0, 2**32 - 1, help="The same seed gives the same draws.", **bound("seed")
    )


def resampling() -> Resampling:
    return Resampling(get("resamples"), get("level"), get("seed"))


def declaration_controls() -> None:
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    left.multiselect(
        "The change under test",
        list(_UNDER_TEST),
        format_func=_UNDER_TEST.__getitem__,
        placeholder="The model alone",
        help="A difference that you name here no longer withholds the findings.",
        **bound("under_test"),
    )
    right.toggle("Keep to the shared prompts, if the sets differ", **bound("shared_only"))


def comparison_options(analysis: Analysis) -> ComparisonOptions:
    baseline, candidate = pair(analysis) if len(analysis.dataset.policies) > 1 else (None, None)
    return ComparisonOptions(
        baseline,
        candidate,
        get("under_test"),
        **vars(binning()),
        **vars(resampling()),
        shared_only=get("shared_only"),
    )


def comparison(analysis: Analysis) -> PairFigures:
    return analysis.compare(comparison_options(analysis))
