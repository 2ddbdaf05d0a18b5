"""Make calls side by side, and stop sending the moment that nobody wants the results."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from itertools import islice
from queue import Empty, SimpleQueue
from typing import TypeVar

from refusal_core.table.wording import count

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

GRACE_SECONDS = 10
"""How long a job that has stopped waits for the calls that it has paid for."""

# Several, because a run's threads each start the judge's.
_stops: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())


class Stopped(BaseException):
    """Ends a call whose job has stopped. It is no Exception, which the client would retry."""


def raise_if_stopped() -> None:
    if any(stop.is_set() for stop in _stops.get()):
        raise Stopped


def as_finished(
    work: Callable[[_Item], _Result],
    items: Iterable[_Item],
    concurrency: int,
    keep_late: Callable[[_Result], object] = lambda result: None,
) -> Generator[_Result, None, None]:
    """Yield results in the order they finish, starting a call only when a result is taken.

    `keep_late` gets those that arrive after an interrupt or an error. An executor would not do
    here: the process cannot leave while one of its threads waits on a silent server.
    """
    if concurrency == 1:
        yield from map(work, items)
        return
    stop, waiting, running = threading.Event(), iter(items), 0
    finished: SimpleQueue[tuple[_Result] | BaseException] = SimpleQueue()

    def call(item: _Item) -> None:
        _stops.set((*_stops.get(), stop))
        try:
            finished.put((work(item),))
        except BaseException as error:
            finished.put(error)

    try:
        while True:
            for item in islice(waiting, concurrency - running):
                threading.Thread(target=copy_context().run, args=(call, item), daemon=True).start()
                running += 1
            if not running:
                return
            outcome = finished.get()
            running -= 1
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome[0]
    except KeyboardInterrupt:
        stop.set()
        logging.getLogger(__name__).warning(
            f"Sending has stopped. Waiting up to {GRACE_SECONDS} s for {count(running, 'call')} "
            "already sent; press Ctrl-C again to leave now."
        )
        raise
    finally:
        stop.set()
        deadline = time.monotonic() + GRACE_SECONDS
        with suppress(Empty):
            for _ in range(running):
                late = finished.get(timeout=max(deadline - time.monotonic(), 0))
                if isinstance(late, tuple):
                    keep_late(*late)
