"""Make calls side by side."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def as_finished(
    work: Callable[[_Item], _Result], items: Iterable[_Item], concurrency: int
) -> Generator[_Result, None, None]:
    """Yield results in the order they finish, starting a call only when a result is taken.

    `Executor.map` queues every call at once, and so would keep paying for them after an
    interrupt or an error in the caller.
    """
    if concurrency == 1:
        yield from map(work, items)
        return
    waiting = iter(items)
    with ThreadPoolExecutor(concurrency) as pool:
        running = {pool.submit(work, item) for item in islice(waiting, concurrency)}
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)
            running |= {pool.submit(work, item) for item in islice(waiting, len(finished))}
