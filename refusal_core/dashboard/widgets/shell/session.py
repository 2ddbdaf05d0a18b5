"""The way from a page to its visitor's workspace, and from a widget back to it."""

import secrets
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from refusal_core.dashboard import launch
from refusal_core.dashboard.open_data import OpenData
from refusal_core.dashboard.remedies import explain
from refusal_core.dashboard.visitor import Visitor
from refusal_core.dashboard.visitor_registry import COOKIE, VisitorRegistry
from refusal_core.dashboard.workspace import Workspace
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.table.memo import SHARED

T = TypeVar("T")
SECONDS_OF_A_DOUBLE_CLICK = 0.5
_VISITORS = VisitorRegistry()


@dataclass
class Window:
    """What belongs to one tab, and not to all of a browser's."""

    key: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    """For a browser that takes no cookies."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that the address holds."""
    sample: str | None = None
    """What to show if the visitor has nothing open. None once they have had."""
    trouble: str = ""
    """Why the last change was not made."""
    notes: dict[Any, Any] = field(default_factory=dict)
    """Small things that widgets keep between runs, such as which row is open."""
    page: str = ""
    told: set[str] = field(default_factory=set)
    """The keys of the widgets that have been given their value since this page was opened."""
    downloads: list[str] = field(default_factory=list)
    """The names of those drawn so far in this run."""
    filter: str = ""
    """The page's filter in words, which its downloads must state."""


def window() -> Window:
    if "window" not in st.session_state:
        st.session_state["window"] = Window()
    found: Window = st.session_state["window"]
    return found


def visitor() -> Visitor:
    cookie = st.context.cookies.get(COOKIE)
    key = cookie if isinstance(cookie, str) and cookie else window().key
    # Whoever logs in next on the same browser starts afresh.
    return _VISITORS.of(f"{key} {st.user.get('email', '')}", launch.given())


def open_data() -> OpenData:
    return visitor().open_data(window().sample, _label_with_progress)


def remembered(name: Hashable, inputs: object, make: Callable[[], T]) -> T:
    """What `make` gave this visitor last time, if the inputs are the same."""
    return visitor().memo.remember(SHARED, name, inputs, make)


def _label_with_progress(labeller: Labeller, exchanges: Sequence[Exchange]) -> Iterator[Label]:
    total = len(exchanges)
    bar = st.progress(0.0, f"Labelling {total:,} responses")
    try:
        for done, label in enumerate(labeller.label(exchanges), 1):
            if done % max(total // 100, 1) == 0:
                bar.progress(done / total, f"Labelled {done:,} of {total:,} responses")
            yield label
    finally:
        bar.empty()


def begin_run(page: str) -> None:
    own = window()
    if page != own.page:
        own.page, own.told = page, set()
    own.downloads, own.filter = [], ""


def entered(key: str, otherwise: Any = None) -> Any:
    """A widget's value, for a callback: as it is now, and not as it was when the page was drawn.

    Any other way to read it lets a newer rerun cut the callback short, which loses the change.
    Streamlit takes a key that ends in `-None` for no key, so end none with a user's text.
    """
    return st.session_state.to_dict().get(key, otherwise)


def guarded(change: Callable[..., object], *arguments: Any) -> Callable[[], None]:
    """A callback that makes a change. If that is refused, the page says why."""
    own = window()

    def callback() -> None:
        try:
            change(*arguments)
        except InputError as error:
            own.trouble = explain(error)

    return callback


def changing(action: Callable[..., Workspace], *arguments: Any) -> Callable[[], None]:
    """A callback that changes the workspace."""
    own = visitor()
    return guarded(lambda: own.change(lambda space: action(space, *arguments)))


def deliberate(callback: Callable[[], None]) -> Callable[[], None]:
    """For a button that removes its row: a double click must not reach the row that moves up."""
    notes = window().notes

    def unless_too_soon() -> None:
        if time.monotonic() - notes.get("removed at", -1e9) > SECONDS_OF_A_DOUBLE_CLICK:
            notes["removed at"] = time.monotonic()
            callback()

    return unless_too_soon


def showing(
    key: str, value: Any, keep: Callable[[Any], object], *, clearable: bool = False
) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and gives `keep` each value that the user sets.

    The widget is told its value only when it is new or has another. Told on every run, it would
    take back a move that the user made while that run was on its way. So give it the value as its
    default too: a browser that draws it only after a later run knows nothing else. A `clearable`
    widget can have no default, so it is told on every run.
    """
    told = window().told
    # On another page, the key names a new widget, though it still holds the old one's value.
    if (
        clearable
        or key not in told
        or key not in st.session_state
        or st.session_state[key] != value
    ):
        st.session_state[key] = value
        told.add(key)
    return {"key": key, "on_change": guarded(lambda: keep(entered(key)))}


def editing(key: str, value: Any, action: Callable[[Workspace, Any], Workspace]) -> dict[str, Any]:
    """As `showing`, for a value that the workspace holds."""
    own = visitor()
    return showing(key, value, lambda new: own.change(lambda space: action(space, new)))
