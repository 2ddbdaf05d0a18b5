"""Give a download what the page shows after the click that asked for it, and not before.

A click that leaves a text box asks for the file and commits the text at once. The file is made in
another thread, which would otherwise have only what the page showed before.
"""

import threading
import time
from typing import Generic, TypeVar

T = TypeVar("T")
_SECONDS_TO_WAIT = 150
_SECONDS_UNCLAIMED = 3
"""The page's rerun may finish just before the download's thread starts."""


class Handover(Generic[T]):
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._clicked = False
        self._offer: tuple[T, float] | None = None
        self._claimed = False

    def click(self) -> None:
        """The button's callback."""
        self._clicked = True

    def offer(self, shown: T) -> None:
        """Called by every run of the page. Only the first after a click is of use."""
        with self._changed:
            if self._clicked:
                self._offer, self._clicked, self._claimed = (shown, time.monotonic()), False, False
                self._changed.notify_all()

    def take(self) -> T:
        """Called by the download. It fails rather than give what is out of date."""
        asked = time.monotonic()
        with self._changed:
            oldest = asked if self._claimed else asked - _SECONDS_UNCLAIMED
            offer = self._changed.wait_for(
                lambda: self._offer if self._offer and self._offer[1] >= oldest else None,
                _SECONDS_TO_WAIT,
            )
            if offer is None:
                raise TimeoutError("The page was not drawn again. Reload it.")
            self._claimed = True
            return offer[0]
