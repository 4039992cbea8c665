"""Running kernels side by side. They release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Semaphore
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_idle_threads = Semaphore(THREADS - 1)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, by the caller and whichever threads are idle. Calls may nest."""
    waiting = enumerate(items)
    results: dict[int, Result] = {}

    def work_through() -> None:
        try:
            for position, item in waiting:
                results[position] = work(item)
        finally:
            deque(waiting, maxlen=0)  # after an error or an interrupt, nobody starts more

    others: list[Future[None]] = []
    while len(others) < len(items) - 1 and _idle_threads.acquire(blocking=False):
        others.append(_pool(os.getpid()).submit(work_through))
        others[-1].add_done_callback(lambda _: _idle_threads.release())
    work_through()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[position] for position in range(len(items))]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS - 1, thread_name_prefix=f"rulegen-{process}")
