"""One thing on the screen at a time, so that a key press can only ever answer what was shown."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import streamlit as st

T = TypeVar("T")
SECONDS_TO_SEE = 0.6
_numbers = itertools.count()


@dataclass
class Turn(Generic[T]):
    item: T
    number: int = field(default_factory=lambda: next(_numbers))
    """In each of its widgets' keys, so that a late press finds no button of the next turn."""
    shown_at: float | None = None
    verdict: str | None = None
    """Held while the second question is asked."""

    @property
    def seconds(self) -> float:
        return 0.0 if self.shown_at is None else time.monotonic() - self.shown_at


@dataclass
class Turns(Generic[T]):
    """One person's work in one window."""

    current: Turn[T] | None = None
    done: list[T] = field(default_factory=list)

    def take(self, next_item: Callable[[], T | None]) -> Turn[T] | None:
        if self.current is None and (item := next_item()) is not None:
            self.current = Turn(item)
        return self.current

    def shown(self) -> None:
        if self.current and self.current.shown_at is None:
            self.current.shown_at = time.monotonic()

    def accepts(self, turn: Turn[T]) -> bool:
        """The second of two quick presses comes too soon to be about what has just appeared."""
        return turn is self.current and turn.seconds >= SECONDS_TO_SEE

    def finish(self, turn: Turn[T]) -> None:
        self.done.append(turn.item)
        self.current = None

    def undo_button(self, withdraw: Callable[[T], bool]) -> None:
        turn = self.current

        def undo() -> None:
            if turn is not self.current:
                return
            if turn and turn.verdict:
                turn.verdict = None
            elif self.done and withdraw(self.done[-1]):
                self.current = Turn(self.done.pop())

        st.button(
            "Undo",
            key=f"undo-{turn and turn.number}",
            shortcut="U",
            type="tertiary",
            disabled=not (self.done or (turn and turn.verdict)),
            on_click=undo,
        )
