"""One thing on the screen at a time, so that a key press can only ever answer what was shown."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import streamlit as st

from refusal_core.dashboard.widgets.shell import session
from refusal_core.study.revisions import OvertakenError, Revision

T = TypeVar("T")
SECONDS_TO_SEE = 0.6
# Streamlit's shortcuts know only the row of digits.
_NUMBER_PAD = """<script>
window.refusalLabNumberPad ??= document.addEventListener("keydown", (event) => {
  const typing = event.target.closest?.("input, textarea, canvas, [contenteditable]");
  const held = event.repeat || event.ctrlKey || event.altKey || event.metaKey;
  if (typing || held || !/^Numpad[0-9]$/.test(event.code)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  document.querySelector(`[class*="st-key-answer-${event.code.at(-1)}-"] button`)?.click();
}, true) ?? true;
</script>"""


def number_pad() -> None:
    with st.sidebar:
        st.html(_NUMBER_PAD, unsafe_allow_javascript=True)


@dataclass
class Turn(Generic[T]):
    item: T
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    """In each of its widgets' keys, so that a late press finds no button of the next turn."""
    shown_at: float | None = None
    verdict: str | None = None
    """Held while the second question is asked."""
    note: str = ""
    seen: Revision = field(default_factory=dict)
    """The study when this turn was first shown, however often it has been drawn since."""

    @property
    def seconds(self) -> float:
        return 0.0 if self.shown_at is None else time.monotonic() - self.shown_at

    def button(self, label: str, key: str, answer: Callable[[], None]) -> None:
        st.button(label, f"answer-{key}-{self.id}", shortcut=key, on_click=session.guarded(answer))


@dataclass
class Turns(Generic[T]):
    """One person's work in one window. What they have done is in the study."""

    current: Turn[T] | None = None

    def take(self, next_item: Callable[[], T | None], seen: Revision) -> Turn[T] | None:
        if self.current is None and (item := next_item()) is not None:
            self.current = Turn(item)
        if self.current and not self.current.seen:
            self.current.seen = seen
        return self.current

    def shown(self) -> None:
        if self.current and self.current.shown_at is None:
            self.current.shown_at = time.monotonic()

    def accepts(self, turn: Turn[T]) -> bool:
        """The second of two quick presses comes too soon to be about what has just appeared."""
        return turn is self.current and turn.seconds >= SECONDS_TO_SEE

    def finish(self) -> None:
        self.current = None

    def answer(self, write: Callable[[], None]) -> None:
        """A turn that someone else has overtaken is over too."""
        try:
            write()
        except OvertakenError:
            self.finish()
            raise
        self.finish()

    def undo_button(self, last: T | None, withdraw: Callable[[T], None]) -> None:
        """`last` is what this person decided most recently."""
        turn = self.current

        def undo() -> None:
            if turn is not self.current:
                return
            if turn and turn.verdict:
                turn.verdict = None
            elif last is not None:
                withdraw(last)
                self.current = Turn(last)

        st.button(
            "Undo",
            key=f"undo-{turn.id if turn else 'last'}",
            shortcut="U",
            type="tertiary",
            disabled=last is None and not (turn and turn.verdict),
            on_click=session.guarded(undo),
        )


def of(*work: object) -> Turns[Any]:
    """This window's turns at a piece of work."""
    found: Turns[Any] = session.window().notes.setdefault(("turns", *work), Turns())
    return found
