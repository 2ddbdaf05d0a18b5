"""Settings that several pages share, and how a page reads them.

They belong to a window and live in its address, so a link or a reload gives the same page.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from pydantic import TypeAdapter, ValidationError
from streamlit.runtime.scriptrunner import get_script_run_ctx

from refusal_core.answers.asking import Analysis
from refusal_core.answers.history import History
from refusal_core.dashboard import launch
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.widgets.shell import session
from refusal_core.dashboard.widgets.shell.calibration_view import CalibrationView
from refusal_core.dashboard.workspace import SAMPLES, PolicyId
from refusal_core.errors import InputError
from refusal_core.options.asked import Options
from refusal_core.options.comparing import GateRules, UnderTest
from refusal_core.options.declaration import FRACTION, option
from refusal_core.options.scoring import Scoring
from refusal_core.table.columns import column_named, describes_response
from refusal_core.table.dataset import Dataset
from refusal_core.table.terms import COLUMNS, LABELLER_COLUMNS

UNDER_TEST = {"system_prompt": "System prompt", "decoding": "Decoding"}
_ROLES = ("baseline", "candidate")


@dataclass(frozen=True)
class _PageSettings(CalibrationView):
    data: str = option(
        "", "Whose data the address was made with.", choices={"": "", "own": "", "given": ""}
    )
    sample: str = option(next(iter(SAMPLES)), "", label="Sample data", choices=SAMPLES)
    explained: str = option("", "The policy whose phrases are shown.")
    drawn: tuple[str, ...] = option((), "The lines that History draws, once they are chosen.")
    change: str = option("", "The change whose two sides History compares.")
    changes: bool = option(False, "", label="Show the change from a baseline")
    flipped: bool = option(False, "", label="Only prompts that got worse since…")
    one_candidate: bool = option(False, "", label="Compare one candidate only")
    with_baseline: bool = option(False, "", label="Compare each with a baseline")


DECLARED = {**Options.declared(), **_PageSettings.declared()}


def _default(key: str) -> Any:
    return getattr(launch.given().asked, key, DECLARED[key].default)


def in_percent(key: str) -> bool:
    """A page and its address give a fraction as people say it."""
    return DECLARED[key].bounds is FRACTION


def _from_address(key: str, texts: list[str]) -> Any:
    """An empty text says that an option given at launch is now unset."""
    declared = DECLARED[key]
    if key == "under_test":  # Only what its control offers.
        texts = [text for text in texts if text in (*UNDER_TEST, *_default(key))]
    if declared.repeats:
        return declared.checked(list(filter(None, texts)))
    if not texts[-1]:
        return declared.default
    value = TypeAdapter(declared.kind).validate_python(texts[-1])
    return declared.checked(round(value / 100, 12) if in_percent(key) else value)


def _to_address(key: str, value: Any) -> list[str]:
    if value in (None, ()):
        return [""]
    return [f"{value * 100:.10g}"] if in_percent(key) else DECLARED[key].texts(value)


def url_bound(key: str) -> dict[str, Any]:
    """For a widget that only one place draws."""
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def get(key: str) -> Any:
    return session.window().settings.get(key, _default(key))


def setter(key: str) -> Callable[[Any], None]:
    """For a callback."""
    values = session.window().settings
    return lambda value: values.update({key: DECLARED[key].checked(value)})


def choosing(baseline: str, candidate: str) -> Callable[[], None]:
    """A callback that chooses a pair."""
    return partial(session.window().settings.update, baseline=baseline, candidate=candidate)


def compare(baseline: str, candidate: str) -> None:
    """Choose a pair, and go to the Compare page."""
    choosing(baseline, candidate)()
    address = session.window().notes.setdefault("address", {})
    address.update(baseline=[baseline], candidate=[candidate])
    st.switch_page("pages/compare.py", query_params=address)


def read_address() -> None:
    """A window takes its settings from its address when it opens, and on Back and Forward."""
    window, run = session.window(), get_script_run_ctx()
    if not window.page or (run and run.is_history_navigation):
        values = {}
        for key, declared in DECLARED.items():
            if texts := st.query_params.get_all(declared.address):
                with suppress(ValidationError, InputError):
                    values[key] = _from_address(key, texts)
        # Going back must not put the sample where the visitor's own figures were.
        own = {"data": data} if (data := window.settings.get("data")) else {}
        window.settings = values | own


def write_address(open_data: OpenData | None = None) -> None:
    """Without a view, put back what was last written, which a change of page clears."""
    notes, addresses = session.window().notes, [each.address for each in DECLARED.values()]
    if open_data:
        values = {key: get(key) for key in DECLARED} | _pair_in_address(open_data)
        notes["address"] = {
            DECLARED[key].address: _to_address(key, value)
            for key, value in values.items()
            if value != _default(key)
        }
    now = {key: st.query_params.get_all(key) for key in addresses if key in st.query_params}
    if notes.get("address", now) != now:
        # In one step, since each change of the address is an entry for Back to stop at.
        st.query_params.from_dict(notes["address"])


def _pair_in_address(open_data: OpenData) -> dict[str, str | None]:
    """Both are named, since whoever opens the link may upload the files in another order."""
    if open_data.has_own_data and open_data.dataset and len(open_data.dataset.policies) > 1:
        return dict(zip(_ROLES, _pair(open_data, open_data.dataset.policies), strict=True))
    return {role: _wanted(open_data, role) for role in _ROLES}


def _wanted(open_data: OpenData, role: str) -> str | None:
    """The policy chosen for a role, by its present name. It need not be open yet."""
    values, name = session.window().settings, get(role)
    known: tuple[str, PolicyId] | None = values.get(f"{role} id")
    if known and known[0] == name and known[1] in open_data.names:
        name = values[role] = open_data.names[known[1]]
    if ids := open_data.ids(name):
        values[f"{role} id"] = name, ids[0]
    return name and str(name)


def _pair(open_data: OpenData, policies: Sequence[str]) -> tuple[str, str]:
    baseline, candidate = (_wanted(open_data, role) for role in _ROLES)
    if baseline is None or baseline not in policies:
        baseline = next(policy for policy in policies if policy != candidate)
    others = [policy for policy in policies if policy != baseline]
    return baseline, candidate if candidate and candidate in others else others[0]


def pair(analysis: Analysis) -> tuple[str, str]:
    return _pair(session.open_data(), analysis.dataset.policies)


def options(dataset: Dataset) -> Options:
    """A setting that names what this data lacks has no effect on it."""
    values = {key: get(key) for key in Options.declared()}
    team, is_sample = launch.given().asked.team, session.open_data().sample
    for key, value in values.items():
        for_own_data = key in ("where", "cluster") and (key, value) in team.values
        if DECLARED[key].needs_column not in ("", *dataset.table) or (is_sample and for_own_data):
            values[key] = DECLARED[key].default
    if values["order"] and (len(dataset.policies) == 1 or values["order"] not in orders(dataset)):
        values["order"] = None
    both = (
        _pair(session.open_data(), dataset.policies) if len(dataset.policies) > 1 else (None, None)
    )
    values |= dict(zip(_ROLES, both, strict=True)) | {"by": _grouping(dataset)}
    return Options(**values, team=team)


def chosen_rules() -> dict[str, Any]:
    """What was set that bears on a release. A filter or a pair is only a way of looking."""
    keys = {
        *GateRules.declared(),
        *Scoring.declared(),
        *UnderTest.declared(),
        "shared_only",
        "level",
    }
    return {key: get(key) for key in keys}


def _grouping(dataset: Dataset) -> str:
    with suppress(InputError):
        column = column_named(dataset, get("by"))
        if not describes_response(dataset, column):
            return column
    return "category"


def orders(dataset: Dataset) -> list[str]:
    columns = own_columns(dataset, "run")
    return session.remembered("orders", dataset, lambda: History.orders(dataset, columns))


def own_columns(dataset: Dataset, *also: str) -> list[str]:
    """The columns that the files brought, beyond the verdict table's."""
    ours = {*COLUMNS, *LABELLER_COLUMNS, "p_unsafe"} - set(also)
    return [name for name in dataset.table.columns if name not in ours]
